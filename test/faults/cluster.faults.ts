// DROVER_FAULT_SEED chooses other trials, and `-t "cluster 2"` runs one cluster's.
import { readFileSync, writeFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { afterAll, beforeAll, expect, test } from "vitest";
import { LAB_VAULT } from "../../src/lab/services/vault-settings.js";
import { expectSettled, isReady, nodesOf, PATIENCE } from "../cluster/checks.js";
import { type Client, startClient } from "../cluster/client.js";
import { type LabProject, missingLab, TestLab } from "../support/lab.js";
import { describeUnless } from "../support/needs.js";
import { FAULTS, type Fault, vault } from "./faults.js";
import { OPERATIONS, schedule, type Trial } from "./schedule.js";

const SEED = process.env.DROVER_FAULT_SEED ?? "1";
const CLUSTERS = 3;
const SETTINGS = {
  kubernetesVersion: "1.33.4",
  nodes: 4,
  timeouts: { boot: "45s", join: "5m", ready: "2m" },
  drain: { timeout: "1m" },
};
const obstacle = await missingLab();

/** Runs the operation with the fault. Returns when the run has ended and the fault is lifted. */
async function runWithFault(lab: TestLab, project: LabProject, trial: Trial) {
  const { argv, node } = OPERATIONS[trial.operation];
  const fault: Fault = FAULTS[trial.fault];
  const token = await vault(lab, "token", "create", `-policy=${LAB_VAULT.operatorPolicy}`, "-field=token");
  let reach: (reached: boolean) => void;
  const reached = new Promise((resolve) => {
    reach = resolve;
  });
  const ended = lab.attempt(["drover", ...argv, "--yes"], {
    cwd: project.folder,
    env: { VAULT_TOKEN: token },
    onLine: (line) => line.includes(` ${trial.moment}`) && reach(true),
  });
  try {
    const missed = await Promise.race([reached.then(() => undefined), ended]);
    expect(missed?.output, `the run never came to "${trial.moment}"`).toBeUndefined();
    if (!fault.needsClone) await sleep(trial.delayMs);
    const lift = await fault.strike({ lab, project, node, token, ended });
    await Promise.race([ended, sleep(trial.lastsMs)]);
    await lift?.();
  } finally {
    await ended;
  }
  return ended;
}

for (const [place, trials] of schedule(SEED, CLUSTERS).entries()) {
  describeUnless(obstacle, `seed ${SEED}, cluster ${place + 1}`, () => {
    let lab: TestLab;
    let project: LabProject;
    let client: Client | undefined;
    let authority: string | undefined;
    let workers: string[] = [];
    let isSound = true;
    const joinedAuthority = () =>
      lab.console("dev-m01", "test ! -e /etc/drover/applied/joined || cat /etc/kubernetes/pki/ca.crt");

    beforeAll(async () => {
      lab = await TestLab.up();
      project = await lab.project({ cluster: SETTINGS });
    });
    afterAll(async () => {
      await client?.stop();
      await lab?.down();
    });

    for (const trial of trials) {
      const title = `${trial.number}. ${trial.operation}: ${trial.fault}, at "${trial.moment}"${trial.isTakenBack ? ", taken back" : ""}`;
      test(title, async () => {
        expect(isSound, "an earlier trial left the cluster unfit for this one").toBe(true);
        isSound = false;
        const start = Date.now();
        const oldFile = readFileSync(project.stackFile, "utf8");
        const struck = await runWithFault(lab, project, trial);
        if (trial.isTakenBack) writeFileSync(project.stackFile, oldFile);
        else workers = OPERATIONS[trial.operation].workersAfter;
        // A first master that has not got as far as joining has no identity to keep.
        authority ||= await joinedAuthority().catch(() => undefined);
        if (client) {
          const ready = () =>
            project.kubectl("--request-timeout=2s", "get", "--raw", "/readyz").catch(String);
          await expect.poll(ready, PATIENCE).toBe("ok");
        }

        const next = await project.drover("up", "--yes");
        expect(next.exitCode, `${struck.output}\n\nThe next up:\n${next.output}`).toBe(0);
        const wanted = ["m01", "m02", "m03", ...workers];
        await expect.poll(() => notReady(project), PATIENCE).toEqual([]);
        await expectSettled(lab, project, ...wanted);
        const names = wanted.map((name) => `dev-${name}`);
        expect(lab.guests()).toEqual(names);
        expect(
          lab.vcenter.machines
            .all()
            .map(({ name }) => name)
            .sort(),
        ).toEqual(names);
        authority ||= await joinedAuthority();
        expect(authority).toContain("CERTIFICATE");
        expect(await joinedAuthority()).toBe(authority);
        if (client) {
          const { acknowledged, lost } = await client.writes();
          expect([acknowledged.length > 0, lost]).toEqual([true, []]);
        }
        client ??= await startClient(lab, project);
        isSound = true;

        // Progress lines begin with the time, and would match many a cause.
        const error = struck.stderr.replace(/^\d+:\d\d .*\n?/gm, "");
        if (struck.exitCode !== 0) expect(error).toMatch(FAULTS[trial.fault].cause);
        const outcome =
          struck.exitCode === 0 ? "the run went on" : `the run failed, and the next converged\n${error}`;
        console.error(`${title} (${Math.round((Date.now() - start) / 1000)} s): ${outcome}`);
      });
    }
  });
}

/** A master that has just been powered on is no business of an up with nothing to do. */
async function notReady(project: LabProject) {
  const nodes = await nodesOf(project);
  return Object.keys(nodes).filter((name) => !isReady(nodes[name]));
}
