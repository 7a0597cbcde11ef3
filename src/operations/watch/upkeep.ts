import { describeDuration } from "../../config/schema/amounts.js";
import { namesOf } from "../../model/lookup.js";
import type { NodeRecord } from "../../model/roster.js";
import type { Spec } from "../../model/spec.js";
import { renewalOf } from "../../plan/requests.js";
import { holdOnRepair } from "./holds.js";
import type { Stopwatch, Verdict, WatchSituation } from "./situation.js";

const DAY = 86_400;
const NOTHING: Verdict = { decisions: [], notes: [] };

function unhealthyNodes({ snapshot, roster }: WatchSituation): NodeRecord[] | undefined {
  const ready = snapshot && new Set(snapshot.hosts.filter((host) => host.ready).map(({ name }) => name));
  return ready && roster.nodes.filter(({ name }) => !ready.has(name));
}

/**
 * Repairs at most one node. When many are down the fault is seldom their own, and new VMs would only lose their data.
 */
export function decideRepair(situation: WatchSituation, watch: Stopwatch): Verdict {
  const { spec, roster, underway } = situation;
  const unhealthy = unhealthyNodes(situation) ?? [];
  const broken = unhealthy.flatMap((node) => {
    const repair = spec.groups.find(({ name }) => name === node.group)?.repair;
    const isOneOfSeveral =
      node.role === "master" && unhealthy.filter(({ role }) => role === "master").length > 1;
    const hold = isOneOfSeveral ? "is not the only master that is down" : holdOnRepair(situation, node);
    return repair ? [{ node, hold, ...repair }] : [];
  });
  const asking = broken.filter(({ hold }) => !hold);
  const usual = Math.max(1, Math.floor(roster.nodes.length / 3));
  const allowed = asking.filter(({ maxUnhealthy = usual }) => unhealthy.length <= maxUnhealthy);
  // The clock starts once the outage is over, which gives the last nodes time to come back too.
  const overdue = allowed.filter(({ node, after }) => watch.seconds("unhealthy", node) >= after);
  const next = overdue.find(({ node }) => underway.length === 0 || underway.includes(node.name));
  return {
    decisions: next
      ? [
          {
            action: "repair",
            node: next.node.name,
            reason: `it has not been Ready for ${describeDuration(next.after)}`,
          },
        ]
      : [],
    notes: [
      ...broken.flatMap(({ node, hold }) => (hold ? `${node.name} is not replaced, as it ${hold}` : [])),
      ...(allowed.length < asking.length
        ? [`too many nodes are unhealthy to repair any: ${namesOf(unhealthy)}`]
        : []),
    ],
  };
}

/** How many seconds before its end a certificate of each kind is renewed. */
export function marginsOf({ environment }: Spec): { ssh: number; kubernetes: number } {
  return { ssh: Math.min(30 * DAY, environment.vault.hostCertSeconds / 3), kubernetes: 30 * DAY };
}

export function decideRenewal(situation: WatchSituation): Verdict {
  const { spec, roster, expiry = {}, now } = situation;
  const margins = marginsOf(spec);
  const due = (["ssh", "kubernetes"] as const).find(
    (kind) => Date.parse(expiry[kind] ?? "") / 1000 - now < margins[kind],
  );
  if (!due) return NOTHING;
  const reason = `a certificate (${due}) expires at ${expiry[due]}`;
  const { byWatchAt } = renewalOf(roster.cluster.requests.renew);
  // A renewal is not repeated soon after the last, because what still expires may be a CA's certificate, which no
  // renewal extends.
  if (byWatchAt && now - Date.parse(byWatchAt) / 1000 < Math.min(DAY, margins[due]))
    return { decisions: [], notes: [`${reason}, even after a renewal`] };
  if (spec.bootstrap !== "none" && unhealthyNodes(situation)?.length)
    return { decisions: [], notes: [`${reason}, and a renewal waits until every node is Ready`] };
  return { decisions: [{ action: "renew", reason }], notes: [] };
}
