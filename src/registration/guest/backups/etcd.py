"""This master's etcd, through its HTTP gateway."""

import base64
import json
import ssl
from typing import Any, Dict, Optional
from urllib.request import HTTPSHandler, ProxyHandler, build_opener

PKI = "/etc/kubernetes/pki/etcd"
OWN = "https://127.0.0.1:2379"
LOCK = base64.b64encode(b"/drover/defragmenting").decode()
# The lock is left to run out, which spaces the members' turns.
LOCK_SECONDS = 600
WORTH_FREEING = 100 << 20


def call(path: str, body: Optional[Dict[str, Any]] = None, server: str = OWN, seconds: int = 15) -> Dict[str, Any]:
    tls = ssl.create_default_context(cafile=f"{PKI}/ca.crt")
    tls.load_cert_chain(f"{PKI}/healthcheck-client.crt", f"{PKI}/healthcheck-client.key")
    opener = build_opener(ProxyHandler({}), HTTPSHandler(context=tls))
    with opener.open(f"{server}/v3/{path}", json.dumps(body or {}).encode(), seconds) as answer:
        return json.load(answer)


def is_leader() -> bool:
    status = call("maintenance/status")
    return status.get("leader") == status["header"]["member_id"]


def takes_lock() -> bool:
    lease = call("lease/grant", {"TTL": LOCK_SECONDS})["ID"]
    is_free = {"key": LOCK, "target": "CREATE", "create_revision": 0}
    take = {"request_put": {"key": LOCK, "lease": lease}}
    return call("kv/txn", {"compare": [is_free], "success": [take]}).get("succeeded", False)


def defragment_if_it_pays() -> None:
    """A member answers nothing meanwhile. So all the others must be well, and one of them leads."""
    status = call("maintenance/status")
    size = int(status["dbSize"])
    unused = size - int(status["dbSizeInUse"])
    if unused < max(WORTH_FREEING, size / 3):
        return
    others = [each for each in call("cluster/member/list")["members"] if each["ID"] != status["header"]["member_id"]]
    if any(each.get("isLearner") or not each.get("clientURLs") for each in others):
        return
    for member in others:
        # A read needs the member to be up and in touch with the leader. One that fails ends this try.
        call("kv/range", {"key": LOCK}, member["clientURLs"][0])
    if not takes_lock():
        return
    if others and is_leader():
        call("maintenance/transfer-leadership", {"targetID": others[0]["ID"]})
    call("maintenance/defragment", seconds=LOCK_SECONDS)
    print(f"defragmented etcd, which had {unused >> 20} MiB unused")
