import { deepStrictEqual } from "node:assert";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { parseRoster } from "../../src/config/index.js";
import { InputError } from "../../src/model/errors.js";
import type { Plan } from "../../src/model/plan.js";
import type { Roster } from "../../src/model/roster.js";
import { type Keys, layout, plan, pools } from "./planning.js";

const SEEDED = { seed: 20_260_101, numRuns: 80 };
const weights = fc.array(fc.nat(7), { minLength: 1, maxLength: 6 }).filter((each) => each.some(Boolean));
const upTo = (min: number, max: number) => fc.integer({ min, max });

/** The textbook form, with a running credit for each pool. */
function smoothWeightedRoundRobin(each: number[], picks: number) {
  const total = each.reduce((sum, weight) => sum + weight);
  let credits = each.map(() => 0);
  return Array.from({ length: picks }, () => {
    credits = credits.map((credit, place) => credit + each[place]);
    const winner = credits.indexOf(Math.max(...credits));
    credits[winner] -= total;
    return "ABCDEF"[winner];
  }).join("");
}

describe("growth with fixed weights", () => {
  it("is smooth weighted round-robin, in one step or many", () => {
    fc.assert(
      fc.property(weights, fc.array(upTo(1, 12), { minLength: 1, maxLength: 6 }), (each, steps) => {
        let workers = 0;
        let roster: Roster | undefined;
        for (const step of steps) {
          workers += step;
          const result = plan(roster, { nodes: 3 + workers }, pools(...each));
          expect(layout(result, "worker")).toBe(smoothWeightedRoundRobin(each, workers));
          roster = result.roster;
        }
        expect(roster).toEqual(plan(undefined, { nodes: 3 + workers }, pools(...each)).roster);
      }),
      SEEDED,
    );
  });

  it("gives no pool a second master while another has none", () => {
    fc.assert(
      fc.property(weights, upTo(1, 9), upTo(1, 9), upTo(1, 3), (each, first, second, zones) => {
        const site = pools(...each.map((weight, place) => ({ weight, zone: `z${place % zones}` })));
        const before = plan(undefined, { masters: first, nodes: 9 }, site).roster;
        const places = [...layout(plan(before, { masters: second, nodes: 9 }, site), "master")];
        const counts = site.pools
          .filter((_, place) => each[place] > 0)
          .map(({ name }) => places.filter((pool) => pool === name).length);
        expect(Math.max(...counts) - Math.min(...counts)).toBeLessThanOrEqual(1);
      }),
      SEEDED,
    );
  });
});

const someNode = fc.oneof(
  fc.tuple(fc.constantFrom("m", "w", "big"), upTo(1, 6)).map(([kind, index]) => `prod-${kind}0${index}`),
  upTo(21, 66).map((last) => `10.20.0.${last}`),
);
const group = (offsets: number[]) =>
  fc.record(
    {
      count: fc.nat(7),
      networkOffset: fc.constantFrom(...offsets),
      name: fc.constantFrom("{cluster}-{group}{index}", "{group}-{index}"),
      pools: fc.subarray(["A", "B"]),
      memory: fc.constantFrom("4Gi", "8Gi"),
    },
    { requiredKeys: ["count", "networkOffset"] },
  );
const pool = fc.record({ weight: fc.constantFrom(0, 1, 1, 2, 5), lost: fc.nat(9).map((roll) => roll === 5) });

