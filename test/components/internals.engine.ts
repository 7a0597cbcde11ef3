// What drover leans on in Pulumi that its documents do not promise. A failure here names what a new release has moved.
import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { FAILURE_SUMMARY, locksIn, NO_SUCH_STACK, STACK_LOCKED } from "../../src/clients/pulumi-errors.js";
import { readLocks } from "../../src/clients/storage/index.js";
import { CHECKOUT } from "../../src/lab/shell.js";
import { Project } from "../support/engine.js";
import { describeUnless, missingPrograms } from "../support/needs.js";
import { NEWEST_CLI, NEWEST_PACKAGES } from "../support/newest.js";

const PROGRAM = `
import { writeFileSync } from "node:fs";
import { Command } from "@pulumi/command/local/command.js";
import { Provider } from "@pulumi/kubernetes/provider.js";
import * as pulumi from "@pulumi/pulumi";
import { formerUrns, isProtected } from "${CHECKOUT}/dist/components/options.js";
import { after, succeeded } from "${CHECKOUT}/dist/components/order.js";
import { isRefreshing } from "${CHECKOUT}/dist/components/operation.js";
import { readOwnStack } from "${CHECKOUT}/dist/components/stack-state.js";

const config = new pulumi.Config();
const round = config.require("round");
const seen = { refreshing: isRefreshing(), isSecret: ["round", "word"].map((key) => pulumi.runtime.isConfigSecret("drover:" + key)) };
const note = (more) => writeFileSync("seen.json", JSON.stringify(Object.assign(seen, more)));
const settled = (output) => new Promise((resolve) => output.apply(resolve));
note({ stored: await readOwnStack() });

class Whole extends pulumi.ComponentResource {
  constructor(name, opts) {
    super("test:index:Whole", name, {}, opts);
    this.getData().then((data) => note({ data }));
  }
  async initialize() {
    this.registerOutputs({ round, word: config.requireSecret("word") });
    return "initialized";
  }
}
const outer = new pulumi.ComponentResource("test:index:Outer", "new", {}, { protect: true, aliases: [{ name: "old" }] });
const parent = new Whole("new-whole", { parent: outer, protect: false });
note({ protects: [outer, parent].map((parent) => isProtected({ parent })), former: await formerUrns(parent) });
note({ stash: await settled(new pulumi.Stash("stash", { input: round }).output) });
note({ kubeconfig: await settled(new Provider("k8s", { kubeconfig: "text" }).kubeconfig) });

const first = new Command("first", { create: "sleep 0.3; echo first >> order" }, { parent });
const second = new Command("second", { create: "echo second >> order" }, { parent, dependsOn: after([first]) });
const frail = new Command("frail", { create: "sh ./frail.sh", environment: { ROUND: round } }, { parent });
const beyond = new Command("beyond", { create: "true", environment: { ROUND: round } }, { parent, dependsOn: frail });
note({ succeeded: await Promise.all([second, frail, beyond].map((each) => succeeded([each]))) });
`;

