/** Decides one node's work, all but its wave. */
import { type History, type NodeHistory, SERVING } from "../model/history.js";
import {
  ON_THE_API,
  type Part,
  RENDERED_PARTS,
  type RenderedPart,
  restarts,
  unionOf,
} from "../model/parts.js";
import type { Behind } from "../model/plan.js";
import type { NodeRecord } from "../model/roster.js";
import type { ClusterSight } from "../model/sight.js";
import type { Role, Spec } from "../model/spec.js";
import { type Begun, idleWork, type NodeWork } from "../model/work.js";
import { accidentCauses, builtinCauses, dueMarkCauses } from "./accidents.js";
import { bootOf, keysBehind } from "./boot.js";
import { bootCauses, type Cause, carriedCauses, causesOf, partsCause, recordCauses } from "./changes.js";
import { choreCauses, choresAfter } from "./chores.js";
import type { Fingerprints } from "./fingerprint.js";
import type { Arrival, Identity, Leaver } from "./membership.js";
import { leaverCauses, mendingReason, rejoinCauses, undoneCauses } from "./mending.js";
import { recordOf } from "./records.js";
import type { Rendered } from "./rendered.js";
import type { RequestPlan } from "./requests.js";
import { partsOf, resizeParts } from "./settings.js";

/** What is the same for every node of one run. */
export interface Run {
  spec: Spec;
  history: History;
  version: string;
  templates: Record<string, string>;
  /** Nodes whose VM is in the state and not in vCenter. */
  gone: Set<string>;
  refreshing: boolean;
  sight?: ClusterSight;
  restore: boolean;
  requests: RequestPlan;
  /** Today's live settings of the whole cluster. */
  settings: Fingerprints;
  rendered: Record<Role, Rendered>;
  /** Kubernetes has run on it, so there is something to drain a node in, or for it to leave. */
  hasCluster: boolean;
  /** The nodes that leave for good in this run. */
  leaving: NodeRecord[];
  /** Serials of the nodes that an earlier run was to take out for good. */
  left: Set<number>;
}

export interface NodePlan {
  /** As it will be. For a node that leaves, as it is. */
  record: NodeRecord;
  work: NodeWork;
  causes: Cause[];
  behind: Behind[];
  /** A request asks for its replacement. */
  isRequested?: boolean;
}

/** With `bootstrap: none` drover applies no other part. */
const WITHOUT_KUBERNETES: readonly Part[] = ["runtime", "trust", "time", "disk"];

function historyFor({ history }: Run, { name }: NodeRecord): NodeHistory {
  return history.nodes.get(name) ?? SERVING;
}

function versionFor({ spec, version }: Run): string {
  return spec.bootstrap === "none" ? "" : version;
}

function recordOnNewVm(run: Run, node: Identity, generation: number): NodeRecord {
  return recordOf(run.spec, node, {
    generation,
    boot: bootOf(run.spec, node, run.templates),
    kubernetesVersion: versionFor(run),
    rendered: run.rendered[node.role],
    renewal: run.requests.recorded.requests.renew,
    chores: choresAfter(run.requests, node),
  });
}

export function planArrival(run: Run, { purpose, ...node }: Arrival): NodePlan {
  return {
    record: recordOnNewVm(run, node, 1),
    work: { ...idleWork(node.name), vm: "clone", checksAddress: true, joins: true, takesTurn: false },
    causes: [
      { action: "create", reason: `new ${node.role} in ${node.pool}${purpose ? `, ${purpose}` : ""}` },
    ],
    behind: [],
  };
}

/**
 * The provider fails to delete a VM that is gone, so the state drops such a VM. It does not after a failed run: the engine
 * may have deleted the VM itself, in order to replace it, and then goes on with the clone.
 */
function mustDropVm({ gone, refreshing, history }: Run, { name }: NodeRecord): boolean {
  return gone.has(name) && history.finished && !refreshing;
}

function mayLoseVolumes(run: Run, node: NodeRecord): boolean {
  // A group that is taken out of the file goes as it was last configured.
  const groups = [run.spec, run.history.applied, run.history.spec].flatMap((spec) => spec?.groups ?? []);
  const isDiscarded = groups.find(({ name }) => name === node.group)?.localVolumes === "discard";
  return isDiscarded || !historyFor(run, node).hasVm || run.gone.has(node.name);
}

