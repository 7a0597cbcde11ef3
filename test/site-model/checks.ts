/** What must hold of a run, and of the site at a story's end. Each function gives what is wrong. */
import { isDeepStrictEqual } from "node:util";
import type { Pool } from "../../src/model/environment.js";
import { groupOf } from "../../src/model/lookup.js";
import type { Part } from "../../src/model/parts.js";
import type { Action, Plan } from "../../src/model/plan.js";
import type { NodeRecord } from "../../src/model/roster.js";
import { keysBehind } from "../../src/plan/boot.js";
import { bootOf } from "../../src/plan/index.js";
import { contentsOf } from "./contents.js";
import type { Effect, Site, Vm } from "./site.js";
import type { Survey } from "./survey.js";

/** The actions of a plan that tell of each effect. A node that is said to join may be drained on its way in. */
const ANNOUNCED_BY: Record<Exclude<Effect["kind"], "touch">, Action[]> = {
  drain: ["restart", "create", "replace", "delete"],
  restart: ["restart", "create", "replace"],
  renew: ["restart", "create", "replace"],
  reboot: ["restart"],
  leave: ["replace", "delete"],
  delete: ["replace", "delete"],
};

export const disturbancesIn = (site: Site, run: number) =>
  site.effects.filter((effect) => effect.run === run && effect.kind !== "touch");

export function* unannounced(site: Site, { changes }: Plan) {
  for (const { node, kind, hasServed } of disturbancesIn(site, site.run)) {
    const { action, reason = "" } = changes.find((change) => change.node === node) ?? {};
    const isTold =
      ANNOUNCED_BY[kind as "drain"].includes(action as Action) ||
      (kind === "drain" && reason.includes("drained"));
    // A VM that a failed run cloned for a node which has no place in the roster has never been anyone's.
    if (!isTold && (hasServed || action))
      yield `${node} had a ${kind}, and the plan said ${action ?? "nothing"}`;
  }
}

/** A master's disturbances follow each other, with none of another master between them. Only a restore takes all at once. */
export function* mastersAtOnce(site: Site, { plan, restore }: Survey) {
  if (restore) return;
  const masters = [...plan.roster.nodes, ...plan.leaving]
    .filter(({ role }) => role === "master")
    .map(({ name }) => name);
  const leaving = plan.leaving.map(({ name }) => name);
  const turns = disturbancesIn(site, site.run)
    .filter(({ node, kind, hasServed }) => hasServed && masters.includes(node) && kind !== "renew")
    .filter(({ node, kind }) => kind !== "delete" || !leaving.includes(node))
    .map(({ node }) => node)
    .filter((node, place, all) => node !== all[place - 1]);
  if (new Set(turns).size < turns.length) yield `masters did not take turns: ${turns.join(", ")}`;
}

/** A rebalance that has finished leaves each pool with its share of a group's workers, give or take a part of one. */
export function* unbalanced({ spec, previous, plan }: Survey) {
  const { cluster, nodes } = plan.roster;
  if (cluster.requests.rebalance === previous.roster?.cluster.requests.rebalance) return;
  for (const group of spec.groups) {
    const weightOf = ({ name, lost, weight }: Pool) =>
      lost || !group.pools.includes(name) ? 0 : spec.placement === "roundRobin" ? Math.sign(weight) : weight;
    const total = spec.environment.pools.reduce((sum, pool) => sum + weightOf(pool), 0);
    for (const pool of spec.environment.pools) {
      const { length } = nodes.filter(
        (node) =>
          node.group === group.name && node.pool === pool.name && !cluster.spares?.includes(node.serial),
      );
      const isOff = Math.abs(length - (group.count * weightOf(pool)) / total) >= 1;
      if (isOff && (group.role === "worker" || weightOf(pool) === 0))
        yield `${pool.name} has ${length} of the group ${group.name} after a rebalance`;
    }
  }
}

