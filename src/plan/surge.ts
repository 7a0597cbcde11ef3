/** Nodes that join so that others can go: how many spares a run needs, and what it says of them and of a rebalance. */
import type { Problem } from "../model/errors.js";
import { groupBy, namesOf } from "../model/lookup.js";
import type { Change } from "../model/plan.js";
import type { NodeRecord } from "../model/roster.js";
import type { Spec } from "../model/spec.js";
import { changeOf } from "./changes.js";
import { SPARE_GOES } from "./group-size.js";
import type { Membership } from "./membership.js";
import type { NodePlan } from "./node-work.js";

/** By group, how many workers a request takes out of service to replace them. One whose VM is gone serves no pod. */
export function replacedWorkers(stayers: NodePlan[], { spares }: Membership): Map<string, number> {
  const replaced = stayers.filter(
    ({ record, work, isRequested }) =>
      isRequested &&
      record.role === "worker" &&
      work.before === "leave" &&
      !work.checksAddress &&
      !spares.includes(record.serial),
  );
  return new Map(
    [...groupBy(replaced, ({ record }) => record.group)].map(([group, { length }]) => [group, length]),
  );
}

export function secondRunOf(nodes: NodeRecord[], { spares }: Membership): Change[] {
  return nodes
    .filter(({ serial }) => spares.includes(serial))
    .flatMap((node) => changeOf(node, [{ action: "delete", reason: SPARE_GOES }]));
}

/** `isPlanned`: drover goes on to that run by itself. */
export function secondRunWarnings(changes: Change[], isPlanned: boolean): string[] {
  const names = namesOf(changes.map(({ node }) => ({ name: node })));
  const how = isPlanned ? "drover's verbs do both. With plain Pulumi, run up again." : "Run up for it.";
  return changes.length > 0 ? [`A second run is due, to take out ${names}. ${how}`] : [];
}

export function moveRefusals(spec: Spec, { arrivals, moved }: Membership): Problem[] {
  const key = "cluster.rebalance";
  const movesMaster = arrivals.some(({ role, purpose }) => role === "master" && purpose);
  if (spec.bootstrap === "none" && (movesMaster || moved.length > 0)) {
    const message =
      "would delete nodes, and with `bootstrap: none` drover can move neither their pods nor etcd's data";
    return [
      {
        key,
        message,
        remedy: "Raise the count, join the new nodes with your own tool, then list the old in remove.",
      },
    ];
  }
  // With no endpoint, the cluster's address is its one master's.
  if (!movesMaster || spec.endpoint || spec.externalEndpoint) return [];
  const message = "would move the master, and a cluster with no endpoint can't take another";
  return [{ key, message, remedy: "Move its VM in vCenter instead, or give its pool a weight above 0." }];
}

export function moveWarnings({ overrides }: Spec, { leavers, moved }: Membership): string[] {
  return leavers
    .filter(({ node }) => moved.includes(node.serial) && Object.hasOwn(overrides, node.name))
    .map(({ node }) => `The rebalance takes ${node.name}, and no new node gets its overrides.`);
}
