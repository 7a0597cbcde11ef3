/** Why each pending pod gets no new node. */
import type { NodeRecord } from "../../model/roster.js";
import { fits } from "./fit.js";
import type { WatchSituation } from "./situation.js";
import type { Pod, SchedulerHost } from "./snapshot.js";

const NAMED = 5;

/** `homeless` are the pods for which no node is there or to come. `blank` gives an empty node like the one given. */
export function whyPodsWait(
  { spec, roster, snapshot, underway }: WatchSituation,
  homeless: Pod[],
  blank: (record: NodeRecord) => SchedulerHost,
): string[] {
  const groups = spec.groups.filter(({ autoscale }) => autoscale?.pods);
  if (groups.length === 0 || !snapshot) return [];
  const reasonOf = (pod: Pod): string | undefined => {
    if (!homeless.includes(pod)) {
      const hasRoom = underway.length === 0 && snapshot.hosts.some((host) => fits(host, pod));
      return hasRoom
        ? "a node has room for it, so a topology spread, an affinity or a volume holds it back"
        : undefined;
    }
    const suited = groups.find(({ name }) =>
      roster.nodes.some((node) => node.group === name && fits(blank(node), pod)),
    );
    return suited
      ? `the group ${suited.name} has no further node to give it: its max is ${suited.max}`
      : "it fits no node that autoscaling may add";
  };
  const lines = snapshot.pending.flatMap((pod) => {
    const reason = reasonOf(pod);
    return reason ? `the pod ${pod.namespace}/${pod.name} waits, as ${reason}` : [];
  });
  return lines.length > NAMED ? [...lines.slice(0, NAMED), `${lines.length - NAMED} more pods wait`] : lines;
}
