/** Works out what is done to the cluster as a whole, from what is done to its nodes. */
import semver from "semver";
import type { ClusterRecord } from "../model/roster.js";
import type { TrustInput } from "../model/steps.js";
import { byKey, choreKeysOf, withoutRequests } from "../plan/requests.js";
import type { PreviousNode } from "./node.js";

/** Taken from the last run's outputs. `before` is left out if that run finished. */
export interface LastRun {
  meant: ClusterRecord;
  before?: ClusterRecord;
  byWatch: boolean;
}

/** The highest version that a member runs, or nothing. One that no node has reached can still be taken back. */
export function runningVersion({ meant, before }: LastRun, nodes: PreviousNode[]): string {
  const members = nodes
    .filter(({ stage }) => stage === "member")
    .map(({ record }) => record.kubernetesVersion);
  // In a restore no master is a member, and the cluster keeps its version all the same.
  const earlier = before?.identity ? [before.kubernetesVersion] : [];
  const [highest] = semver.rsort([...members, ...earlier].filter(Boolean));
  return highest ?? (meant.identity && meant.fixed.bootstrap !== "none" ? meant.kubernetesVersion : "");
}

/** The Vault mounts whose user CA every trusted node accepts. */
function trustedMounts(meant: ClusterRecord, nodes: PreviousNode[]): string[] {
  const [first = meant.userMounts, ...others] = nodes.flatMap(({ inputs }) =>
    inputs.trust ? [(JSON.parse(inputs.trust) as TrustInput).userMounts] : [],
  );
  return first.filter((mount) => others.every((mounts) => mounts.includes(mount)));
}

/** Whether a request, named by its config key, has nodes left to act on. */
function isOpen(key: string, meant: ClusterRecord, nodes: PreviousNode[]): boolean {
  if (key === "renew") return nodes.some(({ record }) => record.renewal !== meant.requests.renew);
  if (key === "rebalance") return true;
  const value = byKey(meant.requests).get(key);
  return nodes.some(({ awaitsReplacement, record }) =>
    choreKeysOf(record).includes(key)
      ? record.chores?.[key] !== value
      : awaitsReplacement && (key === `replace.${record.name}` || key === `roll.${record.group}`),
  );
}

/** Until a rebalance has finished, the old file takes it back: the nodes that it has brought go, and the others stay. */
function unfinishedRebalance(
  meant: ClusterRecord,
  before: ClusterRecord,
  nodes: PreviousNode[],
): Pick<ClusterRecord, "spares" | "goFirst"> {
  if (meant.requests.rebalance === before.requests.rebalance) return {};
  const isNew = (serial: number): boolean => serial >= before.nextSerial;
  return {
    spares: meant.spares?.filter((serial) => isNew(serial) || before.spares?.includes(serial)),
    goFirst: [...(before.goFirst ?? []), ...nodes.map(({ record }) => record.serial).filter(isNew)],
  };
}

/** `startsAnew`: the masters hold no data yet, or a restore has replaced one, so the data lies where the run meant it to. */
export function doneCluster(lastRun: LastRun, nodes: PreviousNode[], startsAnew: boolean): ClusterRecord {
  const { meant, before, byWatch } = lastRun;
  const withVm = new Set(nodes.flatMap(({ hasVm, record }) => (hasVm ? [record.serial] : [])));
  const done: ClusterRecord = {
    ...meant,
    kubernetesVersion: runningVersion(lastRun, nodes) || meant.kubernetesVersion,
    userMounts: trustedMounts(meant, nodes),
    // A node is abandoned once the state has dropped its VM.
    abandoned: meant.abandoned.filter(({ serial }) => !withVm.has(serial)),
  };
  if (!before) return done;
  return {
    ...done,
    ...withoutRequests(meant, before, (key) => isOpen(key, meant, nodes)),
    ...unfinishedRebalance(meant, before, nodes),
    settings: before.settings,
    config: before.config,
    // A count of watch's is in no file, so it stands until watch itself takes it back.
    scaling: byWatch ? meant.scaling : before.scaling,
    dataPlace: (startsAnew ? meant : before).dataPlace ?? {},
  };
}
