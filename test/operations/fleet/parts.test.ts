import { symlinkSync } from "node:fs";
import { hostname } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { execa } from "execa";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { openStore } from "../../../src/clients/storage/index.js";
import type { Problem } from "../../../src/model/errors.js";
import { mergedConfig } from "../../../src/operations/fleet/configure.js";
import { type FleetMember, loadFleet, select, withDependencies } from "../../../src/operations/fleet/file.js";
import { fingerprintOf, reasonToRun } from "../../../src/operations/fleet/fingerprint.js";
import { fleetStatus, fleetUp } from "../../../src/operations/fleet/index.js";
import { Ledger } from "../../../src/operations/fleet/ledger.js";
import { inOrder, reversed } from "../../../src/operations/fleet/order.js";
import { referencesIn, resolveInputs } from "../../../src/operations/fleet/references.js";
import { backoffSeconds, Runner } from "../../../src/operations/fleet/runner.js";
import type { Source } from "../../../src/operations/source.js";
import { problemsOf } from "../../support/problems.js";
import { scratchWith, writeFiles } from "./support.js";

function fleetFile(fleet: unknown, more = {}) {
  return join(
    scratchWith({ "fleet.yaml": fleet, "app/Pulumi.yaml": { name: "app" }, ...more }),
    "fleet.yaml",
  );
}

describe("the fleet file", () => {
  test("a stack is named after its entry, and depends on those whose outputs it takes", () => {
    const config = { deep: [{ fromStack: "b", output: "url" }] };
    const fleet = loadFleet(
      fleetFile({
        stacks: {
          a: { dir: "app" },
          b: { dir: "app", stack: "two", dependsOn: "a" },
          c: { dir: "app", config },
          d: { dir: "app" },
        },
      }),
    );
    expect(fleet.members.map(({ id, dependsOn }) => [id, dependsOn])).toEqual([
      ["app/a", []],
      ["app/two", ["a"]],
      ["app/c", ["b"]],
      ["app/d", []],
    ]);
    expect(withDependencies(fleet, select(fleet, ["c"])).map(({ name }) => name)).toEqual(["a", "b", "c"]);
    expect(() => select(fleet, ["e"])).toThrow("lists no stack e");
  });

  test.each([
    [
      "a: {dir: app, dependsOn: [b]}\n  b: {dir: app, dependsOn: [c]}\n  c: {dir: app, dependsOn: [b]}",
      3,
      "b -> c -> b",
    ],
    ["a: {dir: app, config: {x: {fromStack: a, output: y}}}", 2, "a -> a"],
    ["base: {dir: app}\n  web: {dir: app, dependsOn: [bsae]}", 3, "web -> bsae"],
    ["a: {dir: app}\n  b: {dir: app, stack: a}", 3, "same stack as a"],
    ["a:\n    dir: app/below", 3, "has no Pulumi.yaml"],
    ["a:\n    dir: app\n    dependOn: []", 4, "not a known key"],
    ["a: {stack: x}", 2, "is missing"],
    ["../a: {dir: app}", 2, "not a valid name"],
    ["a: {dir: app, sources: [lib]}", 2, "does not exist"],
    ["a:\n    dir: app\n    config:\n      x: {fromStack: a}", 5, "not a valid reference"],
    ["a: {dir: app, config: {x: {from_env: HOME}}}", 2, "not a valid reference"],
    ["a: {dir: app, config: [x]}", 2, "not a map"],
  ])("refuses %j with its line", (body, line, message) => {
    const file = fleetFile(`stacks:\n  ${body}\n`);
    expect(problemsOf(() => loadFleet(file))).toMatchObject([
      { file, line, message: expect.stringContaining(message) },
    ]);
  });
});

