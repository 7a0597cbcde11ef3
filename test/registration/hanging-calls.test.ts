import { expect, test } from "vitest";
import { localNode } from "../support/local-node.js";

const MASTER = {
  "/etc/kubernetes/manifests/etcd.yaml": "",
  "/etc/kubernetes/manifests/kube-apiserver.yaml": "    - --advertise-address=192.0.2.21\n",
};
const CUT = "ss -K state established dst 192.0.2.21:6443";

/** The stand-in for kubeadm ends once etcd's port has been looked at twice. */
async function upgrade(listening: string) {
  const kubeadm = 'until (($(grep -c 2379 "$ROOT/calls") >= 2)); do sleep 0.1; done';
  const { host, calls } = localNode({ kubeadm, ss: `printf '${listening}'` }, MASTER);
  await host.script("upgrade", { VERSION: "1.34.3", FIRST: false, IGNORED: "" });
  return calls();
}

test("while a master's etcd is down in an upgrade, its own calls to its API server are cut", async () => {
  expect(await upgrade("")).toContain(CUT);
});

test("while etcd listens, none is", async () => {
  expect(await upgrade("LISTEN 0 4096 127.0.0.1:2379")).not.toContain(CUT);
});
