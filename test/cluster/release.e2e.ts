import { readdirSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test, vi } from "vitest";
import { type LabProject, missingLab, TestLab } from "../support/lab.js";
import { describeUnless } from "../support/needs.js";
import { buildRelease, FORMAT_1, installIn } from "../support/release.js";
import {
  awaitBuiltins,
  awaitPods,
  containersOn,
  drover,
  expectNewPodsToWork,
  expectSettled,
  get,
} from "./checks.js";
import { expectHandSetKept, setByHand } from "./hand-set.js";

const NODES = ["dev-m01", "dev-w01", "dev-w02"];

describeUnless(await missingLab(), "a cluster and a backup that the release of format 1 made", () => {
  let lab: TestLab;
  let project: LabProject;
  const configMaps = async () =>
    (await get(project, "configmaps")).items.map(({ metadata }) => metadata.name);
  const revision = async () =>
    BigInt(JSON.parse(await project.kubectl("get", "--raw", "/api/v1/nodes")).metadata.resourceVersion);
  const worker = () => get(project, "node", "dev-w01");
  const waysBack = () =>
    readdirSync(project.folder)
      .filter((name) => name.startsWith("dev-before-restore-"))
      .sort();

  beforeAll(async () => {
    vi.stubEnv("DROVER_BACKUP_PASSPHRASE", "a passphrase for this test alone");
    lab = await TestLab.up();
    const release = lab.folder.path("release");
    await buildRelease(FORMAT_1, release);
    project = await lab.project({ cluster: { masters: 1, nodes: 3 } });
    installIn(project.folder, release);
    await project.up();
    await project.kubectl("create", "configmap", "before");
    await setByHand(project);
    await awaitBuiltins(project);
    const backup = [process.execPath, join(release, "dist/cli/main.js"), "backup", "old.age"];
    await lab.run(backup, { cwd: project.folder });
    installIn(project.folder);
  });
  afterAll(() => lab?.down());

  test("has its worker replaced through the leave that the release stored", async () => {
    const before = await worker();
    // A planned replacement leaves in the drain step. Only this way does the stored delete have work to do.
    const { output, done } = await project.up("--replace", "**VirtualMachine::dev-w01");
    expect(output).toMatch(/dev-w01-join deleting original .*\[dev-w01\] leaving/);
    expect(done).toEqual(["delete dev-w01", "clone dev-w01"]);
    // The first restore needs a worker whose bridge is in another range than the backup's Node.
    expect((await worker()).spec.podCIDR).not.toBe(before.spec.podCIDR);
    await expectNewPodsToWork(project, "dev-w01", "replaced");
  });

  test("takes a label, and a setting that visits every node, with nothing restarted", async () => {
    const services = () =>
      lab.console("dev-m01", "systemctl show --property=MainPID keepalived kubelet containerd");
    await awaitPods(project);
    const before = [await containersOn(lab, NODES), await services()];
    project.configure({
      cluster: { worker: { labels: { tier: "web" } } },
      env: { ntpServers: ["10.77.0.1"] },
    });
    const { changes, done } = await project.up();
    expect(changes).toEqual(
      expect.arrayContaining(["update Command dev-m01-join", "update Command dev-w02-join"]),
    );
    expect(done).toEqual([]);
    expect((await get(project, "node", "dev-w02")).metadata.labels.tier).toBe("web");
    expect([await containersOn(lab, NODES), await services()]).toEqual(before);
    await expectSettled(lab, project, "m01", "w01", "w02");
  });

  test("is restored from that backup, with what was set by hand, and the newer worker runs pods", async () => {
    await project.kubectl("create", "configmap", "after");
    await drover(project, "restore", "old.age", "--yes");
    expect(await configMaps()).toEqual(["before", "kube-root-ca.crt"]);
    await expectHandSetKept(project);
    await expectNewPodsToWork(project, "dev-w01", "restored");
    await expectSettled(lab, project, "m01", "w01", "w02");
  });

  test("is restored from it again, and its revision does not go back", { tags: "not-in-ci" }, async () => {
    const before = await revision();
    await drover(project, "restore", "old.age", "--yes");
    expect(await revision()).toBeGreaterThan(before + 1_000_000n);
    await expectNewPodsToWork(project, "dev-w01", "again");
  });

  test("has the first restore taken back", { tags: "not-in-ci" }, async () => {
    expect(waysBack()).toHaveLength(2);
    await drover(project, "restore", waysBack()[0], "--yes");
    expect(await configMaps()).toEqual(["after", "before", "kube-root-ca.crt"]);
    await expectNewPodsToWork(project, "dev-w01", "back");
  });
});
