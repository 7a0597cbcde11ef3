// What a run meets on its way. Each must be named, harm nothing, and give way to the manual's remedy.
import { cpSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { LAB_VAULT } from "../../src/lab/services/vault-settings.js";
import { apply, containersOn, drover, get, nodesOf, PATIENCE, refusedUp } from "../cluster/checks.js";
import { missingLab } from "../support/lab.js";
import { describeUnless } from "../support/needs.js";
import { vault } from "./faults.js";
import { MASTERS, Patient } from "./patient.js";

const labels = { app: "shop" };
const SHOP = {
  selector: { matchLabels: labels },
  template: {
    metadata: { labels },
    spec: {
      terminationGracePeriodSeconds: 1,
      containers: [{ name: "shop", image: "lab.invalid/busybox:1", command: ["sleep", "9999"] }],
    },
  },
};

describeUnless(await missingLab(), "obstacles to a run, on three masters", () => {
  const patient = new Patient();
  const { kubectl, remedy, expectProblems, expectHealthy, expectNoChanges } = patient;
  const worker = async () => (await nodesOf(patient.project))["dev-w01"];

  /** Makes an edit that drains the worker. */
  const setMaxPods = (maxPods: number) =>
    patient.project.configure({ cluster: { worker: { kubelet: { maxPods } } } });
  const expectMaxPods = (count: number) =>
    expect.poll(async () => (await worker()).status.capacity.pods, PATIENCE).toBe(String(count));

  async function holdByBudget() {
    const budget = { minAvailable: 1, selector: SHOP.selector };
    await apply(
      patient.project,
      {
        apiVersion: "apps/v1",
        kind: "Deployment",
        metadata: { name: "shop" },
        spec: { ...SHOP, replicas: 1 },
      },
      { apiVersion: "policy/v1", kind: "PodDisruptionBudget", metadata: { name: "shop" }, spec: budget },
    );
    await kubectl("wait --for=jsonpath={.status.currentHealthy}=1 pdb/shop --timeout=120s");
  }

  /** Starts a run, and resolves once it drains the worker. */
  async function startDraining(argv: string[], env = {}) {
    const ended = patient.lab.attempt(argv, { cwd: patient.project.folder, env });
    await expect
      .poll(async () => (await worker()).spec.unschedulable, { ...PATIENCE, interval: 200 })
      .toBe(true);
    return { ended };
  }

  /** The processes inside the lab whose arguments hold that text. */
  async function processesWith(text: string) {
    const listed = await patient.lab.run([
      "sh",
      "-c",
      'ps -eo netns=,pid=,args= | grep "^ *$(ps -o netns= -p $$) "',
    ]);
    return listed
      .split("\n")
      .flatMap((line) => (line.includes(text) ? [Number(line.trim().split(/\s+/)[1])] : []));
  }

  test("the preview names what a drain would meet, and a budget stops it", async () => {
    const { project } = patient;
    await holdByBudget();
    await kubectl("run bare --image=lab.invalid/busybox:1 -- sleep 9999");
    await kubectl("wait --for=condition=Ready pod/bare --timeout=120s");
    setMaxPods(50);
    const { output } = await project.preview();
    expect(output).toContain("The drain of dev-w01 would stop at pods with no controller: default/bare.");
    expect(output).toContain("disruption budgets that allow nothing now: default/shop.");
    await kubectl("delete pod bare --now");
    expect(await refusedUp(project)).toContain("is held by the disruption budget shop");
    await expectProblems(/The last run has failed/);
    // The second replica needs another node than the one that is drained.
    await kubectl("taint node dev-m03 node-role.kubernetes.io/control-plane-");
    await remedy("A pod is held by a disruption budget");
    await expectMaxPods(50);
    await kubectl("taint node dev-m03 node-role.kubernetes.io/control-plane:NoSchedule");
    await kubectl("delete deployment/shop pdb/shop --cascade=foreground");
    await expectHealthy();
  });

  test("a drain whose step is killed leaves no ssh, and its cordon is named and taken back", async () => {
    const { project } = patient;
    await holdByBudget();
    const old = readFileSync(project.stackFile, "utf8");
    project.configure({ cluster: { drain: { timeout: "10m" } } });
    setMaxPods(60);
    const { ended } = await startDraining(["pulumi", "up", "--yes", "--skip-preview"]);
    await expect
      .poll(
        () => Promise.all(MASTERS.map((name) => patient.lab.console(name, "pgrep -c kubectl || true"))),
        PATIENCE,
      )
      .toContain("1");
    expect((await processesWith("drover-ssh-")).length).toBeGreaterThan(0);
    for (const pid of await processesWith("DROVER_STEP")) process.kill(pid, "SIGKILL");
    expect((await ended).exitCode).not.toBe(0);
    await expect.poll(() => processesWith("drover-ssh-"), { timeout: 20_000 }).toEqual([]);
    await expectProblems(/The last run has failed/, /dev-w01 is still cordoned from a drain/);
    writeFileSync(project.stackFile, old);
    await remedy("The last run has failed, or a node is still cordoned from a drain");
    await expectMaxPods(50);
    await expectHealthy();
  });

  test("another machine finishes a run that died with its lock", async () => {
    const { lab, project } = patient;
    setMaxPods(70);
    const { ended } = await startDraining(["drover", "up", "--yes"]);
    const locks = lab.folder.path("state/.pulumi/locks/organization/drover/dev");
    const file = join(
      locks,
      readdirSync(locks).find((name) => name.endsWith(".json")),
    );
    process.kill(JSON.parse(readFileSync(file, "utf8")).pid, "SIGKILL");
    await ended;
    await kubectl("delete deployment/shop pdb/shop");

    // It has a checkout, a home and a TMPDIR of its own, and so nothing that the first run left.
    const [cwd, HOME, TMPDIR] = ["elsewhere/checkout", "elsewhere/home", "t"].map((path) =>
      lab.folder.path(path),
    );
    for (const folder of [HOME, TMPDIR]) mkdirSync(folder, { recursive: true });
    cpSync(project.folder, cwd, { recursive: true });
    const there = {
      cwd,
      env: { HOME, TMPDIR, XDG_STATE_HOME: HOME, XDG_CACHE_HOME: HOME, PULUMI_HOME: join(HOME, ".pulumi") },
    };
    expect((await lab.attempt(["drover", "up", "--yes"], there)).output).toContain("is locked by");
    await remedy("The stack is locked", there);
    await expectMaxPods(70);
    await expectHealthy();
    await expectNoChanges();
  });

  test("a pod with a stuck finalizer stops the drain, which names it", async () => {
    const { project } = patient;
    const template = { ...SHOP.template, metadata: { labels, finalizers: ["shop.test/stock"] } };
    await apply(project, {
      apiVersion: "apps/v1",
      kind: "StatefulSet",
      metadata: { name: "shop" },
      spec: { ...SHOP, template },
    });
    await kubectl("rollout status statefulset/shop --timeout=120s");
    setMaxPods(80);
    expect(await refusedUp(project)).toContain("Pod default/shop-0 is held by the finalizer shop.test/stock");
    expect((await worker()).spec.unschedulable).toBeUndefined();
    await kubectl("delete statefulset shop --wait=false");
    await remedy("A pod is held by a finalizer");
    await expectMaxPods(80);
  });

  test("a failing admission webhook stops the run, which names it", async () => {
    const { project } = patient;
    const webhook = {
      name: "policy.shop.test",
      clientConfig: { url: "https://127.0.0.1:1" },
      rules: [{ apiGroups: [""], apiVersions: ["v1"], operations: ["UPDATE"], resources: ["nodes"] }],
      sideEffects: "None",
      admissionReviewVersions: ["v1"],
    };
    const kind = { apiVersion: "admissionregistration.k8s.io/v1", kind: "ValidatingWebhookConfiguration" };
    await apply(project, { ...kind, metadata: { name: "policy" }, webhooks: [webhook] });
    setMaxPods(90);
    expect(await refusedUp(project)).toContain('failed calling webhook "policy.shop.test"');
    await remedy('A step says "failed calling webhook"');
    await expectMaxPods(90);
    await expectHealthy();
  });

  test("a Vault token is renewed through the run, or warned of first", async () => {
    const { lab, project } = patient;
    const upWith = async (...flags: string[]) => {
      const policy = `-policy=${LAB_VAULT.operatorPolicy}`;
      const VAULT_TOKEN = await vault(lab, "token", "create", policy, "-field=token", ...flags);
      const argv = ["pulumi", "up", "--yes", "--skip-preview"];
      const ended = lab.attempt(argv, { cwd: project.folder, env: { VAULT_TOKEN } });
      await expect
        .poll(async () => (await worker()).spec.unschedulable, { ...PATIENCE, interval: 200 })
        .toBe(true);
      // The budget holds the drain until the token's first life is over.
      await lab.run(["sleep", "40"]);
      await kubectl("delete pdb/shop");
      return ended;
    };
    project.configure({ cluster: { drain: { timeout: "5m" } } });
    await holdByBudget();
    setMaxPods(100);
    const renewed = await upWith("-ttl=40s");
    expect(renewed.exitCode, renewed.output).toBe(0);
    await holdByBudget();
    setMaxPods(101);
    const { output } = await upWith("-ttl=40s", "-renewable=false");
    expect(output).toMatch(/VAULT_TOKEN ends in 1 min/);
    expect(output).toMatch(/VAULT_TOKEN has expired/);
    await remedy("The Vault token ends, or has expired");
    await expectMaxPods(101);
    await kubectl("delete deployment/shop");
  });

  test("a stack file that was copied to a second stack harms the first in neither up nor destroy", async () => {
    const { lab, project } = patient;
    await expectHealthy();
    const [before, { items }] = [await containersOn(lab, MASTERS), await get(project, "nodes")];
    const copy = join(project.folder, "Pulumi.copy.yaml");
    cpSync(project.stackFile, copy);
    const refused = await project.drover("up", "--yes", "--stack", "copy");
    expect(refused).toMatchObject({
      exitCode: 1,
      done: [],
      output: expect.stringContaining("already answers"),
    });
    await remedy("An address already answers");
    expect((await drover(project, "destroy", "--yes", "--stack", "copy")).done).toEqual([]);
    rmSync(copy);
    expect(await containersOn(lab, MASTERS)).toEqual(before);
    expect(Object.values(await nodesOf(project)).map(({ metadata }) => metadata.uid)).toEqual(
      items.map(({ metadata }) => metadata.uid),
    );
    await expectHealthy();
  });
});
