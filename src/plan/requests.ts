import type { WatchRequest } from "../model/plan.js";
import type { ClusterRecord, Spent } from "../model/roster.js";
import type { Requests, Spec } from "../model/spec.js";

export interface RequestPlan {
  /** Nodes and groups whose request has a value that has not been acted on. */
  replace: Set<string>;
  roll: Set<string>;
  renew: boolean;
  recorded: Pick<ClusterRecord, "requests" | "spent">;
  warnings: string[];
}

type History = Pick<ClusterRecord, "requests" | "spent"> | undefined;

const BY_WATCH = " and watch at ";

/** The recorded `renew` is the config's last value, and the time of watch's last renewal. A change of either renews. */
export function renewalOf(recorded: string | undefined): { asked?: string; byWatchAt?: string } {
  const [asked, byWatchAt] = recorded?.split(BY_WATCH) ?? [];
  return { asked: asked || undefined, byWatchAt };
}

/** Each request's value by its config key: `replace.NODE`, `roll.GROUP` or `renew`. */
function byKey({ replace, roll, renew }: Requests): Map<string, string> {
  const under = (kind: string, values: Record<string, string>): [string, string][] =>
    Object.entries(values).map(([name, value]) => [`${kind}.${name}`, value]);
  const renewals: [string, string][] = renew === undefined ? [] : [["renew", renew]];
  return new Map([...under("replace", replace), ...under("roll", roll), ...renewals]);
}

function latestOf(last: History): Map<string, string> {
  return last ? byKey({ ...last.requests, renew: renewalOf(last.requests.renew).asked }) : new Map();
}

/** What has been acted on, by request. A roster of release 0.1.0 has only each one's latest value. */
export function spentOf(last: History): Record<string, Spent> {
  const latestOnly = [...latestOf(last)].map(([key, upTo]) => [key, { values: [upTo], upTo }]);
  return { ...Object.fromEntries(latestOnly), ...last?.spent };
}

/** Whether two values differ only in their numbers, as counts and dates do, and the first is the lower. */
function comesBefore(value: string, other: string): boolean {
  const shapeOf = (text: string): string => text.replace(/\d+/g, "0");
  return shapeOf(value) === shapeOf(other) && value.localeCompare(other, "en", { numeric: true }) < 0;
}

function hasActed(value: string, { values, upTo }: Spent = { values: [] }): boolean {
  return values.includes(value) || (upTo !== undefined && comesBefore(value, upTo));
}

/**
 * A request for a node or group that is not there stays unrecorded, so that its warning stands
 * until the name is mended.
 */
export function planRequests(
  spec: Spec,
  last: History,
  nodeNames: Set<string>,
  watchRequest?: WatchRequest,
): RequestPlan {
  const [latest, spent] = [latestOf(last), spentOf(last)];
  const targets = new Set([
    ...[...nodeNames].map((name) => `replace.${name}`),
    ...spec.groups.map(({ name }) => `roll.${name}`),
    "renew",
  ]);
  const changed = [...byKey(spec.requests)].filter(([key, value]) => latest.get(key) !== value);
  const fresh = new Map(changed.filter(([key, value]) => targets.has(key) && !hasActed(value, spent[key])));
  const freshOf = (kind: "replace" | "roll"): Record<string, string> =>
    Object.fromEntries(Object.entries(spec.requests[kind]).filter(([name]) => fresh.has(`${kind}.${name}`)));
  const [replace, roll] = [freshOf("replace"), freshOf("roll")];
  const renew = nextRenewal(fresh.get("renew"), last?.requests.renew, watchRequest);
  const newlySpent = [...fresh].map(([key, value]) => [
    key,
    { ...spent[key], values: [...(spent[key]?.values ?? []), value] },
  ]);
  const nextSpent = { ...last?.spent, ...Object.fromEntries(newlySpent) };
  return {
    replace: new Set([...Object.keys(replace), ...(watchRequest?.replace ?? [])]),
    roll: new Set(Object.keys(roll)),
    renew: renew !== last?.requests.renew,
    recorded: {
      requests: {
        replace: { ...last?.requests.replace, ...replace },
        roll: { ...last?.requests.roll, ...roll },
        ...(renew !== undefined && { renew }),
      },
      ...(Object.keys(nextSpent).length > 0 && { spent: nextSpent }),
    },
    warnings: changed
      .filter(([key]) => !fresh.has(key))
      .map(([key, value]) =>
        targets.has(key)
          ? `${key} is back at ${value}, from ${latest.get(key)}, so it does nothing. Only a new value acts.`
          : strayWarning(key),
      ),
  };
}

function nextRenewal(
  fresh: string | undefined,
  last: string | undefined,
  watchRequest?: WatchRequest,
): string | undefined {
  const before = renewalOf(last);
  const asked = fresh ?? before.asked;
  const byWatchAt = watchRequest?.renew ? watchRequest.at : before.byWatchAt;
  return byWatchAt ? `${asked ?? ""}${BY_WATCH}${byWatchAt}` : asked;
}

function strayWarning(key: string): string {
  const [kind, name] = key.split(".");
  return `${kind} names ${name}, which is not a ${kind === "roll" ? "group" : "node"}, so it does nothing.`;
}
