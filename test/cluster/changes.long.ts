import { afterAll, beforeAll, expect, test } from "vitest";
import { type LabProject, missingLab, TestLab } from "../support/lab.js";
import { describeUnless } from "../support/needs.js";
import { bootIdsOf, deployWeb, drover, expectSettled, nodesOf } from "./checks.js";
import { type Client, startClient } from "./client.js";
import { expectNoHarm, longestGap } from "./load.js";

const MASTERS = ["m01", "m02", "m03"];

describeUnless(await missingLab(), "one cluster through every kind of change, while it is in use", () => {
  let lab: TestLab;
  let project: LabProject;
  let client: Client;
  const notes = () => client.notes();

  function step(name: string, workers: string[], change: () => Promise<void>) {
    test(name, () =>
      expectNoHarm(client, name, change, () => expectSettled(lab, project, ...MASTERS, ...workers)),
    );
  }

  beforeAll(async () => {
    lab = await TestLab.up();
    project = await lab.project({ cluster: { kubernetesVersion: "1.33.4" } });
    await project.up();
    await deployWeb(project);
    client = await startClient(lab, project);
  });

  afterAll(async () => {
    await client?.stop();
    await lab?.down();
  });

  step("grow", ["w01", "w02", "w03", "w04", "w05"], async () => {
    project.configure({ cluster: { nodes: 8 } });
    expect((await project.up()).done.sort()).toEqual(["clone dev-w04", "clone dev-w05"]);
  });

  step("remove by address", ["w01", "w03", "w04", "w05"], async () => {
    await drover(project, "remove", "10.77.0.42", "--yes");
    expect(lab.guests()).not.toContain("dev-w02");
  });

  step("replace the first master", ["w01", "w03", "w04", "w05"], async () => {
    const [before, { roster }] = [await nodesOf(project), await project.outputs()];
    await drover(project, "replace", "dev-m01", "--yes");
    const after = await nodesOf(project);
    expect(after["dev-m01"].status.nodeInfo.machineID).not.toBe(before["dev-m01"].status.nodeInfo.machineID);
    expect(after["dev-m01"].status.addresses).toEqual(before["dev-m01"].status.addresses);
    expect((await project.outputs()).roster.cluster.identity).toBe(roster.cluster.identity);
  });

  step("resize", ["w01", "w03", "w04", "w05"], async () => {
    const before = await nodesOf(project);
    project.configure({ cluster: { master: { memory: "6Gi" }, worker: { cpus: 3, disk: "30Gi" } } });
    const { done } = await project.up();
    expect(done.filter((line) => /^(clone|delete)/.test(line))).toEqual([]);
    const after = await nodesOf(project);
    for (const [name, bootId] of Object.entries(bootIdsOf(before)))
      expect(bootIdsOf(after)[name]).not.toBe(bootId);
    expect(after["dev-m02"].status.capacity.memory).toMatch(/^(6Gi|6291456Ki)$/);
    expect(after["dev-w03"].status.capacity.cpu).toBe("3");
    const size = await lab.console("dev-w03", "df --output=size -BG /var/lib/kubelet | tail -n 1");
    expect(Number.parseInt(size, 10)).toBe(30);
  });

  step("roll", ["w01", "w03", "w04", "w05"], async () => {
    project.configure({ cluster: { worker: { cpus: 3, disk: "30Gi", template: "kube-next" } } });
    const preview = await project.preview();
    expect(preview.changes).toEqual([]);
    expect(preview.output).toContain("dev-w01 is behind");
    await drover(project, "roll", "worker", "--yes");
    for (const name of ["dev-w01", "dev-w05"])
      expect(await lab.console(name, "cat /etc/lab-template")).toContain("kube-next");
    expect((await project.preview()).output).not.toContain("is behind");
  });

  step("upgrade by one minor", ["w01", "w03", "w04", "w05"], async () => {
    await drover(project, "upgrade", "1.34.3", "--yes");
    const versions = Object.values(await nodesOf(project)).map((node) => node.status.nodeInfo.kubeletVersion);
    expect(new Set(versions)).toEqual(new Set(["v1.34.3"]));
    const images = await project.kubectl(
      "get",
      "pods",
      "-n",
      "kube-system",
      "-o",
      "jsonpath={..spec.containers[*].image}",
    );
    expect(images).toContain("kube-apiserver:v1.34.3");
    expect(images).not.toContain("v1.33.4");
    const manifest = await lab.console(
      "dev-m01",
      "tar -xzOf /var/lib/drover/backups/before-upgrade.tar.gz manifest.json",
    );
    expect(JSON.parse(manifest).kubernetesVersion).toBe("1.33.4");
  });

  step("renew", ["w01", "w03", "w04", "w05"], async () => {
    const serials = () =>
      Promise.all([
        lab.console("dev-w01", "ssh-keygen -Lf /etc/ssh/drover/host_key-cert.pub | grep Serial"),
        lab.console(
          "dev-m03",
          "openssl s_client -connect 127.0.0.1:6443 </dev/null 2>/dev/null | openssl x509 -noout -serial",
        ),
        lab.console("dev-m02", "openssl x509 -noout -serial -in /etc/kubernetes/pki/etcd/peer.crt"),
        project.outputs().then(({ kubeconfig }) => kubeconfig),
      ]);
    const before = await serials();
    await drover(project, "renew", "--yes");
    for (const [place, serial] of (await serials()).entries()) expect(serial).not.toBe(before[place]);
    await project.saveKubeconfig();
  });

  step("shrink", ["w01", "w03"], async () => {
    await drover(project, "scale", "worker", "2", "--yes");
  });

  test("no acknowledged write was lost", async () => {
    const all = notes();
    const { acknowledged, lost } = await client.writes();
    console.error(
      `${acknowledged.length} writes; longest API gap ${longestGap(client, all[0].at, all.at(-1).at)} s`,
    );
    expect(acknowledged.length).toBeGreaterThan(500);
    expect(lost).toEqual([]);
    // The watch really saw pods move, and the client really reached them.
    expect(all.some(({ ready }) => ready === 2)).toBe(true);
    expect(all.filter(({ served }) => served).length).toBeGreaterThan(
      all.filter(({ served }) => served === false).length * 10,
    );
  });
});
