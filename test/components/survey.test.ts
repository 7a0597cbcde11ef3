import { afterEach, describe, expect, it, vi } from "vitest";
import { briefingOf } from "../../src/components/briefing.js";
import { isRefreshing } from "../../src/components/operation.js";
import { survey } from "../../src/components/survey.js";
import { SEEK_VANISHED } from "../../src/state/names.js";
import { actions, workOf } from "../plan/planning.js";
import { type File, Stack } from "../state/stack.js";
import { specWith } from "../support/specs.js";

vi.mock("../../src/clients/vault/index.js", () => ({ readCaKeys: async () => ({ user: [], host: [] }) }));
vi.mock("../../src/components/operation.js", async (original) => ({
  ...(await original()),
  isRefreshing: vi.fn(() => false),
}));
afterEach(() => vi.unstubAllEnvs());

const REPLACE = { replace: { "prod-w01": 1 } };
const W01 = "vm-4.1";

/** Surveys a stand-in for vCenter that lacks the `missing` VMs and templates. `asked` are the VMs that were looked for. */
async function surveyOf(stack: Stack, { env, ...cluster }: File = {}, missing: string[] = []) {
  const [spec, asked] = [specWith(cluster, env), [] as string[]];
  const disks = [{ label: "disk0", size: 20, unitNumber: 0 }];
  const site = {
    environment: spec.environment,
    template: async (name) => (missing.includes(name) ? undefined : { id: `id of ${name}`, disks }),
    templateKey: () => "env.template",
    hasMachine: async (id) => asked.push(id) && !missing.includes(id),
    resolve: async () => {},
    tags: async () => [],
    customAttributes: async () => ({}),
  };
  return {
    ...(await survey(spec, stack.previous, site, { addons: [], removals: [], warnings: [] }, {})),
    asked,
  };
}

describe("vCenter is asked for", () => {
  it.each<[string, () => Stack, File, string[]]>([
    ["no VM in a run that deletes none", () => Stack.after(), { nodes: 7, worker: { cpus: 8 } }, []],
    ["the VMs that the run deletes", () => Stack.after(), { nodes: 5, ...REPLACE }, [W01, "vm-6.1"]],
    [
      "a VM that a failed run may have deleted",
      () => Stack.after().up(REPLACE, { failsAt: "prod-w01 vm" }),
      {},
      [W01],
    ],
    ["a half-made VM", () => Stack.after().up(REPLACE, { failsAt: "prod-w01 registration" }), {}, ["vm-4.2"]],
  ])("%s", async (_, stack, file, asked) => {
    expect((await surveyOf(stack(), file)).asked).toEqual(asked);
  });

  it("every VM in drover's own preview, which then has the state forget those that are gone", async () => {
    vi.stubEnv(SEEK_VANISHED, "1");
    const { asked, plan } = await surveyOf(Stack.after(), {}, [W01]);
    expect(asked).toHaveLength(6);
    expect(plan).toMatchObject({ vanished: ["prod-w01"], warnings: [] });
    expect(actions(plan)).toEqual(["replace prod-w01"]);
  });
});

describe("a VM that is gone", () => {
  it("after a failed clone is made again by the old file, with a word on --refresh", async () => {
    const { plan } = await surveyOf(Stack.after().up(REPLACE, { failsAt: "prod-w01 vm" }), {}, [W01]);
    expect(actions(plan)).toEqual(["replace prod-w01"]);
    expect(plan.warnings).toEqual([expect.stringContaining("run again with --refresh")]);
  });

  it("gets a successor under another resource name, so that its delete is never tried", async () => {
    const { plan, machines } = await surveyOf(Stack.after(), REPLACE, [W01]);
    expect(workOf(plan, "prod-w01").retires).toBe(true);
    expect(machines.get("prod-w01")).toMatchObject({ suffix: "~2", needs: { existing: undefined } });
  });

  it("keeps its resource name if the engine's refresh drops it", async () => {
    vi.mocked(isRefreshing).mockReturnValueOnce(true);
    const { plan, machines } = await surveyOf(Stack.after(), REPLACE, [W01]);
    expect([machines.get("prod-w01").suffix, plan.warnings]).toEqual(["", []]);
  });
});

describe("a template", () => {
  it("has its id recorded on the nodes that are cloned from it", async () => {
    const { plan } = await surveyOf(Stack.after(), { nodes: 7 });
    expect(plan.roster.nodes.at(-1).boot.templateId).toBe("id of ubuntu-2404");
  });

  it("that is missing refuses a clone once, and no other run", async () => {
    const missing = ["ubuntu-2404"];
    await expect(surveyOf(Stack.after(), { nodes: 8 }, missing)).rejects.toMatchObject({
      problems: [{ key: "env.template" }],
    });
    expect(briefingOf(await surveyOf(Stack.after(), {}, missing), String).uncloneable).toHaveLength(6);
  });
});

describe("the briefing", () => {
  it("lets the first master initialise only a cluster that has no identity, or is restored", async () => {
    const [fresh, living] = [await surveyOf(new Stack()), await surveyOf(Stack.after())];
    const briefings = [
      briefingOf(fresh, String),
      briefingOf(living, String),
      briefingOf(living, String, "backup"),
    ];
    expect(briefings.map(({ firstMaster }) => firstMaster)).toEqual(["prod-m01", undefined, "prod-m01"]);
  });

  it("lets no master wait for a flannel that only this run mends", async () => {
    const survey = await surveyOf(Stack.after());
    const whole = Array.from({ length: 5 }, (_, urn) => ({ urn, object: { metadata: { name: "flannel" } } }));
    const rolesWith = (previous = {}, plan = {}) =>
      briefingOf(
        {
          ...survey,
          previous: { ...survey.previous, objects: whole, ...previous },
          plan: { ...survey.plan, ...plan },
        },
        String,
      ).beforeNetworkEdit;
    expect(rolesWith()).toEqual([]);
    expect(rolesWith({ objects: whole.slice(1) })).toEqual(["master"]);
    expect(rolesWith({}, { goneObjects: [{ urn: 2 }] })).toEqual(["master"]);
    expect(rolesWith({ applied: specWith({ flannel: { image: "bad.test/flannel:1" } }) })).toEqual([
      "master",
    ]);
  });

  it("names the nodes that leave, and still lists a master among them as a way in", async () => {
    const file = { remove: "prod-m03", masters: 2, nodes: 5, ...REPLACE };
    const { contact } = briefingOf(await surveyOf(Stack.after(), file), String);
    expect(contact.leaving).toEqual(["prod-w01", "prod-m03"]);
    expect(contact.masters.map(({ name }) => name)).toEqual(["prod-m01", "prod-m02", "prod-m03"]);
  });
});
