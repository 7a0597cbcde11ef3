import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { generateX25519Identity } from "age-encryption";
import { execa } from "execa";
import { afterAll, beforeAll, expect, test } from "vitest";
import { sealBackup } from "../../src/clients/backup/index.js";
import { messageOf } from "../../src/model/errors.js";
import { etcdFolder, kubernetesFolder, startEtcd } from "../clients/kubernetes/server.js";
import { ENVIRONMENT, Project } from "../support/engine.js";
import { describeUnless, missingPrograms } from "../support/needs.js";

const obstacle =
  (await missingPrograms("pulumi")) ??
  (await etcdFolder()
    .then(kubernetesFolder)
    .then(() => undefined, messageOf));

/** Writes backup.age and key.txt from a real snapshot and a real PKI. Returns the PKI's identity. */
async function writeBackup(folder: string) {
  const cwd = join(folder, "archive");
  mkdirSync(cwd);
  const etcd = await startEtcd(folder);
  await execa(
    join(await etcdFolder(), "etcdctl"),
    [`--endpoints=${etcd.url}`, "snapshot", "save", "snapshot.db"],
    { cwd },
  ).finally(etcd.stop);
  const parts = [
    {
      kind: "InitConfiguration",
      localAPIEndpoint: { advertiseAddress: "192.0.2.1" },
      nodeRegistration: { name: "m", criSocket: `unix://${folder}/none` },
    },
    {
      kind: "ClusterConfiguration",
      kubernetesVersion: "v1.34.3",
      certificatesDir: join(cwd, "pki"),
      encryptionAlgorithm: "ECDSA-P256",
    },
  ];
  const config = join(folder, "kubeadm.yaml");
  writeFileSync(
    config,
    parts.map((part) => JSON.stringify({ apiVersion: "kubeadm.k8s.io/v1beta4", ...part })).join("\n---\n"),
  );
  await execa(join(await kubernetesFolder(), "kubeadm"), [
    "init",
    "phase",
    "certs",
    "all",
    "--config",
    config,
  ]);
  const manifest = {
    format: 1,
    cluster: "dev",
    kubernetesVersion: "1.34.3",
    createdAt: "2026-01-01T00:00:00Z",
  };
  writeFileSync(join(cwd, "manifest.json"), JSON.stringify(manifest));
  await execa("tar", ["-czf", "../plain.tgz", "."], { cwd });
  const identity = await generateX25519Identity();
  writeFileSync(join(folder, "key.txt"), identity);
  return (await sealBackup(join(folder, "plain.tgz"), join(folder, "backup.age"), { identity })).identity;
}

// There is no Vault login here, and every node has its VM, so no verb dials a node's address.
describeUnless(obstacle, "the verbs for when things go wrong", () => {
  let project: Project;
  const restore = (...flags: string[]) =>
    project.drover("restore", "backup.age", "--identity", "key.txt", "--yes", ...flags);
  const writeNote = (word: string) => {
    const note = { apiVersion: "v1", kind: "ConfigMap", metadata: { name: "note" }, data: { word } };
    writeFileSync(join(project.folder, "addons/note.yaml"), JSON.stringify(note));
  };

  beforeAll(async () => {
    const addons = [{ name: "note", manifests: "addons/note.yaml" }];
    project = await Project.create({ cluster: { kubernetesVersion: "1.34.3", addons } });
    mkdirSync(join(project.folder, "addons"));
    writeNote("reviewed");
    await project.up();
  });
  afterAll(() => project.dispose());

  test("doctor names each fault with its fix", async () => {
    project.configure({ env: { pools: ENVIRONMENT.pools.map((pool) => ({ ...pool, datastore: "typo" })) } });
    const { exitCode, stdout } = await project.drover("doctor");
    project.configure({ env: { pools: ENVIRONMENT.pools } });
    expect(exitCode).toBe(1);
    expect(stdout).toMatch(/^ok +config$/m);
    expect(stdout).toMatch(/^failed +vault\n.*\n.*VAULT_TOKEN/m);
    expect(stdout).toMatch(/^failed +vsphere\n.*no datastore "typo"\n +Check the name/m);
    expect(stdout).toMatch(/^warning failure domains\n.*losing Rack A/m);
  });

  test("status still lists the roster when it can't log in", async () => {
    const { exitCode, stdout } = await project.drover("status");
    expect(exitCode).toBe(1);
    expect(stdout).toMatch(/^dev-w02 +unknown .*10\.20\.0\.42/m);
    expect(stdout).toContain("VAULT_TOKEN");
  });

  test("restore takes only this cluster's backup, replaces the master, and leaves no opened copy", async () => {
    const identity = await writeBackup(project.folder);
    const foreign = await restore();
    expect([foreign.exitCode, foreign.done]).toEqual([2, []]);
    expect(foreign.output).toContain("is a backup of another cluster");

    // The stand-in for a node reports a made-up identity. This makes it the backup's.
    const state = join(project.folder, "state/.pulumi/stacks/drover/dev.json");
    writeFileSync(state, readFileSync(state, "utf8").replaceAll(`sha256:${"1".repeat(64)}`, identity));
    expect((await restore("--max-risk", "medium")).output).toContain("the risk is high");

    // Its review can't see an ESC environment, and must not announce that the workers go.
    const saved = readFileSync(project.stackFile, "utf8");
    const uncounted = saved.replace("masters: 1", "masters: 3").replace(/ +nodes: 3\n/, "");
    writeFileSync(project.stackFile, `environment: [sizes]\n${uncounted}`);
    expect((await restore()).output).toContain("this file gives no count for dev-w01, dev-w02");
    writeFileSync(project.stackFile, saved);

    // A master that may still have data is not replaced unless drover could look.
    const blind = await restore();
    expect([blind.output, blind.done]).toEqual([
      expect.stringContaining("could not be backed up before the restore"),
      [],
    ]);

    // The run before it failed, and the master's VM has vanished since.
    project.stepFaults({ step: "registration", mode: "fail" });
    project.configure({ cluster: { renew: 1 } });
    await project.failingUp();
    project.stepFaults();
    await project.vcenter.deleteMachine("dev-m01");

    writeNote("unreviewed");
    const run = await restore();
    expect(run.exitCode, run.output).toBe(0);
    expect(run.stdout).toContain("since 2026-01-01T00:00:00Z is lost");
    expect(run.done.filter((line) => line.startsWith("clone"))).toEqual(["clone dev-m01"]);
    expect(run.done).toContain("registration dev-w02");
    const note = (await project.resources()).find(({ urn }) => /addon.*note/.test(urn));
    expect(note.inputs.data).toEqual({ word: "reviewed" });
    expect(readdirSync(join(project.folder, "tmp"), { recursive: true }).join()).not.toContain("tar.gz");
  });

  test("destroy bears a VM that has vanished, and a stack file with no cluster key", async () => {
    await project.vcenter.deleteMachine("dev-w01");
    writeFileSync(project.stackFile, readFileSync(project.stackFile, "utf8").replace(/^config:[\s\S]*/m, ""));
    const run = await project.drover("destroy", "--yes");
    expect(run.exitCode, run.output).toBe(0);
    expect(await project.resources()).toEqual([]);
  });
});