describe("references", () => {
  const outputs = new Map([["db", { values: { port: 5432, login: { user: "u" } }, secrets: ["login"] }]]);

  test("a secret output stays secret, and so by default do variables and files", () => {
    const base = scratchWith({ token: "one line\n", pem: "a\nb\n" });
    const config = {
      port: { fromStack: "db", output: "port" },
      login: { fromStack: "db", output: "login", secret: false },
      list: [{ fromEnv: "A" }, { fromEnv: "A", secret: false }, { fromFile: "token" }, { fromFile: "pem" }],
    };
    expect(resolveInputs(config, "config", { base, env: { A: "a" }, outputs })).toEqual({
      config: { port: 5432, login: { secure: 0 }, list: [{ secure: 1 }, "a", { secure: 2 }, { secure: 3 }] },
      secrets: ['{"user":"u"}', "a", "one line", "a\nb\n"],
    });
  });

  test("only an encrypted value is taken for one, and the overlay never merges into it", () => {
    const own = {
      mail: { secure: 0 },
      login: { user: "u" },
      token: { secure: "v1:own" },
      kept: { secure: "v1:k" },
    };
    const base = scratchWith({ "Pulumi.a.yaml": JSON.stringify({ config: own }) });
    const overlay = {
      smtp: { secure: true, port: 465 },
      tls: { secure: 0 },
      login: { fromEnv: "A" },
      token: { kind: "none" },
    };
    const problems: Problem[] = [];
    expect(referencesIn({ ...overlay, pasted: { secure: "v1:x" } }, "config", problems)).toHaveLength(1);
    expect(problems).toMatchObject([{ key: "config.pasted" }]);
    const { config } = resolveInputs(overlay, "config", { base, env: { A: "a" }, outputs });
    const source = { project: "p", file: join(base, "Pulumi.a.yaml") } as Source;
    expect(mergedConfig(source, config, [{ secure: "v1:new" }])).toEqual({
      "p:mail": { secure: 0 },
      "p:smtp": { secure: true, port: 465 },
      "p:tls": { secure: 0 },
      "p:login": { secure: "v1:new" },
      "p:token": { kind: "none" },
      "p:kept": { secure: "v1:k" },
    });
  });

  test("all that is missing is named at once", () => {
    const config = {
      a: { fromStack: "db", output: "host" },
      b: { fromEnv: "EMPTY" },
      c: { fromFile: "none" },
    };
    const problems = problemsOf(() =>
      resolveInputs(config, "config", { base: scratchWith({}), env: { EMPTY: "" }, outputs }),
    );
    expect(problems).toMatchObject([
      { key: "config.a", message: "the stack db has no output host", remedy: "Its outputs are port, login." },
      { key: "config.b", message: expect.stringContaining("EMPTY") },
      { key: "config.c", message: expect.stringContaining("can't read none") },
    ]);
  });
});

test("each stack runs once, after its dependencies, and a failure holds back only its dependents", async () => {
  const stack = fc.record({
    edges: fc.array(fc.nat(), { maxLength: 3 }),
    fails: fc.boolean(),
    ticks: fc.nat(5),
  });
  await fc.assert(
    fc.asyncProperty(fc.array(stack, { maxLength: 12 }), fc.boolean(), async (stacks, backwards) => {
      const forwards = new Map(
        stacks.map(({ edges }, place) => [`${place}`, place ? edges.map((edge) => `${edge % place}`) : []]),
      );
      const graph = backwards ? reversed(forwards) : forwards;
      const doomed = (name: string): boolean =>
        (graph.get(name) ?? []).some((other) => stacks[+other]?.fails || doomed(other));
      const ended: string[] = [];
      await inOrder(graph, async (name, unmet) => {
        const before = backwards
          ? [...forwards].filter(([, needs]) => needs.includes(name)).map(([other]) => other)
          : forwards.get(name);
        expect(ended).toEqual(expect.arrayContaining(before ?? []));
        expect(unmet.length > 0).toBe(doomed(name));
        for (let tick = stacks[+name]?.ticks ?? 0; tick > 0; tick--) await Promise.resolve();
        ended.push(name);
        return unmet.length === 0 && !stacks[+name]?.fails;
      });
      expect(ended.sort()).toEqual([...graph.keys()].sort());
    }),
    { seed: 7, numRuns: 300 },
  );
});

test("the wait between retries doubles up to five minutes", () => {
  expect([1, 2, 3, 6, 2000].map((failures) => backoffSeconds(10, failures))).toEqual([10, 20, 40, 300, 300]);
});

