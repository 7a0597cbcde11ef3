import type { Wishes } from "../model/plan.js";
import type { Requests, Spec } from "../model/spec.js";

export interface RequestPlan {
  /** Nodes and groups whose request has a value that has not been acted on. */
  replace: Set<string>;
  roll: Set<string>;
  renew: boolean;
  recorded: Requests;
  warnings: string[];
}

const WISHED = " and watch at ";

/** The recorded `renew` is the config's last value, and the time of watch's last renewal. A change of either renews. */
export function renewalOf(recorded: string | undefined): { asked?: string; wishedAt?: string } {
  const [asked, wishedAt] = recorded?.split(WISHED) ?? [];
  return { asked: asked || undefined, wishedAt };
}

function nextRenewal(spec: Spec, last: string | undefined, wishes: Wishes | undefined): string | undefined {
  const before = renewalOf(last);
  const asked = spec.requests.renew ?? before.asked;
  const wishedAt = wishes?.renew ? wishes.at : before.wishedAt;
  return wishedAt ? `${asked ?? ""}${WISHED}${wishedAt}` : asked;
}

/**
 * A request for a node or group that is not there stays unrecorded, so that its warning stands
 * until the name is mended.
 */
export function planRequests(
  spec: Spec,
  last: Requests | undefined,
  nodeNames: Set<string>,
  wishes?: Wishes,
): RequestPlan {
  const groupNames = new Set(spec.groups.map(({ name }) => name));
  const replace = sift(spec.requests.replace, last?.replace, nodeNames);
  const roll = sift(spec.requests.roll, last?.roll, groupNames);
  const renew = nextRenewal(spec, last?.renew, wishes);
  return {
    replace: new Set([...replace.fresh, ...(wishes?.replace ?? [])]),
    roll: roll.fresh,
    renew: renew !== last?.renew,
    recorded: { replace: replace.recorded, roll: roll.recorded, ...(renew !== undefined && { renew }) },
    warnings: [
      ...replace.strays.map((name) => `replace names ${name}, which is not a node, so it does nothing.`),
      ...roll.strays.map((name) => `roll names ${name}, which is not a group, so it does nothing.`),
    ],
  };
}

interface Sifted {
  fresh: Set<string>;
  strays: string[];
  recorded: Record<string, string>;
}

function sift(
  asked: Record<string, string>,
  last: Record<string, string> | undefined,
  known: Set<string>,
): Sifted {
  const changed = Object.entries(asked).filter(([name, value]) => last?.[name] !== value);
  const fresh = changed.filter(([name]) => known.has(name));
  return {
    fresh: new Set(fresh.map(([name]) => name)),
    strays: changed.map(([name]) => name).filter((name) => !known.has(name)),
    recorded: { ...last, ...Object.fromEntries(fresh) },
  };
}