export function planLeaver(run: Run, { node, reason, abandoned }: Leaver): NodePlan {
  const isDropped = run.gone.has(node.name) ? mustDropVm(run, node) : abandoned;
  const work: NodeWork = {
    ...idleWork(node.name),
    vm: "delete",
    retires: isDropped && historyFor(run, node).hasVm,
    ...(run.spec.bootstrap !== "none" && { before: "leave" }),
    mayLoseVolumes: abandoned || mayLoseVolumes(run, node),
  };
  return { record: node, work, causes: [{ action: "delete", reason }], behind: [] };
}

/** Takes a node that stays from what is done to what the spec says. */
export function planStayer(run: Run, before: NodeRecord): NodePlan {
  const { spec, requests, restore } = run;
  const { hasVm, stage, halfMade, failedContact, begun: earlier } = historyFor(run, before);
  const begun: Begun | undefined = run.left.has(before.serial)
    ? { ...earlier, parts: unionOf(earlier?.parts, ["membership"]), leaving: true }
    : earlier;
  const olderBoot = keysBehind(before.boot, bootOf(spec, before, run.templates));
  const asked = causesOf("replace", {
    "restored from a backup": restore && before.role === "master",
    "replace is requested": requests.replace.has(before.name),
    "roll is requested": requests.roll.has(before.group) && olderBoot.length > 0,
  });
  // A master that was trusted may have started the cluster, and be all there is of it.
  const holdsNoData = stage === "cloned" || before.role === "worker" || hasOtherMember(run, before);
  const needed = causesOf("replace", {
    "its VM is gone": !hasVm || run.gone.has(before.name),
    "an earlier run made its VM, and failed before it was trusted": failedContact,
    "an earlier run left it half made, with other settings": halfMade && holdsNoData && olderBoot.length > 0,
  });
  if (asked.length + needed.length === 0) return planOnSameVm(run, before, begun, olderBoot);
  return planReplacement(run, before, begun, { asked, needed });
}

function hasOtherMember(run: Run, master: NodeRecord): boolean {
  const others = run.history.roster?.nodes.filter(
    ({ name, role }) => role === "master" && name !== master.name,
  );
  return others?.some((other) => historyFor(run, other).stage === "member") ?? false;
}

function planReplacement(
  run: Run,
  before: NodeRecord,
  begun: Begun | undefined,
  { asked, needed }: Record<"asked" | "needed", Cause[]>,
): NodePlan {
  const { hasVm, furthest } = historyFor(run, before);
  const record = recordOnNewVm(run, before, before.generation + 1);
  const isRestored = run.restore && before.role === "master";
  const isRequested = asked.length > 0;
  const edited = recordCauses(before, record);
  // New settings are checked on the old VM before a roll. Any other replacement may be a repair, and must not need that VM.
  const isSound = needed.length === 0 && !begun && !run.requests.replace.has(before.name);
  const checked = isSound ? unionOf(...edited.map(({ parts }) => parts)).filter(restarts) : [];
  const work: NodeWork = {
    ...idleWork(before.name),
    vm: "replace",
    // Only drover's own preview looks for the VM of a node that no request names, and `drover up` then refreshes it.
    retires: hasVm && mustDropVm(run, before) && isRequested,
    checksAddress: !hasVm || run.gone.has(before.name),
    ...(run.hasCluster && !isRestored && { before: "leave" }),
    joins: true,
    parts: isRestored ? [] : checked,
    mayLoseVolumes: mayLoseVolumes(run, before),
    takesTurn: furthest !== "cloned" || run.hasCluster,
    ...(begun && { begun }),
  };
  const causes = [...asked, ...needed, ...bootCauses(before.boot, record.boot), ...edited];
  // A VM that has never been trusted has never served.
  const risked =
    furthest === "cloned" && !begun?.leaving
      ? causes.map((cause) => ({ ...cause, risk: "low" as const }))
      : causes;
  return { record, work, causes: risked, behind: [], isRequested };
}

