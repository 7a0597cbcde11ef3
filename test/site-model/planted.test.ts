/** Faults that drover has had, planted again by wrapping the plan and the state. The model must catch each. */
import { describe, expect, it } from "vitest";
import type { Change } from "../../src/model/plan.js";
import { failAt } from "./faults.js";
import { edited, FILES } from "./files.js";
import { Operator } from "./operator.js";
import { playStory } from "./story.js";
import { DROVER, type Drover } from "./survey.js";

const FILE = FILES["three masters"];

/** Rejects with the error of the first story that fails. */
async function firstFailure(drover: Drover) {
  for (let seed = 0; seed < 1000; seed++) await playStory(seed, drover);
}

describe("a renewal that is planned as an update, and drains the masters", () => {
  const asUpdate = (change: Change): Change =>
    change.reason === "renew is requested" ? { ...change, action: "update" } : change;
  const faulty: Drover = {
    ...DROVER,
    planRun(...given) {
      const plan = DROVER.planRun(...given);
      return { ...plan, changes: plan.changes.map(asUpdate) };
    },
  };
  const renew = async (drover: Drover) =>
    (await Operator.of(FILE, undefined, drover)).up(edited(FILE, { "cluster.renew": 1 }));

  it("is caught, and today's plan is not", async () => {
    await expect(renew(faulty)).rejects.toThrow("prod-m01 had a drain, and the plan said update");
    expect((await renew(DROVER)).failure).toBeUndefined();
  });

  it("is found by a story, which says its seed and its steps", async () => {
    await expect(firstFailure(faulty)).rejects.toThrow(
      /^Story \d+: prod-m0\d had a \w+, and the plan said update.*\n {2}plan: update prod-m0\d: renew is requested/s,
    );
  });
});

describe("a replacement that is stored as if it were done, so that the old file can't cancel it", () => {
  const faulty: Drover = {
    readPrevious: DROVER.readPrevious,
    planRun(spec, history, facts) {
      const { nodes } = history as ReturnType<Drover["readPrevious"]>;
      const waiting = [...nodes.values()].filter(({ awaitsReplacement }) => awaitsReplacement);
      const meant = waiting.map(({ record }) => [record.name, `generation ${record.generation + 1}`]);
      const replace = { ...Object.fromEntries(meant), ...spec.requests.replace };
      return DROVER.planRun({ ...spec, requests: { ...spec.requests, replace } }, history, facts);
    },
  };
  const blockAndTakeBack = async (drover: Drover) => {
    const operator = await Operator.of(FILE, undefined, drover);
    await operator.up(edited(FILE, { "cluster.replace.prod-w02": 1 }), {
      fail: failAt("prod-w02", "movePodsOff"),
    });
    await operator.up(FILE, { withdraws: true });
    return operator.site.vms.get("prod-w02")?.id;
  };

  it("is caught, and today's state is not", async () => {
    await expect(blockAndTakeBack(faulty)).rejects.toThrow("prod-w02 had a delete under the old file");
    expect(await blockAndTakeBack(DROVER)).toBe("prod-w02@1");
  });

  it("is found by a story", async () => {
    await expect(firstFailure(faulty)).rejects.toThrow(/had a delete under the old file/);
  });
});
