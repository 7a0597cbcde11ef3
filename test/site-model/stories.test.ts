import { describe, expect, it } from "vitest";
import * as life from "../../src/registration/life.js";
import { MOMENTS } from "./faults.js";
import { MISHAPS } from "./mishaps.js";
import { type Events, playStory } from "./story.js";

/** `STORY_SEED=17` plays only that story, and `STORY_SEED=5000-6000` another thousand. */
const [FIRST = 0, END = FIRST + 1] = (process.env.STORY_SEED ?? "0-1000").split("-").map(Number);
const SEEDS = Array.from({ length: END - FIRST }, (_, place) => FIRST + place);
const BATCH = 50;

const played = new Map<number, Events>();

async function play(seeds: number[]) {
  for (const seed of seeds) if (!played.has(seed)) played.set(seed, await playStory(seed));
  return seeds.flatMap((seed) => played.get(seed) ?? []);
}

describe("stories of edits, failures and the old file", () => {
  it.each(SEEDS.filter((_, place) => place % BATCH === 0))(
    "converge and disturb no node unannounced, from seed %i",
    async (first) => {
      const seeds = SEEDS.filter((seed) => seed >= first && seed < first + BATCH);
      expect((await play(seeds)).length).toBeGreaterThanOrEqual(seeds.length);
    },
  );

  // Run alone, this plays all the stories itself.
  it.skipIf(process.env.STORY_SEED)(
    "fail at every phase, and go on in every way",
    { timeout: 300_000 },
    async () => {
      const phasesOf = (step: string, list: { run: string }[]) => list.map(({ run }) => `${step} ${run}`);
      const rare = [
        "prepareSystem",
        "countMasters",
        "checkParts",
        "makeNode",
        "applyLogins",
        "installUpdates",
        "applyFirewall",
        "applyServing",
        "applyBackups",
        ...life.DRAIN.map(({ run }) => run),
      ];
      const expected = [
        ...phasesOf("prepare", life.PREPARE),
        ...phasesOf("drain", [
          ...life.CHECK_ADDRESS,
          ...life.BEFORE_VM.filter(({ run }) => run !== "remakeNode"),
        ]),
        ...phasesOf(
          "trust",
          life.SET_UP.filter(({ run }) => run !== "logInIfUp"),
        ),
        // Few runs have these phases in a registration, a login in a trust, a deleted Node to drain, or a stored delete, so cases.test.ts or upkeep.test.ts fails each of them.
        ...phasesOf(
          "registration",
          life.REGISTRATION.filter(({ run }) => !rare.includes(run)),
        ),
        ...phasesOf("members", life.LEAVE),
        ...["clone", "resize", "reconfigure", "destroy"].map((name) => `vm ${name}`),
        ...MOMENTS.map((moment) => `${moment} a phase`),
        ...Object.keys(MISHAPS),
        ...["a first run", "a retry", "the old file", "an edit of the old file", "a revert", "a restore"],
        ...["a second failure", "a second run", "keeping what can't go back"],
      ];
      const events = new Set(await play(SEEDS));
      expect(expected.filter((event) => !events.has(event))).toEqual([]);
    },
  );
});
