import type { V1Pod } from "@kubernetes/client-node";
import { describe, expect, test } from "vitest";
import { decide, describeDecision } from "../../../src/operations/watch/decide.js";
import { unappliedEdits } from "../../../src/operations/watch/edits.js";
import { fits } from "../../../src/operations/watch/fit.js";
import { podOf, type SchedulerHost, snapshotOf } from "../../../src/operations/watch/snapshot.js";
import { SEALED } from "../../../src/plan/fingerprint.js";
import { specWith } from "../../support/specs.js";
import { pod, RULE, World } from "./world.js";

const scaled = (autoscale: object = {}, count = 2) =>
  new World({ worker: { count, min: 0, max: 6, autoscale } });
const said = (world: World, minutes: number) => world.minutes(minutes).map(describeDecision);

describe("scaling", () => {
  test("adds the nodes that pending pods need in one step, and gives them up one by one once idle", () => {
    const world = scaled();
    world.pods = ["a", "b", "c", "d"].map((name) => pod(name, 3000));
    expect(said(world, 30)).toEqual(["scale worker from 2 to 4: 2 pending pod(s) would fit"]);
    world.pods = world.pods.filter(({ name }) => name === "d");
    expect(said(world, 10)).toEqual([]);
    // The pools are weighted 2:1, and prod-w02 is the second one's only node.
    expect(world.minutes(60).map((each) => "drop" in each && each.drop)).toEqual([
      ["prod-w03"],
      ["prod-w01"],
      ["prod-w02"],
    ]);
  });

  test("grows from nothing, as far as the pool that a pod asks for", () => {
    const world = scaled({}, 0);
    world.pods = [pod("a", 100, { nodeSelector: { "drover/pool": "esx1.example.com" }, pinned: true })];
    expect(world.round()).toMatchObject([{ from: 0, to: 2 }]);
  });

  test("adds nothing for a pod that no node of the group would take", () => {
    const world = scaled();
    world.pods = [pod("huge", 5000), pod("picky", 1, { nodeSelector: { gpu: "yes" } })];
    expect(said(world, 5)).toEqual([]);
    expect(world.notes).toEqual(
      ["huge", "picky"].map(
        (name) => `the pod default/${name} waits, as it fits no node that autoscaling may add`,
      ),
    );
  });

  test("names the max that holds a pod back, and a pod that waits though there is room", () => {
    const world = scaled({}, 6);
    world.pods = Array.from({ length: 7 }, (_, at) => pod(`p${at}`, 3000));
    world.round();
    expect(world.notes).toEqual([expect.stringMatching(/default\/p6 waits, .* its max is 6/)]);
    const { now, spec, roster } = world;
    const snapshot = { hosts: world.schedule().hosts, pending: [pod("spread", 100)] };
    const { notes } = decide({ now, spec, roster, underway: [], answers: {}, snapshot }, new Map(), false);
    expect(notes).toEqual([expect.stringMatching(/default\/spread waits, .*topology spread/)]);
  });

  test("adds one node for a pod that wants a device, though that node is Ready before it reports one", () => {
    const world = scaled();
    const allocatable = { cpu: 4000, pods: 110_000, "example.com/gpu": 1000 };
    world.edits = { "prod-w01": { allocatable }, "prod-w02": { allocatable } };
    world.pods = ["a", "b", "c"].map((name) => pod(name, 1, { requests: { "example.com/gpu": 1000 } }));
    expect(said(world, 60)).toEqual(["scale worker from 2 to 3: 1 pending pod(s) would fit"]);
  });

  test("keeps the pools' weights as it shrinks, though the only node of a pool has the fewest pods", () => {
    const world = scaled({}, 3);
    world.pods = [pod("a", 1), pod("b", 1)];
    world.seats.set("a", "prod-w01").set("b", "prod-w03");
    expect(world.minutes(15)[0]).toMatchObject({ drop: ["prod-w03"] });
  });

  test("adds nothing for a pending pod that has room already, nor for one whose node is on its way", () => {
    const world = scaled();
    const { now, spec, roster } = world;
    const decisions = (underway: string[], ready: boolean) => {
      const hosts = world.schedule().hosts.map((host) => ({ ...host, ready }));
      return decide(
        { now, spec, roster, underway, answers: {}, snapshot: { hosts, pending: [pod("a", 100)] } },
        new Map(),
        false,
      ).decisions;
    };
    expect([decisions([], true), decisions(["prod-w02"], false), decisions([], false)]).toMatchObject([
      [],
      [],
      [{ to: 3 }],
    ]);
  });

  test("a pinned pod keeps its node, and an API that does not answer keeps them all", () => {
    const world = Object.assign(scaled(), { blind: true, pods: [pod("a", 1, { pinned: true })] });
    expect(said(world, 30)).toEqual([]);
    world.blind = false;
    expect(said(world, 60)).toEqual([
      "scale worker from 2 to 1, without prod-w02: the pods of prod-w02 fit elsewhere",
    ]);
  });

  test("a rule that gives no count is no zero", () => {
    const world = scaled({ ...RULE, pods: false, rules: [{ count: "a" }, { count: "b" }] });
    world.answers = { worker: { counts: [1, undefined], drop: ["prod-w01"] } };
    expect(said(world, 30)).toEqual([]);
    world.answers = { worker: { counts: [1, 0], drop: ["10.20.0.41"] } };
    expect(said(world, 30)).toEqual(["scale worker from 2 to 1, without prod-w01: its rules ask for 1"]);
  });

  test.each([true, false])("a node that a rule names goes at once (pods: %s)", (pods) => {
    const world = scaled({ ...RULE, pods, rules: [{ drop: "a" }] });
    world.answers = { worker: { counts: [], drop: ["prod-w01.k8s.example.com"] } };
    expect(world.round()).toMatchObject([{ to: 1, drop: ["prod-w01"] }]);
  });
});

