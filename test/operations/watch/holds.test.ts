import type { V1Pod } from "@kubernetes/client-node";
import { describe, expect, test } from "vitest";
import { describeDecision } from "../../../src/operations/watch/decide.js";
import { podOf, snapshotOf } from "../../../src/operations/watch/snapshot.js";
import { isIrreplaceable } from "../../../src/registration/pods.js";
import { RULE, World } from "./world.js";

const PREFIX = "cluster-autoscaler.kubernetes.io";
const said = (world: World, minutes: number) => world.minutes(minutes).map(describeDecision);
const workersOf = ({ roster }: World) =>
  roster.nodes.filter(({ role }) => role === "worker").map(({ name }) => name);

function read(spec: object = {}, metadata: object = {}, allowed: number[] = []) {
  const ownerReferences = [{ kind: "ReplicaSet", controller: true }];
  const pod = { metadata: { name: "p", namespace: "shop", ownerReferences, ...metadata }, spec } as V1Pod;
  const budgets = allowed.map((disruptionsAllowed) => ({
    metadata: { namespace: pod.metadata?.namespace },
    spec: { selector: {} },
    status: { disruptionsAllowed },
  }));
  return podOf(pod, budgets);
}

function pinVolume(world: World, node: string): void {
  const matchExpressions = [{ key: "kubernetes.io/hostname", operator: "In", values: [node] }];
  const nodeAffinity = { required: { nodeSelectorTerms: [{ matchExpressions }] } };
  const spec = { claimRef: { namespace: "shop", name: "db" }, local: {}, nodeAffinity };
  world.volumes = [{ metadata: { name: "pv" }, spec, status: { phase: "Bound" } }];
}

function place(world: World, node: string, pod: ReturnType<typeof read>): void {
  world.pods = [pod];
  world.seats.set(pod.name, node);
}

const SCRATCH = { volumes: [{ name: "scratch", emptyDir: {} }] };

const HOLDS: Record<string, (world: World, node: string) => void> = {
  "is cordoned": (world, node) => Object.assign(world.edits, { [node]: { cordoned: true } }),
  "is marked scale-down-disabled": (world, node) =>
    Object.assign(world.edits, { [node]: { scaleDownDisabled: true } }),
  "holds the data of the claim shop/db (volume pv)": pinVolume,
};

const SCALING_HOLDS: typeof HOLDS = {
  ...HOLDS,
  "is not Ready": (world, node) => world.down.add(node),
  "has the pod shop/p, which has the local storage scratch": (world, node) =>
    place(world, node, read(SCRATCH)),
};

describe("repair", () => {
  const broken = (more: object = {}) => {
    const world = new World({ worker: { count: 4, repair: { after: "5m" }, ...more } });
    world.down.add("prod-w02");
    return world;
  };

  test.each(Object.keys(HOLDS))("spares a dead node that %s, and waits anew once that is over", (hold) => {
    const world = broken();
    HOLDS[hold](world, "prod-w02");
    expect(said(world, 60)).toEqual([]);
    expect(world.notes).toEqual([`prod-w02 is not replaced, as it ${hold}`]);
    Object.assign(world, { edits: {}, volumes: [] });
    expect(said(world, 5)).toEqual([]);
    expect(world.round()).toMatchObject([{ action: "repair", node: "prod-w02" }]);
  });

  test("a volume holds its node even when the Node has been deleted", () => {
    const world = broken();
    pinVolume(world, "prod-w02");
    world.edits["prod-w02"] = null;
    expect(said(world, 60)).toEqual([]);
  });

  test("a hostPath volume with no affinity holds the node whose pod mounts it", () => {
    const world = broken();
    const spec = { claimRef: { namespace: "shop", name: "db" }, hostPath: {} };
    world.volumes = [{ metadata: { name: "pv" }, spec, status: { phase: "Bound" } }];
    place(world, "prod-w02", read({ volumes: [{ name: "v", persistentVolumeClaim: { claimName: "db" } }] }));
    expect(said(world, 60)).toEqual([]);
  });

  test("with localVolumes: discard a volume holds nothing", () => {
    const world = broken({ localVolumes: "discard" });
    pinVolume(world, "prod-w02");
    expect(world.minutes(6)).toMatchObject([{ action: "repair", node: "prod-w02" }]);
  });
});

