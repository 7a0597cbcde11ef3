import fc from "fast-check";
import { expect, test } from "vitest";
import { planCluster } from "../../../src/plan/index.js";
import { pod, RULE, World } from "./world.js";

const SEEDED = { seed: 20, numRuns: 80 };
const GIB = 2 ** 30 * 1000;
const QUICK = { idle: "1m", cooldown: { up: "30s", down: "1m" } };

const bounds = fc
  .tuple(fc.nat(3), fc.nat(3), fc.nat(4))
  .map(([min, more, most]) => ({ min, count: min + more, max: min + more + most }));
const chance = fc.infiniteStream(fc.nat(99)).map((stream) => () => stream.next().value);
const failure = fc.constantFrom(undefined, undefined, "early" as const, "late" as const);
const load = fc
  .array(fc.record({ cpu: fc.integer({ min: 1, max: 45 }), memory: fc.nat(6), kind: fc.nat(7) }), {
    maxLength: 20,
    size: "max",
  })
  .map((pods) =>
    pods.map(({ cpu, memory, kind }, place) =>
      pod(`p${place} ${cpu} ${memory} ${kind}`, 0, {
        requests: { cpu: cpu * 100, memory: memory * GIB, pods: 1000 },
        ...(kind < 2 && { tolerations: [{ key: "big", operator: "Exists" }] }),
        ...(kind === 0 && { nodeSelector: { "drover/group": "big" } }),
        ...(kind === 2 && { hostPorts: ["80/TCP"] }),
      }),
    ),
  );

function twoGroups(worker: object, big: object, pick: () => number, autoscale: object = QUICK) {
  return new World(
    {
      worker: { ...worker, autoscale },
      big: { ...big, autoscale: QUICK, networkOffset: 100, cpus: 8, taints: ["big:NoSchedule"] },
    },
    pick,
  );
}

test("whatever the load, the rules and the failures, counts stay within bounds and cooldowns are kept", () => {
  const step = fc.record({
    load,
    failure,
    count: fc.option(fc.nat(30), { nil: undefined }),
    drop: fc.subarray(["prod-w01", "prod-w02", "prod-m01"]),
  });
  fc.assert(
    fc.property(
      bounds,
      bounds,
      chance,
      fc.boolean(),
      fc.array(step, { minLength: 10, maxLength: 20 }),
      (worker, big, pick, pods, steps) => {
        const world = twoGroups(worker, big, pick, {
          ...QUICK,
          ...RULE,
          pods,
          cooldown: { up: "1m", down: "2m" },
        });
        let last = -Infinity;
        for (const { load, failure, count, drop } of steps) {
          Object.assign(world, { pods: load, answers: { worker: { counts: [count], drop } } });
          for (const decision of world.round(failure)) {
            if (decision.action !== "scale") continue;
            const { min, max } = decision.group === "big" ? big : worker;
            expect(decision.to).toBeGreaterThanOrEqual(min);
            expect(decision.to).toBeLessThanOrEqual(max);
            expect(decision.drop).not.toContain("prod-m01");
            if (decision.group === "big" || failure === "early") continue;
            expect(world.now - last).toBeGreaterThanOrEqual(decision.to > decision.from ? 60 : 120);
            if (count === undefined) expect(decision.to).toBeGreaterThan(decision.from);
            last = world.now;
          }
          expect(world.size()).toBeGreaterThanOrEqual(worker.min);
          expect(world.size()).toBeLessThanOrEqual(worker.max);
        }
      },
    ),
    SEEDED,
  );
});

test("under a steady load a group that has shrunk never grows again, no pod loses its place for good, and all comes to rest", () => {
  const seen = { up: 0, down: 0 };
  fc.assert(
    fc.property(bounds, bounds, chance, load, (worker, big, pick, pods) => {
      const world = Object.assign(twoGroups(worker, big, pick), { pods });
      const shrunk = new Set<string>();
      for (let round = 0; round < 60; round++) {
        const waiting = world.schedule().pending;
        for (const decision of world.round()) {
          if (decision.action !== "scale") throw new Error(`${decision.action} was not expected`);
          seen[decision.to > decision.from ? "up" : "down"]++;
          if (decision.to > decision.from) expect(shrunk).not.toContain(decision.group);
          else shrunk.add(decision.group);
        }
        expect(waiting).toEqual(expect.arrayContaining(world.schedule().pending));
      }
      expect(world.minutes(3)).toEqual([]);
      const housable = world
        .schedule()
        .pending.filter(
          ({ requests, nodeSelector }) => (requests.cpu ?? 0) <= 4000 && !nodeSelector["drover/group"],
        );
      if (housable.length > 0) expect(world.size()).toBe(worker.max);
    }),
    SEEDED,
  );
  expect(Math.min(seen.up, seen.down)).toBeGreaterThan(20);
});

test("the last request comes true, whatever failed before it, and an `up` from git leaves it alone", () => {
  const request = fc.record({ count: fc.nat(12), failures: fc.array(failure, { maxLength: 4 }) });
  fc.assert(
    fc.property(
      bounds,
      fc.boolean(),
      fc.array(request, { minLength: 1, maxLength: 6 }),
      (worker, pods, requests) => {
        const world = new World({ worker: { ...worker, autoscale: { ...QUICK, ...RULE, pods } } });
        for (const { count, failures } of requests) {
          world.answers = { worker: { counts: [count], drop: [] } };
          for (const each of failures) world.round(each);
        }
        world.minutes(12);
        expect(world.size()).toBe(Math.min(Math.max(requests.at(-1)?.count ?? 0, worker.min), worker.max));
        expect(planCluster(world.spec, world.roster)).toMatchObject({ changes: [], roster: world.roster });
      },
    ),
    SEEDED,
  );
});
