import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { digestOf } from "../../src/model/digest.js";
import { Project, type ProjectOptions } from "../support/engine.js";
import { describeUnless, missingPrograms } from "../support/needs.js";

const PROXY = "http://me:hunter2@proxy.lab.test";
const GUESSABLE = [digestOf({ http: PROXY, noProxy: [] }), digestOf({ password: "hunter2" })];

/** A stack that release 0.1.0 made with PROXY and that cloudInit as secrets, and then `replace: {dev-w01: 2}`. */
const RELEASED = join(import.meta.dirname, "fixtures/0.1.0-with-secrets.json");

const COPYING_PROGRAM = `
import * as pulumi from "@pulumi/pulumi";
import { Cluster } from "drover";

const config = new pulumi.Config();
const token = process.env.AS_OUTPUT ? config.requireSecret("token") : "Bearer " + config.require("token");
new Cluster("shop", { env: config.requireObject("env"), name: "shop", nodes: 3, worker: { annotations: { token } } });
`;

async function projectWith(options: ProjectOptions): Promise<Project> {
  const project = await Project.create(options);
  onTestFinished(() => project.dispose());
  return project;
}

async function setSecret(project: Project, key: string, value: string): Promise<void> {
  const { exitCode, output } = await project.pulumi("config", "set", "--path", "--secret", key, value);
  expect(exitCode, output).toBe(0);
}

async function offlinePlan(project: Project): Promise<unknown> {
  writeFileSync(join(project.folder, "roster.json"), JSON.stringify((await project.outputs()).roster));
  const run = await project.drover("plan", "-f", project.stackFile, "--roster", "roster.json", "--json");
  expect(run.exitCode, run.output).toBe(0);
  return JSON.parse(run.stdout);
}

describeUnless(await missingPrograms("pulumi"), "a stack's config under the engine", () => {
  test("a stack of release 0.1.0 loses its guessable digests, and no node restarts or is replaced", async () => {
    const { state, machines } = JSON.parse(readFileSync(RELEASED, "utf8"));
    const project = await projectWith({ cluster: { replace: { "dev-w01": 1 } } });
    for (const machine of machines) project.vcenter.machines.save(machine);
    writeFileSync(join(project.folder, "state.json"), JSON.stringify(state));
    await project.pulumi("stack", "import", "--file", "state.json");
    await setSecret(project, "env.proxy.http", PROXY);
    await setSecret(project, "cluster.cloudInit.password", "hunter2");
    const clearState = async (): Promise<string> => JSON.stringify(await project.resources());
    for (const digest of GUESSABLE) expect(await clearState()).toContain(digest);

    const migration = await project.up();
    // The commands' inputs hold those digests, so they run again. With no work for them, they drain nothing.
    expect(migration.done.toSorted()).toEqual([
      "registration dev-m01",
      "registration dev-w01",
      "registration dev-w02",
    ]);
    expect(migration.output).toContain("replace.dev-w01 is back at 1, from 2");
    expect(new Set(migration.output.match(/will restart|is behind [\w ]+: [\w, ]+/g))).toEqual(
      new Set([
        "is behind until it restarts: runtime, kubelet, endpoint",
        "is behind until it restarts: runtime, kubelet",
      ]),
    );
    const migrated = await clearState();
    for (const text of [...GUESSABLE, "hunter2"]) expect(migrated).not.toContain(text);
    expect((await project.preview("--expect-no-changes")).changes).toEqual([]);
    const behind = [
      { node: "dev-m01", keys: ["runtime", "kubelet", "endpoint"], until: "restart" },
      ...["dev-w01", "dev-w02"].map((node) => ({ node, keys: ["runtime", "kubelet"], until: "restart" })),
    ];
    expect(await offlinePlan(project)).toMatchObject({ changes: [], edits: [], behind });

    await setSecret(project, "env.proxy.http", PROXY.replace("hunter2", "swordfish"));
    expect((await project.preview()).output).toContain("dev-w01 will restart: proxy.http changes");
  });

  test("keys with no value mean to pulumi up what they mean to drover plan", async () => {
    const values = { resources: null };
    const addons = [{ name: "db", chart: "oci://registry.lab.test/db", version: "1.0.0", values }];
    const cloudInit = { users: null, final_message: "" };
    const project = await projectWith({
      cluster: { masters: 3, nodes: 4, worker: { cpus: 4 }, cloudInit, addons },
    });
    await project.up();
    expect(await offlinePlan(project)).toMatchObject({ changes: [], edits: [], behind: [] });
    expect(JSON.parse((await project.drover("preview", "--json")).stdout).risk).toBe("none");

    const whole = readFileSync(project.stackFile, "utf8");
    for (const [line, key] of [
      ["nodes: 4", "cluster.nodes"],
      ["cpus: 4", "cluster.worker.cpus"],
    ] as const) {
      writeFileSync(project.stackFile, whole.replace(line, line.slice(0, -2)));
      const { output, done } = await project.failingUp();
      expect(output).toContain(`${key}: is empty`);
      expect(done).toEqual([]);
    }
  });

  test("a secret annotation is refused, from the stack file and from a program's arguments", async () => {
    const own = await projectWith({});
    await setSecret(own, "cluster.worker.annotations.token", "hunter2");
    const foreign = await projectWith({ program: COPYING_PROGRAM });
    await setSecret(foreign, "token", "hunter2");
    for (const project of [own, foreign]) {
      expect((await project.failingUp()).output).toContain("annotations.token: is an encrypted value");
      expect(JSON.stringify(await project.resources())).not.toContain("hunter2");
    }
    foreign.variables.AS_OUTPUT = "1";
    expect((await foreign.failingUp()).output).toContain("annotations.token: is an encrypted value");
  });
});
