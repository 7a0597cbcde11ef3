import { expect, it } from "vitest";
import { whyNoPodNetwork } from "../../src/registration/pod-network.js";
import { members } from "../../src/registration/steps/members.js";
import { Cluster } from "./cluster.js";

function daemon(name: string, folders: string[], labels = {}, ready = true) {
  return {
    metadata: { name, namespace: "kube-system", labels, ownerReferences: [{ kind: "DaemonSet" }] },
    spec: { volumes: folders.map((path) => ({ name: path, hostPath: { path } })) },
    status: { containerStatuses: [{ ready, containerID: `containerd://id-of-${name}` }] },
  };
}

const PROXY = daemon("proxy", [], { "k8s-app": "kube-proxy" });
const FLANNEL = daemon("flannel", ["/etc/cni/net.d", "/run/flannel"]);

it.each([
  ["the API still shows the containers from before a reboot", [], "proxy"],
  ["flannel runs, and has not set the node up", ["id-of-proxy", "id-of-flannel"], "flannel"],
])("a node has no pod network while %s", (_, running, late) => {
  expect(whyNoPodNetwork([PROXY, FLANNEL], running)).toBe(`the pod kube-system/${late} is not up`);
});

it("waits for an add-on's pod network to be ready, and for no other DaemonSet", () => {
  const running = ["id-of-proxy", "id-of-flannel", "flannel", "id-of-cilium"];
  expect(whyNoPodNetwork([PROXY, FLANNEL, daemon("csi", ["/var/lib/kubelet"])], running)).toBeUndefined();
  expect(whyNoPodNetwork([daemon("cilium", ["/etc/cni/net.d/"], {}, false)], running)).toContain("cilium");
});

it("a new cluster is whole only once the pod network runs, which is looked for on the nodes that do not announce it", async () => {
  const cluster = new Cluster();
  const announced = { type: "NetworkUnavailable", status: "False" };
  for (const [name, { node }] of Object.entries(cluster.machines))
    if (name !== "w02") node.status.conditions.push(announced);
  cluster.lists.pods = [FLANNEL];
  const briefing = { ...cluster.brief(), settled: false };
  await expect(members(briefing)).rejects.toThrow(
    /pod network on prod-w02: the pod kube-system\/flannel is not up/,
  );
  expect(new Set(cluster.log)).toEqual(new Set(["running.sh w02"]));

  cluster.machines.w02.node.status.conditions.push(announced);
  await expect(members(briefing)).resolves.toBeUndefined();
});
