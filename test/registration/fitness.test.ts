import { expect, it } from "vitest";
import { prepare } from "../../src/registration/steps/prepare.js";
import { Cluster } from "./cluster.js";

const UPGRADE = { kubernetesVersion: "1.37.3" };

/** Prepares an upgrade, in which the last worker says this of itself. */
function upgrade(facts: () => object, file = {}) {
  const cluster = new Cluster();
  cluster.machines.w03.fitness = facts();
  return prepare(cluster.brief({ ...UPGRADE, ...file }));
}

const now = () => Math.round(Date.now() / 1000);

it.each([
  ["Runtime", () => ({ runtime: "" }), "containerd does not answer"],
  ["SystemVerification", () => ({ cgroups: "v1" }), "It has cgroup v1, which kubeadm 1.37 refuses"],
  ["DiskSpace", () => ({ "freeMiB./var/lib/containerd": 900 }), "/var/lib/containerd has 900 MiB free"],
  ["Clock", () => ({ clock: now() - 600 }), "s behind this machine's"],
  ["Clock", () => ({ clock: now() + 600 }), "s ahead of this machine's"],
])("%s stops an upgrade before any node is touched, unless it is ignored", async (name, facts, said) => {
  const file = { kubelet: { failCgroupV1: false } };
  const { message } = await upgrade(facts, file).catch((error) => error);
  for (const text of ["prod-w03 can't take the upgrade", `[${name}]`, said, "No node has been drained"])
    expect(message).toContain(text);
  await upgrade(facts, { ...file, ignorePreflightErrors: [name] });
});

it("a kubelet that would not start on cgroup v1 is named, though kubeadm's check is ignored", async () => {
  const refused = upgrade(() => ({ cgroups: "v1" }), { ignorePreflightErrors: ["SystemVerification"] });
  await expect(refused).rejects.toThrow(/\[Cgroups\].*failCgroupV1/);
});

it("a master needs room for copies of etcd's data besides", async () => {
  await upgrade(() => ({ "freeMiB./var/lib": 2000 }));
  await expect(upgrade(() => ({ "freeMiB./var/lib": 2000, etcdMiB: 500 }))).rejects.toThrow("needs 3036");
});

it("a VM that the same run replaces is not judged", async () => {
  const cluster = new Cluster();
  cluster.machines.w03.fitness = { cgroups: "v1" };
  await prepare(cluster.brief({ ...UPGRADE, roll: { worker: 1 }, env: { template: "next" } }));
  expect(cluster.log).toContain("check-downloads.sh w03");
});
