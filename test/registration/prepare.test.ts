import { expect, it } from "vitest";
import { prepare } from "../../src/registration/steps/prepare.js";
import { Cluster } from "./cluster.js";

const UPGRADE = { kubernetesVersion: "1.36.99" };
const scriptsOn = ({ log }: Cluster, name: string) =>
  log.flatMap((line) => (line.endsWith(`.sh ${name}`) ? line.split(".")[0] : []));

it.each([
  [
    UPGRADE,
    ["fitness", "binaries", "check-kubeadm", "check-kubelet", "stage-runtime", "check-images"],
    ["fitness", "binaries", "check-kubelet", "stage-runtime", "check-images"],
  ],
  [{ kubelet: { maxPods: 50 } }, ["check-kubelet"], ["check-kubelet"]],
  [{ certSANs: "api.example.com" }, ["check-kubeadm", "check-images"], []],
  [{ replace: { "prod-w03": 1 } }, [], ["check-downloads", "check-runtime-downloads"]],
  [{ env: { ntpServers: "ntp.test" } }, [], []],
])(
  "%j is checked on the last master and the last worker, with the API down",
  async (file, master, worker) => {
    const cluster = new Cluster();
    for (const machine of Object.values(cluster.machines)) machine.apiReady = false;
    await prepare(cluster.brief(file));
    expect([scriptsOn(cluster, "m03"), scriptsOn(cluster, "w03")]).toEqual([master, worker]);
  },
);

it("a download that fails stops the other checks, and says that no node has been drained", async () => {
  const cluster = new Cluster();
  cluster.failAt("binaries.sh m01", "404 for kubeadm");
  await expect(prepare(cluster.brief({ ...UPGRADE, parallelism: 1 }))).rejects.toThrow(
    /404 for kubeadm\s+No node has been drained/,
  );
  expect(cluster.log).toEqual(["fitness.sh m01", "binaries.sh m01"]);
});

it("a roll checks the new settings on the old VM, before that is deleted", async () => {
  const cluster = new Cluster();
  await prepare(cluster.brief({ roll: { worker: 1 }, env: { template: "next" }, kubelet: { maxPods: 50 } }));
  expect(scriptsOn(cluster, "w03").toSorted()).toEqual([
    "check-downloads",
    "check-kubelet",
    "check-runtime-downloads",
  ]);
});

it("a dead node does not stop its own replacement", async () => {
  const cluster = new Cluster();
  cluster.machines.w01.up = false;
  await prepare(cluster.brief({ replace: { "prod-w01": 1, "prod-w02": 1 } }));
  expect(cluster.log).toEqual(["check-downloads.sh w02", "check-runtime-downloads.sh w02"]);
});

it("an etcd that would restart on another folder is refused", async () => {
  const cluster = new Cluster();
  cluster.machines.m01.facts.push("etcdFolder /mnt/etcd");
  await expect(prepare(cluster.brief({ imageRepository: "mirror.example.com/k8s" }))).rejects.toThrow(
    "would start empty",
  );
});
