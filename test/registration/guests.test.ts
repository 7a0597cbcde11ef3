/** The node's real scripts, on stand-ins for the systems that the lab has no template of. */
import { expect, test } from "vitest";
import { firewalldFiles, ufwRules } from "../../src/render/firewall.js";
import { localNode } from "../support/local-node.js";
import { specWith } from "../support/specs.js";

const spec = specWith({});

test("ufw gets a rule for each opening, and only a master opens etcd, to its subnet alone", async () => {
  const node = localNode({ ufw: "" }, { "/etc/ufw/ufw.conf": "ENABLED=yes\n" });
  await node.host.script("firewall", { FIREWALLD_FILES: [], UFW_RULES: ufwRules(spec, "master").join("\n") });
  expect(node.calls()).toEqual(
    expect.arrayContaining([
      "ufw route allow to 10.244.0.0/16",
      "ufw allow proto tcp from any to any port 6443",
      "ufw allow proto tcp from 10.20.0.0/24 to any port 2379:2380",
      "ufw allow from 10.20.0.0/24 to 224.0.0.18",
    ]),
  );
  expect(ufwRules(spec, "worker").join()).not.toMatch(/2379|6443|224\./);
});

test("a firewall follows the range of NodePorts, and opens the ports of other pod networks only for those", () => {
  const extraArgs = [{ name: "service-node-port-range", value: "20000-21000" }];
  const policy = (cluster: object) => firewalldFiles(specWith(cluster), "worker")[0].content;
  expect(policy({ kubeadm: { apiServer: { extraArgs } } })).toContain('port="20000-21000" protocol="udp"');
  expect([policy({}), policy({ podNetwork: "none" })].map((text) => text.includes('port="8472"'))).toEqual([
    false,
    true,
  ]);
});

test("chrony follows the site's servers beside a template's authenticated ones", async () => {
  const settings = async (config: string) => {
    const programs = { "systemd-detect-virt": "exit 1", chronyd: "", systemctl: "" };
    const node = localNode(programs, {
      "/etc/chrony/chrony.conf": "",
      "/etc/chrony/sources.d/a.sources": config,
    });
    await node.host.script("time", { NTP_SERVERS: "ntp.test", MARK: "1" });
    return node.read("/etc/chrony/drover.conf");
  };
  expect(await settings("pool 1.ntp.ubuntu.com iburst nts prefer\n")).toBe(
    "server ntp.test iburst prefer\nauthselectmode ignore\n",
  );
  expect(await settings("pool pool.test iburst\n")).toBe("server ntp.test iburst prefer\n");
});

test("updates are kept off containerd, and systemd-networkd off the routes and the endpoint", async () => {
  const programs = { "dpkg-query": "echo kubelet install ok installed", "apt-mark": "" };
  const node = localNode(programs, {
    "/run/systemd/netif/links/2": "NETWORK_FILE=/run/systemd/network/10-netplan-ens192.network\n",
  });
  await node.host.script("updates");
  expect(node.calls()).toContain("apt-mark hold kubelet");
  expect(node.read("/etc/systemd/networkd.conf.d/drover.conf")).toContain("ManageForeignRoutes=no");
  expect(node.read("/etc/systemd/network/10-netplan-ens192.network.d/drover.conf")).toContain(
    "KeepConfiguration=static",
  );
});