describe("repair", () => {
  const repaired = () =>
    new World({ worker: { count: 4, repair: { after: "5m" } }, other: { count: 1, networkOffset: 100 } });

  test("replaces nodes that stay NotReady one at a time, and only where it is asked for", () => {
    const world = repaired();
    world.down.add("prod-w01").add("prod-w03");
    expect(said(world, 5)).toEqual([]);
    expect([world.round(), world.round()]).toMatchObject([[{ node: "prod-w01" }], [{ node: "prod-w03" }]]);
    world.down.add("prod-other01").add("prod-m01");
    expect(said(world, 30)).toEqual([]);
  });

  test("replaces a master where that is asked for, while it is the only one that is down", () => {
    const world = new World({ worker: { count: 6 } }, undefined, { master: { repair: { after: "5m" } } });
    world.down.add("prod-m01").add("prod-m02");
    expect(said(world, 30)).toEqual([]);
    world.down.delete("prod-m01");
    expect(said(world, 5)).toEqual([]);
    expect(world.round()).toMatchObject([{ action: "repair", node: "prod-m02" }]);
  });

  test("a node that comes back, or a gap in what is seen, starts the clock again", () => {
    const world = repaired();
    for (const gap of [() => world.down.clear(), () => Object.assign(world, { blind: true }), () => {}]) {
      Object.assign(world, { blind: false }).down.add("prod-w01");
      expect(said(world, 4)).toEqual([]);
      gap();
      expect(world.round()).toEqual([]);
    }
  });

  test("does nothing while too many are unhealthy", () => {
    const world = repaired();
    world.down.add("prod-w01").add("prod-other01").add("prod-m01");
    expect(said(world, 30)).toEqual([]);
    expect(world.notes).toEqual([expect.stringContaining("too many nodes are unhealthy")]);
  });

  test("starts on no second node while a replacement is unfinished", () => {
    const world = repaired();
    world.down.add("prod-w01").add("prod-w02");
    const situation = { ...world, underway: ["prod-w02"], snapshot: world.schedule() };
    const first = decide(situation, new Map(), true);
    expect(first.decisions).toMatchObject([{ action: "resume" }]);
    expect(decide({ ...situation, now: world.now + 300 }, first.memory, true).decisions).toMatchObject([
      { node: "prod-w02" },
    ]);
  });
});

test("certificates are renewed 30 days ahead, once every node is Ready, and at most once a day", () => {
  const world = new World({ worker: { count: 1 } });
  world.expiry = { kubernetes: new Date((world.now + 30 * 86_400 + 600) * 1000).toISOString() };
  expect(said(world, 9)).toEqual([]);
  world.down.add("prod-w01");
  expect(said(world, 5)).toEqual([]);
  world.down.clear();
  expect(world.minutes(60)).toMatchObject([{ action: "renew" }]);
});

