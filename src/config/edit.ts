import { InputError } from "../model/errors.js";
import { aliasesOf, groupBy, isListed } from "../model/lookup.js";
import type { NodeRecord, Roster } from "../model/roster.js";
import { type Chore, MASTER_GROUP } from "../model/spec.js";
import type { StackText } from "../model/stack-text.js";
import { spentOf } from "../plan/requests.js";
import { DEFAULT_GROUP } from "./groups.js";
import { kubernetesVersion } from "./schema/amounts.js";
import type { ClusterKeys } from "./schema/cluster.js";
import type { Scalar } from "./schema/kit.js";
import { count } from "./schema/node.js";
import { fold, nearest } from "./spelling.js";
import { type Assignment, editCluster } from "./stack-text.js";
import { validate } from "./validate.js";

export { readStackText, writeStackText } from "./stack-text.js";

// Each edit returns the file's new text, with its comments and layout. None writes it, and none
// judges the result: loadStackFile(file, text) and planCluster do.

/** `group` is a worker group or "master". Scaling the masters leaves the workers as they are. */
export function scaleGroup(stack: StackText, group: string, size: number | string): string {
  return editCluster(stack, (keys) =>
    resize(keys, new Map([[findGroup(keys, group), argument(count, size, "count")]])),
  );
}

/** Lists nodes in `remove` and lowers their groups' counts. One that is listed already lowers nothing. */
export function removeNodes(stack: StackText, targets: string[], roster: Roster): string {
  return editCluster(stack, (keys, written) => {
    const listed = new Set(keys.remove);
    const fresh = [...findNodes(roster, targets)].filter(([node]) => !isListed(node, listed));
    if (fresh.length === 0) return [];
    const counts = countsOf(keys);
    const lowered = [...groupBy(fresh, ([node]) => node.group)]
      .filter(([group]) => counts.has(group))
      .map(([group, { length }]): [string, number] => [
        group,
        Math.max((roster.cluster.scaling?.[group]?.count ?? counts.get(group) ?? 0) - length, 0),
      ]);
    const entries = [...itemsAsWritten(written, keys.remove), ...fresh.map(([, alias]) => alias)];
    return [...resize(keys, new Map(lowered)), [["remove"], entries]];
  });
}

/** The autoscaled group that a typed name means, if there is one. */
export function groupsMeantBy(typed: string, { cluster }: Roster): string[] {
  const group = meantGroup(Object.keys(cluster.scaling ?? {}), typed);
  return group ? [group] : [];
}

export function groupsOfNodes(targets: string[], roster: Roster): string[] {
  return [...findNodes(roster, targets).keys()].map(({ group }) => group);
}

export function requestReplace(stack: StackText, targets: string[], roster: Roster): string {
  return editCluster(stack, (keys) =>
    [...findNodes(roster, targets).keys()].map(({ name }) => [
      ["replace", { exact: name }],
      nextValue(keys.replace[name], roster, `replace.${name}`),
    ]),
  );
}

/** Requests a roll of one group, or with no group of every group and the masters. */
export function requestRoll(stack: StackText, group: string | undefined, roster: Roster): string {
  return editCluster(stack, (keys) => {
    const groups = group === undefined ? populatedGroups(keys) : [findGroup(keys, group)];
    return groups.map((name) => [
      ["roll", { exact: name }],
      nextValue(keys.roll[name], roster, `roll.${name}`),
    ]);
  });
}

/** `targets` are groups, "master" or nodes. None stands for every group and the masters. */
export function requestChore(stack: StackText, chore: Chore, targets: string[], roster: Roster): string {
  return editCluster(stack, (keys) => {
    const groups = targets.map((typed) => meantGroup([...countsOf(keys).keys()], typed));
    const nodes = findNodes(
      roster,
      targets.filter((_, place) => !groups[place]),
      ` The groups are ${[...countsOf(keys).keys()].join(", ")}.`,
    );
    const named = [...groups.flatMap((name) => name ?? []), ...[...nodes.keys()].map(({ name }) => name)];
    return [...new Set(targets.length > 0 ? named : populatedGroups(keys))].map((name) => [
      [chore, { exact: name }],
      nextValue(keys[chore]?.[name], roster, `${chore}.${name}`),
    ]);
  });
}

export function requestRebalance(stack: StackText, roster: Roster): string {
  return editCluster(stack, (keys) => [[["rebalance"], nextValue(keys.rebalance, roster, "rebalance")]]);
}

