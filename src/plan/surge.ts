/** Spare nodes: how many a run needs, and what it says of the run that takes them out. */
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

export function secondRunWarnings(changes: Change[]): string[] {
  const names = namesOf(changes.map(({ node }) => ({ name: node })));
  return changes.length > 0
    ? [`A second run is due, to take out ${names}. drover's verbs do both. With plain Pulumi, run up again.`]
    : [];
}

/** With no endpoint, the cluster's address is its one master's. */
export function masterMoveRefusals(spec: Spec, { arrivals }: Membership): Problem[] {
  const moves = arrivals.some(({ role, purpose }) => role === "master" && purpose);
  if (!moves || spec.endpoint || spec.externalEndpoint || spec.bootstrap === "none") return [];
  return [
    {
      key: "cluster.rebalance",
      message: "would move the master, and a cluster with no endpoint can't take another",
      remedy: "Move its VM in vCenter instead, or give its pool a weight above 0.",
    },
  ];
}