describe("reading pods", () => {
  const owned = {
    ownerReferences: [{ kind: "ReplicaSet", controller: true }],
    labels: { app: "a" },
    namespace: "n",
  };
  const read = (spec: object, metadata: object = {}, budgets = []) =>
    podOf({ metadata: { ...owned, ...metadata }, spec } as V1Pod, budgets);
  const asking = (cpu: string, more = {}) => ({ resources: { requests: { cpu } }, ...more });
  const nodeTerms = (...terms: object[]) => ({
    affinity: {
      nodeAffinity: {
        requiredDuringSchedulingIgnoredDuringExecution: {
          nodeSelectorTerms: terms.map((term) => ({ matchExpressions: [term] })),
        },
      },
    },
  });
  const shunning = (topologyKey: string) => ({
    affinity: {
      podAntiAffinity: {
        requiredDuringSchedulingIgnoredDuringExecution: [
          { topologyKey, labelSelector: { matchLabels: { app: "a" } } },
        ],
      },
    },
  });

  test("requests count sidecars, the largest init container and the overhead", () => {
    const initContainers = [asking("100m", { restartPolicy: "Always" }), asking("1")];
    expect(
      read({ initContainers, containers: [asking("0.3"), asking("200m")], overhead: { cpu: "5m" } }).requests
        .cpu,
    ).toBe(1105);
    expect(read({ initContainers, containers: [asking("2")] }).requests.cpu).toBe(2100);
  });

  test.each([
    [{}, true],
    [{ tolerations: [] }, false],
    [{ tolerations: [{ key: "t", value: "2" }] }, false],
    [{ tolerations: [{ key: "t", value: "1", effect: "NoExecute" }] }, false],
    [{ tolerations: [{ key: "t", value: "1" }] }, true],
    [{ containers: [asking("1")] }, true],
    [{ containers: [asking("1001m")] }, false],
    [{ containers: [{ resources: { requests: { "example.com/gpu": "1" } } }] }, false],
    [{ containers: [{ ports: [{ hostPort: 80 }] }] }, false],
    [nodeTerms({ key: "rank", operator: "NotIn", values: ["5"] }), false],
    [nodeTerms({ key: "x", operator: "Exists" }, { key: "rank", operator: "Gt", values: ["4"] }), true],
    [shunning("kubernetes.io/hostname"), false],
  ])("%j fits: %s", (spec, expected) => {
    const pods = [read({ containers: [asking("1", { ports: [{ hostPort: 80 }] })] })];
    const taints = [{ key: "t", value: "1", effect: "NoSchedule" }];
    const host: SchedulerHost = {
      name: "h",
      ready: true,
      cordoned: false,
      labels: { rank: "5" },
      taints,
      allocatable: { cpu: 2000, pods: 9000 },
      pods,
    };
    expect(fits(host, read({ tolerations: [{ operator: "Exists" }], ...spec }))).toBe(expected);
  });

  test("a pod is pinned if it could be lost, or if its next place can't be foreseen", () => {
    const told = (value: string) => ({
      annotations: { "cluster-autoscaler.kubernetes.io/safe-to-evict": value },
    });
    const budget = (disruptionsAllowed: number) => [
      { metadata: { namespace: "n" }, spec: { selector: {} }, status: { disruptionsAllowed } },
    ];
    const claim = { volumes: [{ persistentVolumeClaim: {} }] };
    const pinned = [
      read({}, { ownerReferences: [] }),
      read(claim),
      read(shunning("zone")),
      read({}, told("false")),
      read({}, told("true"), budget(0)),
    ];
    const free = [
      read({}),
      read(claim, told("true")),
      read({}, {}, budget(1)),
      read(shunning("kubernetes.io/hostname")),
    ];
    expect([...pinned, ...free].map((each) => each.pinned)).toEqual([
      ...pinned.map(() => true),
      ...free.map(() => false),
    ]);
  });

  test("only pods that the scheduler has given up on are pending", () => {
    const waiting = (name: string, reason: string, more = {}) => ({
      metadata: { name },
      status: { conditions: [{ type: "PodScheduled", status: "False", reason }], ...more },
    });
    const pods = [
      waiting("a", "Unschedulable"),
      waiting("b", "SchedulingGated"),
      waiting("c", "Unschedulable", { nominatedNodeName: "h" }),
    ];
    expect(snapshotOf([], pods, [], []).pending.map(({ name }) => name)).toEqual(["a"]);
  });
});

test("unapplied edits are named, and a value that only Pulumi can read is not taken for one", () => {
  const login = { server: "vcenter.example.com", user: "k8s@vsphere.local" };
  const applied = specWith({ cloudProvider: { ...login, password: "secret" } });
  expect(
    unappliedEdits(specWith({ cloudProvider: { ...login, password: SEALED }, worker: { cpus: 8 } }), applied),
  ).toEqual(["groups.worker.cpus"]);
});