/** After runs that failed since `since`, the old file disturbs only nodes which those runs had got to. */
export function* notWithdrawn(site: Site, since: number) {
  const begun = site.effects.filter(({ run }) => run > since && run < site.run).map(({ node }) => node);
  for (const { node, kind } of disturbancesIn(site, site.run)) {
    if (!begun.includes(node))
      yield `${node} had a ${kind} under the old file, though nothing had begun on it`;
  }
}

/** `survey` is of the run that would come next. */
export function* notConverged(site: Site, survey: Survey) {
  const { spec, plan } = survey;
  for (const { node, action, reason } of plan.changes)
    yield `the next plan would ${action} ${node}: ${reason}`;
  for (const { reason } of plan.edits) yield `the next plan has an edit: ${reason}`;
  const { nodes, cluster } = plan.roster;
  const expectSame = function* (what: string, found: unknown[], wanted: unknown[]) {
    if (!isDeepStrictEqual(found.toSorted(), wanted.toSorted())) yield `${what} are ${found}, not ${wanted}`;
  };
  const groups = spec.groups.flatMap(({ name, count }) => Array(count).fill(name));
  yield* expectSame(
    "the nodes' groups",
    nodes.map(({ group }) => group),
    groups,
  );
  const vms = [...site.vms.keys()].filter((name) => !cluster.abandoned.some((node) => node.name === name));
  yield* expectSame(
    "the VMs",
    vms,
    nodes.map(({ name }) => name),
  );
  if (spec.bootstrap !== "none") {
    yield* expectSame("the Nodes", [...site.nodes.keys()], vms);
    const masters = nodes.filter(({ role }) => role === "master").map(({ name }) => site.vms.get(name)?.id);
    yield* expectSame("etcd's members", [...site.members.values()], masters);
  }
  for (const record of nodes) {
    const vm = site.vms.get(record.name);
    for (const wrong of vm ? mismatches(site, survey, record, vm) : []) yield `${record.name} ${wrong}`;
  }
}

function* mismatches(site: Site, { spec, plan }: Survey, record: NodeRecord, vm: Vm) {
  const group = groupOf(spec, record);
  if (vm.cpus !== group.cpus || vm.memoryMiB !== group.memoryMiB) yield "has the wrong size";
  if (vm.diskGiB < (group.diskGiB ?? 0)) yield "has too small a disk";
  if (vm.folder !== spec.environment.folder) yield "is in the wrong folder";
  const told = plan.behind.flatMap(({ node, keys }) => (node === vm.name ? keys : []));
  const older = keysBehind(vm.boot, bootOf(spec, record));
  if (!isDeepStrictEqual(told.toSorted(), older.toSorted()))
    yield `is behind in [${older}], and the plan says [${told}]`;

  const node = site.nodes.get(vm.name);
  // A grown disk can't be taken back, and requests.ts judges the certificates.
  const { disk, certificates: _, ...wanted } = contentsOf(spec, record);
  if (Number(vm.parts.disk) < Number(disk)) yield "has not grown its file system";
  const found = { ...vm.parts, ...node?.parts, builtins: site.shared.builtins };
  for (const [part, content] of Object.entries(wanted)) {
    if (found[part as Part] !== content) yield `has ${part} ${found[part as Part]}, not ${content}`;
  }
  if (spec.bootstrap === "none") return;
  if (spec.kubernetesVersion && vm.parts.version !== spec.kubernetesVersion) yield `runs ${vm.parts.version}`;
  for (const part of vm.role === "master" ? (["version", "controlPlane", "etcd"] as const) : [])
    if (site.shared[part] !== vm.parts[part]) yield `has another ${part} than kubeadm has stored`;
  if (!site.isReady(vm)) yield "is not Ready";
  if (node?.isCordoned) yield "is cordoned";
  if (node?.isAvoided) yield "is avoided by the scheduler";
  if (vm.isAhead) yield "has not followed the restore";
  if (vm.role === "master" && !vm.holdsEndpoint) yield "does not run keepalived";
}
