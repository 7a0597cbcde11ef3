import { expect, test } from "vitest";
import { planCluster } from "../../src/plan/index.js";
import { apply, secure, stackOf } from "../config/stacks.js";

/** The cluster that a release made which passed these on unread: a version that is newer than the types stands in for it. */
function madeWith(cluster) {
  const made = apply(stackOf({ ...cluster, kubernetesVersion: "1.99.0" }).spec());
  return JSON.parse(JSON.stringify(made).replaceAll("1.99.0", "1.34.3"));
}
const restarted = (last, cluster) =>
  apply(stackOf({ ...cluster, kubernetesVersion: "1.34.3" }).spec(), last).changes.filter(
    ({ action }) => action !== "update",
  );
const env = (more = {}) => ({ extraEnvs: [{ name: "TOKEN", value: secure("hunter2") }], ...more });

test.each([
  [{ kubelet: { maxPodz: 200 } }, {}],
  [{ worker: { kubelet: { maxPods: 50, logging: { levl: 2 } } } }, { worker: { kubelet: { maxPods: 50 } } }],
  [{ kubelet: { "x-a": 1, maxPodz: 3 } }, { kubelet: { "x-a": 1 } }],
  [{ kubeadm: { apiserver: { certSANs: ["a"] } } }, {}],
  [{ kubeadm: { etcd: { local: env({ quota: 1 }) } } }, { kubeadm: { etcd: { local: env() } } }],
])("a living cluster is refused %j, and deleting it restarts no node", (written, cleaned) => {
  const last = madeWith(written);
  expect(() => restarted(last, written)).toThrow("would do nothing");
  expect(restarted(last, cleaned)).toEqual([]);
  const next = apply(stackOf(cleaned).spec(), last);
  expect(apply(stackOf(cleaned).spec(), next).changes).toEqual([]);
});

test("it holds up no restore", () => {
  const { spec, roster } = madeWith({ kubelet: { maxPodz: 200 } });
  expect(planCluster(spec, roster, { restore: true }).restores).toBe(true);
});

test("mending its spelling restarts the nodes that get it", () => {
  const changes = restarted(madeWith({ worker: { kubelet: { maxPodz: 200 } } }), {
    worker: { kubelet: { maxPods: 200 } },
  });
  expect(changes.map(({ node }) => node)).toEqual(["prod-w01", "prod-w02", "prod-w03"]);
});

test("a kubelet that gives pods CPUs of their own is set up anew after a resize", () => {
  const spec = (cpus: number) =>
    stackOf({ worker: { cpus, kubelet: { cpuManagerPolicy: "static" } } }).spec();
  const { work } = planCluster(spec(6), planCluster(spec(4), undefined).roster);
  expect(work.find(({ node }) => node === "prod-w01")).toMatchObject({ vm: "resize", parts: ["kubelet"] });
});