describeUnless(await missingPrograms("pulumi"), "Pulumi's internals", () => {
  let project: Project;
  const read = (name: string) => readFileSync(join(project.folder, name), "utf8");
  const seen = () => JSON.parse(read("seen.json"));
  const named = (resources, name: string) => resources.find(({ urn }) => urn.endsWith(`::${name}`));
  const setRound = (round: string) => project.pulumi("config", "set", "round", round);
  let first: ReturnType<typeof seen>;
  let failure: Awaited<ReturnType<Project["up"]>>;
  let second: ReturnType<typeof seen>;

  beforeAll(async () => {
    project = await Project.create({ program: PROGRAM });
    writeFileSync(
      join(project.folder, "frail.sh"),
      'while [ -e hold ]; do sleep 0.1; done; [ "$ROUND" != two ]\n',
    );
    await project.pulumi("config", "set", "--secret", "word", "hidden");
    await setRound("one");
    await project.up();
    first = seen();
    await setRound("two");
    failure = await project.failingUp("--continue-on-error", "--refresh");
    second = seen();
    return () => project.dispose();
  });

  if (process.env.DROVER_TEST_NEWEST)
    test("are those of the newest tools under test:newest", async () => {
      const { version } = createRequire(`${project.folder}/`)("@pulumi/pulumi/package.json");
      expect([
        process.versions.node,
        (await project.pulumi("version")).stdout,
        `@pulumi/pulumi@${version}`,
      ]).toEqual([expect.stringMatching(/^24\./), `v${NEWEST_CLI}`, NEWEST_PACKAGES[0]]);
    });

  test("a component's `initialize` gives `getData` its value", () => expect(first.data).toBe("initialized"));

  test("the runtime says which config is secret", () => expect(first.isSecret).toEqual([false, true]));

  test("a resource shows what it hands down, and the aliases of its parents", () => {
    expect(first.protects).toEqual([true, false]);
    expect(first.former).toContain("urn:pulumi:dev::drover::test:index:Outer$test:index:Whole::old-whole");
  });

  test("a provider has its inputs as outputs", () => expect(first.kubeconfig).toBe("text"));

  test("a stash keeps its first input", () => expect([first.stash, second.stash]).toEqual(["one", "one"]));

  test("a program can read its own stack's resources, with their secrets", () => {
    expect(first.stored.filter(({ type }) => !type.startsWith("pulumi:"))).toEqual([]);
    expect(named(second.stored, "new-whole")).toMatchObject({
      type: "test:index:Whole",
      outputs: { round: "one", word: "hidden" },
    });
  });

  test("a promise in `dependsOn` is awaited, and stores no edge", async () => {
    expect(read("order")).toBe("first\nsecond\n");
    expect(named(await project.resources(), "second").dependencies ?? []).toEqual([]);
  });

  test("a resource that failed or was skipped has no known outputs", () => {
    expect(first.succeeded).toEqual([true, true, true]);
    expect(second.succeeded).toEqual([true, false, false]);
  });

  test("a failed run has stored a component's outputs, and not the failed command's input", async () => {
    const resources = await project.resources();
    expect(named(resources, "new-whole").outputs.round).toBe("two");
    expect(named(resources, "frail").outputs.environment).toEqual({ ROUND: "one" });
  });

  test("the engine, whose flags say that it refreshes, is the language host's parent", () =>
    expect([first.refreshing, second.refreshing]).toEqual([false, true]));

  test("a failure and a missing stack are told in the words that drover looks for", async () => {
    const errors = [...failure.output.matchAll(/^ *error: (.*)$/gm)].map(([, message]) => message);
    expect(errors).toContainEqual(expect.stringMatching(FAILURE_SUMMARY));
    expect((await project.pulumi("stack", "export", "--stack", "other")).output).toMatch(NO_SUCH_STACK);
  });

  test("a lock is a file in the backend, and a refusal names its holder", async () => {
    await setRound("three");
    writeFileSync(join(project.folder, "hold"), "");
    const running = project.up();
    const locks = () => readLocks(project.variables.PULUMI_BACKEND_URL, "drover", "dev");
    await expect.poll(locks, { timeout: 60_000 }).toHaveLength(1);
    const [[lock], { output }] = [await locks(), await project.failingUp()];
    rmSync(join(project.folder, "hold"));
    await running;
    expect(output).toMatch(STACK_LOCKED);
    expect(locksIn(output)).toMatchObject([{ pid: lock.pid, host: lock.host }]);
  });

  test("a variable stands for `--exclude`, where a double star matches across colons", async () => {
    await setRound("four");
    project.variables.PULUMI_OPTION_EXCLUDE = "**Whole$command:**::beyond";
    expect((await project.preview()).changes).toEqual(["update Command frail", "update Stash stash"]);
  });
});
