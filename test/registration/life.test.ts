import { describe, expect, it } from "vitest";
import { idleWork, type NodeWork } from "../../src/model/work.js";
import { REGISTRATION, SET_UP, setUpLeftovers } from "../../src/registration/life.js";
import { onlyIf, phases, runPhases, type Situation, situationOf } from "../../src/registration/phases.js";

const situation = (work: Partial<NodeWork>, seen: Partial<Situation> = {}): Situation => ({
  ...situationOf({ ...idleWork("node"), ...work }, "worker"),
  ...seen,
});

/** The phases that run. `effects` are what some of them find or do. */
async function run(
  list,
  now: Situation,
  effects: Record<string, Partial<Situation>> = {},
): Promise<string[]> {
  const done: string[] = [];
  const action = (name: string) => async () => done.push(name) && Object.assign(now, effects[name]);
  await runPhases(list, now, new Proxy({}, { get: (_, name: string) => action(name) }));
  return done;
}

describe("a list of phases", () => {
  it("asks each condition when its turn has come", async () => {
    const guarded = phases({ run: "b" }, { run: "c", when: ({ isDead }) => isDead });
    const list = [...phases({ run: "a" }), ...onlyIf(({ loggedIn }) => loggedIn, guarded)];
    expect(await run(list, situation({}))).toEqual(["a"]);
    expect(await run(list, situation({}), { a: { loggedIn: true } })).toEqual(["a", "b"]);
  });

  it("hands a failure to its handler, throws it on, and runs nothing after it", async () => {
    const [error, seen] = [new Error("broken"), []];
    const actions = {
      a: () => Promise.reject(error),
      b: async () => seen.push("b"),
      undo: async (cause) => seen.push(cause),
    };
    await expect(
      runPhases(phases({ run: "a", onFailure: "undo" }, { run: "b" }), situation({}), actions),
    ).rejects.toBe(error);
    expect(seen).toEqual([error]);
  });
});

describe("setting a VM up", () => {
  const up = { awaitBoot: { loggedIn: true } };
  const none = { hasKubernetes: false };

  it.each<[string, Situation, string]>([
    [
      "at first contact",
      situation({}, { isFirstContact: true }),
      "supplySite signHostKey finishFirstBoot prepareSystem installPrograms",
    ],
    [
      "at first contact with no Kubernetes",
      situation({}, { isFirstContact: true, ...none }),
      "supplySite signHostKey finishFirstBoot growDisk",
    ],
    ["for a renewal", situation({ parts: ["trust", "time", "disk"] }), "signHostKey"],
    ["for edits with no Kubernetes", situation({ parts: ["time", "disk"] }, none), "supplySite growDisk"],
  ])("%s", async (_, now, expected) => {
    expect((await run(SET_UP, now, up)).join(" ")).toBe(`awaitBoot ${expected}`);
    expect(setUpLeftovers(now)).toEqual({});
  });

  it("puts its own parts off if the node may be down, and is", async () => {
    const now = situation({ parts: ["trust", "time"], mayBeDown: true });
    expect(await run(SET_UP, now)).toEqual(["logInIfUp"]);
    expect(setUpLeftovers(now)).toEqual({ putOff: ["trust"] });
    expect(setUpLeftovers({ ...now, ...none })).toEqual({ putOff: ["trust", "time"] });
  });
});

describe("a registration", () => {
  const member = { awaitBoot: { loggedIn: true }, checkMembership: { hasJoined: true } };
  const among = (done: string[], names: string) =>
    done.filter((name) => names.split(" ").includes(name)).join(" ");

  it("applies the runtime, then the version, then the settings, and uncordons only a Ready node", async () => {
    const due = ["version", "runtime", "kubelet", "controlPlane"] as const;
    const done = await run(
      REGISTRATION,
      situation({ parts: [...due] }, { role: "master", due: [...due] }),
      member,
    );
    const order = "applyRuntime upgrade applyKubelet restartControlPlane holdEndpoint awaitReady uncordon";
    expect(among(done, `${order} movePodsOff`)).toBe(order);
  });

  it("checks and drains before it upgrades a node that has joined at the cluster's older version", async () => {
    const done = await run(REGISTRATION, situation({ joins: true }), {
      awaitBoot: { loggedIn: true },
      join: { hasJoined: true, justJoined: true, due: ["version"] },
      findOtherMaster: { apiServes: true },
    });
    const order = "join checkParts movePodsOff upgrade uncordon";
    expect(among(done, `${order} initialise`)).toBe(order);
  });

  it("waits for the pod network of a node that has joined, which is Ready before that runs", async () => {
    const done = await run(REGISTRATION, situation({ joins: true }), {
      awaitBoot: { loggedIn: true },
      join: { hasJoined: true, justJoined: true },
    });
    const order = "join awaitReady awaitPodNetwork";
    expect(among(done, order)).toBe(order);
  });

  it.each([true, false])(
    "finishes a half-changed part unannounced only on a node that is out of service: %s",
    async (outOfService) => {
      const now = situation(
        { parts: ["membership"] },
        { due: ["kubelet"], unfinished: ["kubelet"], outOfService },
      );
      expect((await run(REGISTRATION, now, member)).includes("applyKubelet")).toBe(outOfService);
    },
  );

  it("has a worker start afresh after a restore, with no drain", async () => {
    const done = await run(REGISTRATION, situation({ parts: ["restored"] }, { apiServes: true }), member);
    const order = "dropNodeOfEarlierMachine restartKubelet describeNode applyLabels followPodRange";
    expect(among(done, `${order} movePodsOff`)).toBe(order);
  });
});