describe.each([true, false])("a scale-down (pods: %s)", (pods) => {
  const shrinking = (more: object = {}, rules: object[] = RULE.rules) => {
    const autoscale = { ...RULE, pods, rules };
    const world = new World({ worker: { count: 3, min: 0, max: 6, autoscale, ...more } });
    world.answers = { worker: { counts: [1], drop: [] } };
    return world;
  };

  test.each(Object.keys(SCALING_HOLDS))(
    "spares the newest node if it %s, even where a rule names it",
    (hold) => {
      const world = shrinking();
      world.answers = { worker: { counts: [0], drop: ["prod-w03"] } };
      SCALING_HOLDS[hold](world, "prod-w03");
      world.minutes(60);
      expect(workersOf(world)).toEqual(["prod-w03"]);
      if (!pods) expect(world.notes).toEqual([`prod-w03 is not removed, as it ${hold}`]);
    },
  );

  test("takes a node with a volume where its group says localVolumes: discard", () => {
    const world = shrinking({ localVolumes: "discard" });
    world.answers = { worker: { counts: [0], drop: [] } };
    pinVolume(world, "prod-w03");
    world.minutes(60);
    expect(workersOf(world)).toEqual([]);
  });

  test("waits while a drop query fails, and then takes the nodes that it names", () => {
    const world = shrinking({}, [{ count: "a" }, { drop: "b" }]);
    world.answers = { worker: { counts: [1], drop: undefined } };
    expect(said(world, 60)).toEqual([]);
    world.answers = { worker: { counts: [1], drop: ["prod-w01", "prod-w02"] } };
    world.minutes(60);
    expect(workersOf(world)).toEqual(["prod-w03"]);
  });

  test("waits while the cluster can't be read", () => {
    expect(said(Object.assign(shrinking(), { blind: true }), 60)).toEqual([]);
  });

  test("that failed goes on past its own cordon, and is taken back if the node has been marked since", () => {
    const next = (edit: object) => {
      const world = shrinking();
      world.answers = { worker: { counts: [2], drop: ["prod-w02"] } };
      expect(world.round("late")).toMatchObject([{ to: 2, drop: ["prod-w02"] }]);
      world.edits["prod-w02"] = { cordoned: true, ...edit };
      world.round();
      return workersOf(world);
    };
    expect(next({})).toEqual(["prod-w01", "prod-w03"]);
    expect(next({ scaleDownDisabled: true })).toEqual(["prod-w01", "prod-w02", "prod-w03"]);
  });
});

describe("the cluster autoscaler's conventions", () => {
  const told = (key: string, value: string) => ({ annotations: { [`${PREFIX}/${key}`]: value } });
  const safe = told("safe-to-evict", "true");
  const local = { volumes: [...SCRATCH.volumes, { name: "logs", hostPath: { path: "/logs" } }] };
  const system = { namespace: "kube-system" };

  test.each([
    ["is marked as not safe to evict", read({}, told("safe-to-evict", "false"))],
    ["has no controller", read({}, { ownerReferences: [] })],
    ["has the local storage scratch", read(local)],
    ["has the local storage logs", read(local, told("safe-to-evict-local-volumes", "scratch"))],
    ["is a system pod with no disruption budget", read({}, system)],
    ["has a budget that allows no disruption", read({}, safe, [0])],
    ["has more than one disruption budget", read({}, safe, [1, 1])],
  ])("a pod keeps its node if it %s", (objection, pod) => {
    expect(pod).toMatchObject({ objection, pinned: true });
  });

  test.each([
    ["is safe to evict", read(local, { ...safe, ...system, ownerReferences: [] })],
    ["lists all its local volumes", read(local, told("safe-to-evict-local-volumes", "logs,scratch"))],
    ["has its scratch in memory", read({ volumes: [{ name: "a", emptyDir: { medium: "Memory" } }] })],
    ["is a system pod whose budget allows it", read({}, system, [1])],
  ])("a pod may move if it %s", (_, pod) => {
    expect(pod).toMatchObject({ objection: undefined, pinned: false });
  });

  test("the drain lets a pod with no controller go where watch does", () => {
    const bare = (more: object) => isIrreplaceable({ metadata: { name: "p", namespace: "shop", ...more } });
    expect([bare({}), bare(safe)]).toEqual([true, false]);
  });

  test("a DaemonSet's local storage keeps no node", () => {
    const world = new World({ worker: { count: 1, min: 0, max: 1, autoscale: {} } });
    place(world, "prod-w01", read(local, { ownerReferences: [{ kind: "DaemonSet", controller: true }] }));
    expect(world.minutes(11)).toMatchObject([{ drop: ["prod-w01"] }]);
  });

  test("only the value true disables a node's scale-down", () => {
    const nodes = ["true", "false"].map((value) => ({ metadata: told("scale-down-disabled", value) }));
    expect(snapshotOf(nodes, [], [], []).hosts.map((host) => host.scaleDownDisabled)).toEqual([true, false]);
  });
});
