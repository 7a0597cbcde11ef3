import type { History } from "../model/history.js";
import type { WatchRequest } from "../model/plan.js";
import type { ClusterRecord, NodeRecord, Spent } from "../model/roster.js";
import { CHORES, type Requests, type Spec } from "../model/spec.js";

export interface RequestPlan {
  /** Nodes and groups whose request has a value that has not been acted on. */
  replace: Set<string>;
  roll: Set<string>;
  renew: boolean;
  /** Such values of `reboot` and `patch`, by config key. */
  chores: Map<string, string>;
  recorded: Pick<ClusterRecord, "requests" | "spent">;
  warnings: string[];
}

type Recorded = Pick<ClusterRecord, "requests" | "spent"> | undefined;

const BY_WATCH = " and watch at ";

/** The recorded `renew` is the config's last value, and the time of watch's last renewal. A change of either renews. */
export function renewalOf(recorded: string | undefined): { asked?: string; byWatchAt?: string } {
  const [asked, byWatchAt] = recorded?.split(BY_WATCH) ?? [];
  return { asked: asked || undefined, byWatchAt };
}

/** Each request's value by its config key, such as `replace.NODE`, `roll.GROUP` or `renew`. */
export function byKey(requests: Requests): Map<string, string> {
  return new Map(
    Object.entries(requests).flatMap(([kind, given = {}]): [string, string][] =>
      typeof given === "string"
        ? [[kind, given]]
        : Object.entries<string>(given).map(([name, value]) => [`${kind}.${name}`, value]),
    ),
  );
}

function fromKeys(values: Iterable<[string, string]>): Requests {
  const requests: Record<string, string | object> = { replace: {}, roll: {} };
  for (const [key, value] of values) {
    const [kind = "", name] = key.split(".");
    requests[kind] = name === undefined ? value : { ...(requests[kind] as object), [name]: value };
  }
  return requests as unknown as Requests;
}

/** The config keys under which a `reboot` or a `patch` is for this node. */
export function choreKeysOf({ name, group }: Pick<NodeRecord, "name" | "group">): string[] {
  return CHORES.flatMap((chore) => [`${chore}.${group}`, `${chore}.${name}`]);
}

/** Whether `rebalance` has a value that has not been acted on. It is asked before the run's nodes are known. */
export function asksRebalance({ requests: { rebalance } }: Spec, { roster }: History): boolean {
  return rebalance !== undefined && !hasActed(rebalance, roster?.cluster.spent?.rebalance);
}

function latestOf(last: Recorded): Map<string, string> {
  return last ? byKey({ ...last.requests, renew: renewalOf(last.requests.renew).asked }) : new Map();
}

/** What has been acted on, by request. A roster of release 0.1.0 has only each one's latest value. */
export function spentOf(last: Recorded): Record<string, Spent> {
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

/** A replacement that got as far as deleting the VM has acted, though it is not done. */
function withDeletedSpent({ roster, nodes, unfinished }: History, gone: Set<string>): Recorded {
  if (!roster || !unfinished) return roster?.cluster;
  const acted = Object.entries(unfinished.requests.replace).filter(
    ([name, value]) =>
      gone.has(name) && nodes.get(name)?.begun?.leaving && roster.cluster.requests.replace[name] !== value,
  );
  const { requests, spent } = roster.cluster;
  const earlier = spentOf(roster.cluster);
  const more = acted.map(([name, value]) => [
    `replace.${name}`,
    withValue(earlier[`replace.${name}`], value),
  ]);
  return {
    requests: { ...requests, replace: { ...requests.replace, ...Object.fromEntries(acted) } },
    spent: acted.length > 0 ? { ...spent, ...Object.fromEntries(more) } : spent,
  };
}

function withValue(spent: Spent | undefined, value: string): Spent {
  return { ...spent, values: [...(spent?.values ?? []), value] };
}

/** What is on record of the requests after a run that failed: those that `isOpen` are as they were `before` it. */
export function withoutRequests(
  meant: ClusterRecord,
  before: ClusterRecord,
  isOpen: (key: string) => boolean,
): Pick<ClusterRecord, "requests" | "spent"> {
  const [asked, earlier] = [byKey(meant.requests), byKey(before.requests)];
  const open = [...asked.keys()].filter((key) => asked.get(key) !== earlier.get(key) && isOpen(key));
  const merged = <Value>(now: Iterable<[string, Value]>, then: Iterable<[string, Value]>) => [
    ...[...now].filter(([key]) => !open.includes(key)),
    ...[...then].filter(([key]) => open.includes(key)),
  ];
  return {
    requests: fromKeys(merged(asked, earlier)),
    spent: Object.fromEntries(merged(Object.entries(meant.spent ?? {}), Object.entries(before.spent ?? {}))),
  };
}

/** A run of watch goes on with what its last run left undone. Any other run withdraws that. */
export function withUndoneRequest(request: WatchRequest, { unfinished }: History): WatchRequest {
  const earlier = unfinished?.watchRequest;
  if (!earlier) return request;
  return {
    ...request,
    replace: [...new Set([...earlier.replace, ...request.replace])],
    ...(earlier.renew && !request.renew && { renew: true, renewAt: earlier.renewAt ?? earlier.at }),
  };
}

/**
 * A request for a node or group that is not there stays unrecorded, so that its warning stands
 * until the name is mended.
 */
export function planRequests(
  spec: Spec,
  history: History,
  nodes: Pick<NodeRecord, "name">[],
  { gone, watchRequest }: { gone: Set<string>; watchRequest?: WatchRequest },
): RequestPlan {
  const last = withDeletedSpent(history, gone);
  const [latest, spent] = [latestOf(last), spentOf(last)];
  const targets = new Set([
    ...nodes.flatMap(({ name }) => ["replace", ...CHORES].map((kind) => `${kind}.${name}`)),
    ...spec.groups.flatMap(({ name }) => ["roll", ...CHORES].map((kind) => `${kind}.${name}`)),
    "renew",
    "rebalance",
  ]);
  const changed = [...byKey(spec.requests)].filter(([key, value]) => latest.get(key) !== value);
  const fresh = new Map(changed.filter(([key, value]) => targets.has(key) && !hasActed(value, spent[key])));
  const { replace, roll } = fromKeys(fresh);
  const renew = nextRenewal(fresh.get("renew"), last?.requests.renew, watchRequest);
  const newlySpent = [...fresh].map(([key, value]) => [key, withValue(spent[key], value)]);
  const nextSpent = { ...last?.spent, ...Object.fromEntries(newlySpent) };
  return {
    replace: new Set([...Object.keys(replace), ...(watchRequest?.replace ?? [])]),
    roll: new Set(Object.keys(roll)),
    renew: renew !== last?.requests.renew,
    chores: new Map([...fresh].filter(([key]) => CHORES.some((chore) => key.startsWith(`${chore}.`)))),
    recorded: {
      requests: {
        ...fromKeys([...(last ? byKey(last.requests) : []), ...fresh]),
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
  const byWatchAt = watchRequest?.renew ? (watchRequest.renewAt ?? watchRequest.at) : before.byWatchAt;
  return byWatchAt ? `${asked ?? ""}${BY_WATCH}${byWatchAt}` : asked;
}

function strayWarning(key: string): string {
  const [kind, name] = key.split(".");
  const expected = { roll: "group", replace: "node" }[kind as string] ?? "group or node";
  return `${kind} names ${name}, which is not a ${expected}, so it does nothing.`;
}
