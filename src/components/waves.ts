/** Registers the nodes so that the engine works on them in the plan's waves. */
import type * as pulumi from "@pulumi/pulumi";
import { groupBy } from "../model/lookup.js";
import type { NodeRecord } from "../model/roster.js";
import type { Role } from "../model/spec.js";
import type { NodeWork } from "../model/work.js";
import type { Context } from "./context.js";
import { Node, type NodeArgs } from "./node.js";
import { after } from "./order.js";

type Planned = { record: NodeRecord; work: NodeWork };

/** The nodes of one role that stay, wave by wave. */
function wavesOf({ plan }: Context, role: Role): Planned[][] {
  const records = new Map(plan.roster.nodes.map((record) => [record.name, record]));
  const planned = plan.work.flatMap((work) => {
    const record = records.get(work.node);
    return record?.role === role ? [{ record, work }] : [];
  });
  return [...groupBy(planned, ({ work }) => String(work.wave)).values()];
}

function createNode(context: Context, args: Omit<NodeArgs, "context">): Node {
  return new Node(context.nameOf(args.record.name), { context, ...args }, { parent: context.parent });
}

/** `mastersDone` is what the workers wait for: the first master, through which they join, and all that may restart. */
export function createMasters(
  context: Context,
  first: pulumi.CustomResource[],
): { masters: Node[]; mastersDone: pulumi.CustomResource[] } {
  const masters: Node[] = [];
  const mastersDone: pulumi.CustomResource[] = [];
  // In a restore all the old masters must be gone before the first new one starts etcd.
  const allCloned = context.briefing.restore
    ? Promise.resolve().then(() => after(masters.map(({ vm }) => vm)))
    : undefined;
  for (const wave of wavesOf(context, "master")) {
    const before = [...first, ...masters.map(({ last }) => last)];
    for (const { record, work } of wave) {
      const master = createNode(context, {
        record,
        work,
        machineAfter: work.takesTurn ? after(before) : undefined,
        joinAfter: allCloned,
        elders: masters.flatMap((elder) => elder.registration ?? []),
      });
      if (masters.length === 0 || work.takesTurn) mastersDone.push(master.last);
      masters.push(master);
    }
  }
  return { masters, mastersDone };
}

/** In the roster's order. New workers are cloned at once, and the others follow when that new capacity is there. */
export function createWorkers(context: Context, first: pulumi.CustomResource[]): Node[] {
  const workers: Node[] = [];
  let before = first;
  for (const wave of wavesOf(context, "worker")) {
    const turn = after(before);
    const nodes = wave.map(({ record, work }) =>
      createNode(context, {
        record,
        work,
        ...(work.takesTurn ? { machineAfter: turn } : { joinAfter: turn }),
      }),
    );
    workers.push(...nodes);
    before = [...first, ...nodes.map(({ last }) => last)];
  }
  const places = new Map(context.plan.roster.nodes.map((record, place) => [record, place]));
  return workers.sort((a, b) => (places.get(a.record) ?? 0) - (places.get(b.record) ?? 0));
}