function planOnSameVm(run: Run, before: NodeRecord, begun: Begun | undefined, olderBoot: string[]): NodePlan {
  const { spec, requests, sight } = run;
  const history = historyFor(run, before);
  const wantedRenewal = requests.recorded.requests.renew;
  const renews = requests.renew && before.renewal !== wantedRenewal;
  const renewal = renews ? wantedRenewal : (begun?.record ?? before).renewal;
  const chores = choresAfter(requests, before, (begun?.record ?? before).chores);
  const { generation, boot } = before;
  const next = recordOf(
    spec,
    before,
    { generation, boot, kubernetesVersion: versionFor(run), renewal, chores },
    before,
  );
  const usable = (parts: readonly Part[] = []): Part[] =>
    parts.filter((part) => spec.bootstrap !== "none" || WITHOUT_KUBERNETES.includes(part));

  const edited = [
    ...recordCauses(before, next),
    ...(renews ? partsCause("renew is requested", usable(partsOf("renew", before.role))) : []),
    // A VM that has yet to join is as its template is, like any new one.
    ...(history.stage === "member" ? choreCauses(requests, before) : []),
    ...(run.restore ? partsCause("registers with the restored cluster", usable(["restored"])) : []),
  ];
  const mended = [
    ...undoneCauses(begun, next, edited),
    ...partsCause(mendingReason(begun), usable(begun?.parts)),
    ...(run.hasCluster
      ? [...rejoinCauses(run.history, begun, next), ...leaverCauses(run.history, run.leaving, before)]
      : []),
    ...partsCause(`an earlier run put off: ${history.putOff.join(", ")}`, usable(history.putOff)),
  ];
  const joins = history.stage !== "member";
  if (sight && !joins) {
    mended.push(...accidentCauses(sight, before, begun), ...builtinCauses(sight, before));
    mended.push(...dueMarkCauses(sight, before, [...edited, ...mended]));
  }
  const causes: Cause[] = [
    ...causesOf("create", { "an earlier run did not get it into the cluster": joins }),
    ...edited,
    ...mended,
    ...carriedCauses([before, next], [run.history.roster?.cluster.settings ?? {}, run.settings]),
  ];

  const resizes = next.cpus !== before.cpus || next.memoryMiB !== before.memoryMiB;
  // With no Kubernetes, the trust command is what waits for a VM that has restarted.
  const afterResize: Part[] = spec.bootstrap === "none" ? ["trust"] : resizeParts(spec, before);
  const asked = usable(unionOf(...causes.map(({ parts }) => parts), resizes ? afterResize : []));
  const isRestarted = resizes || asked.some(restarts);
  const { known, unknown } = olderParts(run, before, history);
  const parts = unionOf(asked, isRestarted ? [...known, ...unknown] : []);
  const caughtUp = parts.filter((part) => !asked.includes(part) && known.some((each) => each === part));
  // A node that is not yet a member is drained by its registration, once it is one.
  const drains = joins ? resizes : isRestarted || causes.some(({ evicts }) => evicts);
  const isEditedOnNode = edited.some((cause) => cause.parts?.some((part) => !ON_THE_API.includes(part)));
  const work: NodeWork = {
    ...idleWork(before.name),
    vm: resizes ? "resize" : "keep",
    ...(drains && run.hasCluster && { before: "drain" }),
    joins,
    parts,
    mayLoseVolumes: mayLoseVolumes(run, before),
    mayBeDown: parts.length > 0 && !isEditedOnNode && !joins && !isRestarted && !begun?.drained,
    takesTurn: history.furthest === "member" || (resizes && history.furthest === "trusted"),
    ...(begun && { begun }),
  };
  const rendered = joins || isRestarted ? run.rendered[before.role] : before.rendered;
  const behind: Behind[] = [
    { node: before.name, keys: olderBoot },
    { node: before.name, keys: joins || isRestarted ? [] : known, until: "restart" },
  ];
  return {
    record: { ...next, ...(rendered && { rendered }) },
    work,
    causes: [...causes, ...partsCause(`catches up on: ${caughtUp.join(", ")}`, caughtUp)],
    behind: behind.filter(({ keys }) => keys.length > 0),
  };
}

/**
 * The parts that this release would write differently, and those of which that is not on record. A restart brings both up to
 * date, and the node's marks skip those that turn out to be.
 */
function olderParts(
  run: Run,
  node: NodeRecord,
  { behind }: NodeHistory,
): Record<"known" | "unknown", RenderedPart[]> {
  const today = run.rendered[node.role];
  const compared = RENDERED_PARTS.filter((part) => today[part] !== undefined);
  // The release that recorded no digests wrote other settings for keepalived and the kubelet, and ran the template's containerd.
  const recorded: Rendered = {
    ...today,
    endpoint: undefined,
    runtime: undefined,
    kubelet: undefined,
    ...node.rendered,
  };
  return {
    known: compared.filter((part) => recorded[part] !== today[part] || behind.some((each) => each === part)),
    unknown: compared.filter((part) => node.rendered?.[part] === undefined),
  };
}