/** Each step is a whole new config, so that any edit can follow any other. */
const step = fc.record({
  cluster: fc.record({
    masters: fc.constantFrom(3, 3, 4, 5),
    master: fc.constantFrom({}, { addresses: "10.20.0.21-10.20.0.39" }, { networkOffset: 22 }),
    groups: fc.record({ worker: group([40, 42, 60]), big: group([50, 52, 70]) }, { requiredKeys: [] }),
    placement: fc.constantFrom("weighted", "roundRobin"),
    remove: fc.array(someNode, { maxLength: 3 }),
    release: fc.array(someNode, { maxLength: 1 }),
    replace: fc.dictionary(fc.constantFrom("prod-m01", "prod-w01", "prod-w09"), upTo(1, 3)),
    roll: fc.dictionary(fc.constantFrom("master", "worker", "big"), upTo(1, 3)),
    renew: fc.option(upTo(1, 3)),
  }),
  env: fc
    .tuple(fc.array(pool, { minLength: 3, maxLength: 4 }), fc.constantFrom("old", "new"))
    .map(([each, template]) => ({ ...pools(...each), template })),
});

/** Calls `check` on every accepted step of random histories. */
function forEveryStep(check: (before: Roster | undefined, after: Plan, cluster: Keys, env: Keys) => void) {
  let changesToLivingClusters = 0;
  fc.assert(
    fc.property(fc.array(step, { minLength: 4, maxLength: 8 }), (steps) => {
      let roster: Roster | undefined;
      for (const { cluster, env } of steps) {
        let result: Plan;
        try {
          result = plan(roster, cluster, env);
        } catch (error) {
          if (error instanceof InputError) continue;
          throw error;
        }
        check(roster, result, cluster, env);
        if (roster && result.changes.length > 0) changesToLivingClusters++;
        roster = result.roster;
      }
    }),
    SEEDED,
  );
  expect(changesToLivingClusters).toBeGreaterThan(SEEDED.numRuns);
}

describe("any sequence of edits", () => {
  it("leaves a living node its name, address and pool, and reuses nothing in the run that frees it", () => {
    forEveryStep((before, { roster, changes, leaving }, cluster) => {
      const old = before?.nodes ?? [];
      const held = [...old, ...(before?.cluster.abandoned ?? [])].flatMap(({ name, address }) => [
        name,
        address,
      ]);
      for (const { name, fqdn, address, pool, serial } of roster.nodes) {
        const same = old.find((node) => node.serial === serial);
        if (same) expect(same).toMatchObject({ name, fqdn, address, pool });
        else expect(held.filter((alias) => alias === name || alias === address)).toEqual([]);
        expect(changes.some(({ node, action }) => node === name && action === "create")).toBe(!same);
        expect((cluster.remove as string[]).filter((entry) => entry === name || entry === address)).toEqual(
          [],
        );
      }
      const gone = old.filter(({ serial }) => !roster.nodes.some((node) => node.serial === serial));
      expect(leaving).toEqual(gone);
      expect(changes.filter(({ action }) => action === "delete").map(({ node }) => node)).toEqual(
        gone.map(({ name }) => name),
      );
    });
  });

  it("meets every count, with distinct names and addresses, and a master that stays", () => {
    forEveryStep((before, { roster }, cluster) => {
      const { nodes } = roster;
      const wanted = { master: { count: cluster.masters }, ...(cluster.groups as Record<string, Keys>) };
      for (const [name, { count }] of Object.entries(wanted)) {
        expect(nodes.filter(({ group }) => group === name)).toHaveLength(count as number);
      }
      const all = [...nodes, ...roster.cluster.abandoned];
      expect(new Set(all.flatMap(({ name, address, serial }) => [name, address, serial])).size).toBe(
        all.length * 3,
      );
      expect(
        nodes.some(
          ({ role, serial }) => role === "master" && serial < (before?.cluster.nextSerial ?? Infinity),
        ),
      ).toBe(true);
    });
  });

  it("settles: the roster survives JSON, and planning from it changes nothing", () => {
    forEveryStep((before, result, cluster, env) => {
      const stored = parseRoster(JSON.parse(JSON.stringify(result.roster)));
      deepStrictEqual(stored, result.roster);
      const again = plan(stored, cluster, env);
      deepStrictEqual(again.roster, stored);
      expect(again).toMatchObject({ changes: [], leaving: [], behind: result.behind });
      deepStrictEqual(plan(before, cluster, env), result);
    });
  });
});
