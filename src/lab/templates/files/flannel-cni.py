#!/usr/bin/python3 -IS
"""Stands in for flannel's CNI plugin: hands flanneld's subnet to the bridge and host-local plugins."""
import ipaddress
import json
import os
import subprocess
import sys

bridge = os.path.join(os.path.dirname(sys.argv[0]), "bridge")
if os.environ["CNI_COMMAND"] == "VERSION":
    os.execv(bridge, [bridge])

try:
    with open("/run/flannel/subnet.env") as file:
        lease = dict(line.strip().split("=", 1) for line in file)
except FileNotFoundError as error:
    print(json.dumps({"code": 11, "msg": str(error)}))
    sys.exit(1)

config = json.load(sys.stdin)
config.update(isGateway=True, ipMasq=lease["FLANNEL_IPMASQ"] != "true", mtu=int(lease["FLANNEL_MTU"]))
config.update(config.pop("delegate", {}), type="bridge")
config["ipam"] = {
    "type": "host-local",
    "subnet": str(ipaddress.ip_interface(lease["FLANNEL_SUBNET"]).network),
    "routes": [{"dst": lease["FLANNEL_NETWORK"]}],
}
sys.exit(subprocess.run([bridge], input=json.dumps(config).encode()).returncode)
