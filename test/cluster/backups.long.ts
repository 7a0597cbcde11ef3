import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { generateX25519Identity, identityToRecipient } from "age-encryption";
import { afterAll, beforeAll, expect, test, vi } from "vitest";
import { startCheckingS3 } from "../support/checking-s3.js";
import { type LabProject, missingLab, TestLab } from "../support/lab.js";
import { describeUnless } from "../support/needs.js";
import { drover, expectNewPodsToWork, expectSettled, get } from "./checks.js";

const MASTERS = ["dev-m01", "dev-m02", "dev-m03"];
const SLOWLY = { timeout: 240_000, interval: 10_000 };

describeUnless(await missingLab(), "three masters that back themselves up every minute", () => {
  let lab: TestLab;
  let project: LabProject;
  let s3: Awaited<ReturnType<typeof startCheckingS3>>;
  const listed = async () => JSON.parse((await drover(project, "backup", "list", "--json")).stdout);
  const awaitBackupAfter = async (time: number) =>
    expect.poll(async () => Date.parse((await listed()).at(-1).takenAt), SLOWLY).toBeGreaterThan(time);
  const setSecret = (key: string, value: string) =>
    project.succeed("config", "set", "--path", "--secret", `cluster.backups.${key}`, "--", value);
  const inEtcd = (master: string, code: string) =>
    lab.console(master, "cd /etc/drover/backups; python3 -B -", `from etcd import *\n${code}`);

  beforeAll(async () => {
    lab = await TestLab.up();
    s3 = await startCheckingS3("10.77.0.1", 9000, (argv) => lab.folder.inside(argv));
    project = await lab.project({ cluster: { masters: 3, nodes: 3 } });
    await project.up();
    const identity = await generateX25519Identity();
    writeFileSync(join(project.folder, "key.txt"), identity);
    const recipients = [await identityToRecipient(identity)];
    project.configure({ cluster: { backups: { every: "1m", keep: 3, to: s3.url("dev"), recipients } } });
    await setSecret("accessKey", s3.login.accessKey);
    await project.kubectl(
      "create",
      "deployment",
      "shop",
      "--image=lab.invalid/busybox:1",
      "--",
      "sleep",
      "9999",
    );
  });
  afterAll(async () => {
    await s3?.stop();
    await lab?.down();
  });

  test("a mistyped login fails the run that brings it, and the right one has a backup at once", async () => {
    await setSecret("secretKey", "mistyped-secret");
    const { exitCode, output } = await project.drover("up", "--yes");
    expect([exitCode === 0, output]).toEqual([false, expect.stringContaining("403 SignatureDoesNotMatch")]);
    await setSecret("secretKey", s3.login.secretKey);
    const mended = await drover(project, "up", "--yes");
    expect(mended.output).not.toMatch(/draining/);
    expect((await drover(project, "status")).output).toMatch(/newest backup: \d min old.*Healthy/s);
    const state = (await project.succeed("stack", "export")).stdout;
    for (const text of [state, mended.output]) expect(text).not.toContain(s3.login.secretKey);
    expect(await lab.console("dev-m02", "stat -c %a /etc/drover/backups/settings.json")).toBe("600");
  });

  test("etcd is defragmented on one member at a time, once that pays", async () => {
    await inEtcd(
      "dev-m01",
      `filler = {"key": "ZmlsbGVy", "value": "A" * 1400000}
for _ in range(115): call("kv/put", filler)
call("kv/compaction", {"revision": call("kv/deleterange", {"key": filler["key"]})["header"]["revision"], "physical": True})`,
    );
    const small = async () => {
      const sizes = await Promise.all(
        MASTERS.map((name) => inEtcd(name, 'print(call("maintenance/status")["dbSize"])')),
      );
      return sizes.filter((size) => Number(size) < 50 * 2 ** 20).length;
    };
    await expect.poll(small, { ...SLOWLY, interval: 3000 }).toBeGreaterThan(0);
    await awaitBackupAfter(Date.now() + 20_000);
    expect(await small()).toBe(1);
  });

  test("one is taken in each period, also without etcd's leader, and only the newest stay", async () => {
    const leads = await Promise.all(MASTERS.map((name) => inEtcd(name, "print(is_leader())")));
    await lab.kill(MASTERS[leads.indexOf("True")]);
    await awaitBackupAfter(Date.now() + 30_000);
    const minutes = (await listed()).map(({ takenAt }) => Math.floor(Date.parse(takenAt) / 60_000));
    expect(minutes.slice(-3).map((minute, _, [first]) => minute - first)).toEqual([0, 1, 2]);
    await expect.poll(async () => (await listed()).length, SLOWLY).toBe(3);
  });

  test("with every VM and the state deleted, the newest brings the workloads back", async () => {
    const { uid } = (await get(project, "deployment", "shop")).metadata;
    for (const name of MASTERS) await lab.vcenter.deleteMachine(name);
    await project.succeed("stack", "rm", "dev", "--force", "--yes", "--preserve-config");
    vi.stubEnv("AWS_ACCESS_KEY_ID", s3.login.accessKey);
    vi.stubEnv("AWS_SECRET_ACCESS_KEY", s3.login.secretKey);
    const left = await listed();
    const newest = left.at(-1);
    const { output } = await drover(project, "restore", "latest", "--identity", "key.txt", "--yes");
    expect(output).toContain(`Fetching ${newest.name}`);
    await project.succeed("stack", "select", "dev");
    await project.saveKubeconfig();
    expect((await get(project, "deployment", "shop")).metadata.uid).toBe(uid);
    await project.kubectl("rollout", "status", "deployment/shop", "--timeout=240s");
    await expectSettled(lab, project, "m01", "m02", "m03");
    await expectNewPodsToWork(project, "dev-m02", "restored");
    // The new stack writes a series of its own, and leaves the old one whole.
    const now = await listed();
    expect(now.filter(({ series }) => series === newest.series)).toEqual(left);
    expect(now.at(-1).series).not.toBe(newest.series);
    const again = await drover(project, "restore", "latest", "--identity", "key.txt", "--dry-run");
    expect(again.output).toMatch(new RegExp(`Fetching \\S+${now.at(-1).series}`));
  });

  test("taking the key out ends them, and leaves no login on a master", async () => {
    project.configure({ cluster: { backups: undefined } });
    await project.up();
    const left = "ls /etc/drover/backups 2>&1; systemctl is-active drover-backup.timer || true";
    expect(await lab.console("dev-m03", left)).toMatch(/No such file.*\ninactive/);
  });
});