export function requestRenew(stack: StackText, roster: Roster): string {
  return editCluster(stack, (keys) => [[["renew"], nextValue(keys.renew, roster, "renew")]]);
}

export function setKubernetesVersion(stack: StackText, version: string): string {
  return editCluster(stack, () => [[["kubernetesVersion"], argument(kubernetesVersion, version, "version")]]);
}

/** The items of `remove`: as the user wrote them if it is a list, or else the parsed ones in `meant`. */
function itemsAsWritten(cluster: Record<string, unknown>, meant: string[]): string[] {
  const [, list] = Object.entries(cluster).find(([name]) => fold(name) === "remove") ?? [];
  return Array.isArray(list) ? list : meant;
}

/**
 * A request value that has never been used. It is above the roster's too, as the file may have lost values that were
 * spent, or that some nodes had carried out when they were withdrawn.
 */
function nextValue(written: string | undefined, { cluster, nodes }: Roster, key: string): number {
  const onNodes = nodes.map(({ renewal, chores }) => (key === "renew" ? renewal : chores?.[key]));
  const used = [written, ...(spentOf(cluster)[key]?.values ?? []), ...new Set(onNodes)];
  return Math.max(0, ...used.map(Number).filter((value) => Number.isSafeInteger(value + 1))) + 1;
}

function countsOf({ masters, nodes = masters, groups }: ClusterKeys): Map<string, number> {
  const workers = Object.entries(groups ?? { [DEFAULT_GROUP]: { count: nodes - masters } });
  return new Map([
    [MASTER_GROUP, masters],
    ...workers.map(([name, group]): [string, number] => [name, group.count]),
  ]);
}

function populatedGroups(keys: ClusterKeys): string[] {
  return [...countsOf(keys)].filter(([, size]) => size > 0).map(([name]) => name);
}

function resize(keys: ClusterKeys, sizes: Map<string, number>): Assignment[] {
  const before = countsOf(keys);
  const changed = [...sizes].filter(([group, size]) => before.get(group) !== size);
  const direct = changed.flatMap(([group, size]): Assignment[] => {
    if (group === MASTER_GROUP) return [[["masters"], size]];
    return keys.groups ? [[["groups", { exact: group }, "count"], size]] : [];
  });
  const countsInNodes =
    !keys.groups && changed.some(([group]) => group !== MASTER_GROUP || keys.nodes !== undefined);
  const total = [...new Map([...before, ...sizes]).values()].reduce((sum, size) => sum + size);
  return countsInNodes ? [...direct, [["nodes"], total]] : direct;
}

function meantGroup(known: string[], typed: string): string | undefined {
  const singular = /^(master|worker)s$/.exec(typed)?.[1];
  return known.find((name) => name === typed) ?? known.find((name) => name === singular);
}

function findGroup(keys: ClusterKeys, typed: string): string {
  const known = [...countsOf(keys).keys()];
  const group = meantGroup(known, typed);
  if (group) return group;
  throw new InputError([
    { message: `there is no group named ${typed}`, remedy: `The groups are ${known.join(", ")}.` },
  ]);
}

/** The nodes that `targets` name, each once, with the name or address that the user gave for it. */
function findNodes({ nodes }: Roster, targets: string[], otherwise = ""): Map<NodeRecord, string> {
  const byAlias = new Map(nodes.flatMap((node) => aliasesOf(node).map((alias) => [alias, node] as const)));
  const aliases = targets.map((target) => target.toLowerCase().replace(/\.$/, ""));
  const problems = aliases
    .filter((alias) => !byAlias.has(alias))
    .map((alias) => {
      const meant = nearest(
        alias,
        nodes.map(({ name }) => name),
      );
      const remedy = `Give a node's name, FQDN or exact address${meant ? `, such as ${meant}` : ""}.${otherwise}`;
      return { message: `the cluster has no node ${alias}`, remedy };
    });
  if (problems.length > 0) throw new InputError(problems);
  return new Map(aliases.map((alias) => [byAlias.get(alias) as NodeRecord, alias]));
}

function argument<Output>(kind: Scalar<Output, unknown>, value: unknown, name: string): Output {
  const reading = { problems: [], typedAs: () => undefined };
  const { keys } = validate(kind, value, name, reading);
  if (keys === undefined) throw new InputError(reading.problems);
  return keys;
}