test.each([false, true])(
  "only program, config and inputs make a stack run again (in git: %s)",
  async (git) => {
    const file = fleetFile(
      { stacks: { a: { dir: "app", sources: ["lib"] } } },
      { "lib/x.js": "1", "app/Pulumi.a.yaml": "{}", ".gitignore": "*.log" },
    );
    const folder = join(file, "..");
    if (git) await execa("git", ["init", "-q"], { cwd: folder });
    const now = (secret: string) =>
      fingerprintOf(loadFleet(file).members[0] as FleetMember, file, join(folder, "app/Pulumi.a.yaml"), {
        config: {},
        secrets: [secret],
      });
    let applied = await now("s");
    const after = async (files: Record<string, string>, secret = "s") => {
      const before = applied;
      writeFiles(folder, files);
      applied = await now(secret);
      return reasonToRun(before, applied);
    };
    const noise = {
      "app/Pulumi.a.yaml": "encryptionsalt: x",
      "app/Pulumi.b.yaml": "config: {a: 1}",
      "app/node_modules/x": "",
      ...(git && { "app/run.log": "" }),
    };
    expect(await after(noise)).toBeUndefined();
    expect(await after({ "app/src/index.js": "" })).toBe("its program changed");
    expect(await after({ "lib/x.js": "2" })).toBe("its program changed");
    expect(await after({ "app/Pulumi.a.yaml": "config: {a: 1}" })).toBe("its config changed");
    expect(await after({}, "t")).toBe("its inputs changed");
    // A shared folder that is linked in, with a link back; and a repository within, as a submodule is.
    writeFiles(folder, { "shared/site.yaml": "1", "app/vendor/a.js": "1" });
    symlinkSync("../shared", join(folder, "app/environments"));
    symlinkSync("../app", join(folder, "shared/back"));
    await execa("git", ["init", "-q"], { cwd: join(folder, "app/vendor") });
    await after({});
    expect(await after({ "shared/site.yaml": "2" })).toBe("its program changed");
    expect(await after({ "app/vendor/a.js": "2" })).toBe("its program changed");
  },
);

describe("records and claims", () => {
  const RECORD = {
    name: "a",
    project: "app",
    stack: "a",
    dependsOn: [],
    status: "running",
    generation: 1,
    message: "",
  };
  const withRecords = (objects: Record<string, unknown>) => {
    const files = Object.entries(objects).map(([key, value]) => [
      `.pulumi/drover/fleets/fleet/${key}.json`,
      JSON.stringify(value),
    ]);
    return {
      file: fleetFile({ stacks: { a: { dir: "app" }, b: { dir: "app", dependsOn: "a" } } }),
      backend: `file://${scratchWith(Object.fromEntries(files))}`,
    };
  };

  test("of runners that collide, never two work on one stack, and none on more than its limit", async () => {
    const target = withRecords({});
    const busy = new Set<string>();
    let turns = 0;
    const run = () =>
      Runner.during(target, { parallel: 2 }, async (runner) => {
        let own = 0;
        const turn = (id: string) =>
          runner.claimed({ name: id, id }, async () => {
            expect(busy).not.toContain(id);
            expect(++own).toBeLessThanOrEqual(2);
            busy.add(id);
            await sleep(20);
            busy.delete(id);
            own--;
            turns++;
          });
        await Promise.all(["p/a", "p/b", "p/c", "p/d"].map(turn));
      });
    await Promise.all([run(), run(), run()]);
    expect(turns).toBe(12);
    expect(await (await openStore(target.backend)).list(".pulumi/drover/")).toEqual([]);
  });

  test.each([
    ["a living runner elsewhere", { host: "elsewhere", pid: 1, at: Date.now() + 60_000 }, "running"],
    ["a runner that stopped renewing", { host: "elsewhere", pid: 1, at: Date.now() - 600_000 }, "failed"],
    ["a dead process here", { host: hostname(), pid: 2 ** 30, at: Date.now() + 60_000 }, "failed"],
  ])("the claim of %s", async (_, claim, status) => {
    const target = withRecords({ "stacks/app/a": RECORD, "claims/app/a/x": claim });
    expect(await fleetStatus(target)).toMatchObject([
      { status },
      { status: "waiting", message: "for the dependency a" },
    ]);
    const ledger = new Ledger(await openStore(target.backend), ".pulumi/drover/fleets/fleet");
    expect(await ledger.whileClaimed("app/a", async () => "done")).toEqual(
      status === "running" ? { holder: claim } : { result: "done" },
    );
  });

  test("another fleet of the same name is not pruned", async () => {
    await expect(fleetUp(withRecords({ "stacks/other/x": RECORD }), { prune: true })).rejects.toThrow(
      /shares no stack.*other\/x/,
    );
  });

  test("a damaged record is named, and Pulumi Cloud is refused", async () => {
    const target = withRecords({ "stacks/app/a": { status: "odd" } });
    await expect(fleetStatus(target)).rejects.toThrow("stacks/app/a.json");
    await expect(fleetStatus({ ...target, backend: "https://127.0.0.1:1" })).rejects.toThrow(
      "has no place for them",
    );
  });
});
