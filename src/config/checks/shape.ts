import type { Problem } from "../../model/errors.js";
import { groupKey } from "../../model/lookup.js";
import { type Group, MASTER_GROUP, type Spec } from "../../model/spec.js";
import { INDEX, nameAt } from "../../plan/seats.js";
import type { ClusterKeys } from "../schema/cluster.js";
import { isHostLabel } from "../schema/names.js";
import { MAX_NODES } from "../schema/node.js";

const MIN_NODES = 3;

export function nodeCount(spec: Spec): number {
  return spec.groups.reduce((sum, { count }) => sum + count, 0);
}

export function* checkCounts(spec: Spec, { nodes, masters, groups }: ClusterKeys): Generator<Problem> {
  const key = groups ? "cluster.groups" : "cluster.nodes";
  const total = nodeCount(spec);
  if (nodes !== undefined && groups) {
    const remedy = "Take nodes out, and give the group worker a count.";
    yield { key: "cluster.nodes", message: "is given together with groups", remedy };
  } else if (nodes !== undefined && nodes < masters) {
    const remedy = `nodes counts the masters too: write ${Math.max(masters, MIN_NODES)} or more.`;
    yield { key, message: `${nodes} nodes are fewer than the ${masters} masters`, remedy };
  } else if (total < MIN_NODES) {
    const message = `a cluster has at least ${MIN_NODES} nodes, masters included, and this one has ${total}`;
    yield { key, message, remedy: groups ? "Raise a group's count." : `Write nodes: ${MIN_NODES} or more.` };
  } else if (total > MAX_NODES) {
    yield {
      key,
      message: `${total} nodes are more than the limit of ${MAX_NODES}`,
      remedy: "Split the cluster.",
    };
  }
  if (groups && Object.hasOwn(groups, MASTER_GROUP)) {
    const remedy = "Count masters with masters, and set their keys under cluster.master.";
    yield { key: `cluster.groups.${MASTER_GROUP}`, message: "is not a worker group", remedy };
  }
}

export function* checkGroups({ groups }: Spec): Generator<Problem> {
  for (const { name, min = 0, max = Infinity, taints } of groups) {
    if (min > max)
      yield {
        key: groupKey(name, "min"),
        message: `${min} is above max, ${max}`,
        remedy: "Lower min or raise max.",
      };
    const slots = taints.map(({ key, effect }) => `${key}:${effect}`);
    const twice = slots.find((slot, place) => slots.indexOf(slot) !== place);
    if (twice)
      yield { key: groupKey(name, "taints"), message: `has ${twice} twice`, remedy: "Keep one of them." };
  }
}

export function* checkNames({ groups, environment }: Spec): Generator<Problem> {
  const owners = new Map<string, string>();
  for (const group of groups) {
    const problem = patternProblem(group, environment.domain) ?? collision(group, owners);
    if (problem) yield { key: groupKey(group.name, "name"), ...problem };
  }
}

function patternProblem(group: Group, domain: string): Problem | undefined {
  const longest = nameAt(group, Math.max(group.count, 1));
  const unknown = /\{[^}]*\}/.exec(longest)?.[0];
  if (unknown)
    return {
      message: `${unknown} is not a placeholder`,
      remedy: "Use {cluster}, {env}, {group}, and {index} or {index:DIGITS}.",
    };
  if (!group.namePattern.match(INDEX)) {
    return {
      message: `has no {index}, so every node would be named ${longest}`,
      remedy: "Add {index} to the pattern.",
    };
  }
  if (isHostLabel(longest) && `${longest}.${domain}`.length <= 253) return undefined;
  return {
    message: `gives the name "${longest}", which is not a host name`,
    remedy: "A node's name has up to 63 lower-case letters, digits and inner hyphens.",
  };
}

function collision(group: Group, owners: Map<string, string>): Problem | undefined {
  for (let index = 1; index <= group.count; index++) {
    const name = nameAt(group, index);
    const owner = owners.get(name);
    if (owner) {
      const message = `the groups ${owner} and ${group.name} would both have a node named ${name}`;
      return { message, remedy: "Give each group a name pattern of its own." };
    }
    owners.set(name, group.name);
  }
  return undefined;
}
