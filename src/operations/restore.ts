import { join } from "node:path";
import semver from "semver";
import { type BackupContents, type BackupKey, openBackup } from "../clients/backup/index.js";
import { withImports } from "../config/imports.js";
import { located } from "../config/index.js";
import { InputError, type Problem } from "../model/errors.js";
import type { Plan } from "../model/plan.js";
import type { ClusterRecord, NodeRecord } from "../model/roster.js";
import type { ReviewedChange } from "../plan/excess.js";
import { planRun } from "../plan/index.js";
import { principalOf } from "../registration/contact.js";
import { type ApplyOptions, type ApplyResult, approve } from "./approval.js";
import { RefusedError } from "./errors.js";
import { backUpBeforeRestore } from "./live/backup.js";
import { readyState } from "./recovery/recover.js";
import { forgetVanished } from "./recovery/vanished.js";
import { type Review, reviewPlan } from "./review/review.js";
import { limitedTo } from "./reviewed-changes.js";
import { Session } from "./session.js";
import { documentOf, type StackTarget } from "./source.js";
import { previousIn, requireCluster, type StackState } from "./state.js";
import { fetchIfStored } from "./stored-backups.js";
import { carryOut } from "./up.js";

export interface RestoreOptions extends ApplyOptions {
  key: BackupKey;
}

export interface RestoreResult extends ApplyResult {
  /** The backup that was taken first, under the same key. Absent if no etcd answered. */
  wayBack?: string;
}

/** A stack with no identity, as after its state was lost, takes a backup of the cluster that it names. */
export function mismatchesOf(
  { manifest, identity, dataId }: BackupContents,
  cluster: ClusterRecord & { dataId?: string },
): Problem[] {
  const problems: Problem[] = [];
  const { name } = cluster.fixed;
  if (cluster.identity ? cluster.identity !== identity : manifest.cluster !== name) {
    problems.push({
      message: `is a backup of another cluster: ${manifest.cluster} (${identity}), not ${name}${cluster.identity ? ` (${cluster.identity})` : ""}`,
      remedy: "Check the file and the stack.",
    });
  } else if (dataId && cluster.dataId && dataId !== cluster.dataId) {
    problems.push({
      message: `has the CA of ${name} but not its data: it was taken from a master whose etcd had started empty`,
      remedy: "Use an earlier backup.",
    });
  }
  const [taken, wanted] = [
    semver.coerce(manifest.kubernetesVersion),
    semver.coerce(cluster.kubernetesVersion),
  ];
  if (!taken || !wanted || taken.major !== wanted.major || ![0, 1].includes(wanted.minor - taken.minor)) {
    problems.push({
      message: `was taken on Kubernetes ${manifest.kubernetesVersion}, and the cluster is to run ${cluster.kubernetesVersion}`,
      remedy: "Use a backup from the same minor version, or from the one before.",
    });
  }
  return problems;
}

/** The nodes that a failed run left half made or half gone. Only vCenter can say whether they keep their VM. */
function nodesInDoubt({ work }: Plan): string[] {
  return work.flatMap(({ node, vm, joins, begun }) =>
    (vm === "keep" || vm === "resize") && (joins || begun?.leaving) ? [node] : [],
  );
}

/** The most that a restore may do to each node. Its review does not ask vCenter, so a node in doubt may be made again. */
export function limitsOf(plan: Plan): ReviewedChange[] {
  const inDoubt = nodesInDoubt(plan);
  return plan.changes.map((change) =>
    inDoubt.includes(change.node) ? { node: change.node, action: "replace", risk: "high" } : change,
  );
}

/**
 * Replaces every master and brings the cluster back from a backup. The workers join it again. `file` may also be "latest",
 * or a name of `listBackups`.
 */
export function restore(target: StackTarget, file: string, options: RestoreOptions): Promise<RestoreResult> {
  return Session.during(target, options, async (session) => {
    const document = documentOf(session.source);
    session.specIn(document);
    // The engine's preview would ask the dead API, so the plan alone is reviewed.
    const state = await readyState(session, options);
    // Keys that are in a program are taken as they were last applied. The run refuses what goes beyond that review.
    const written = state?.clusters.length && !state.chosen ? undefined : session.specIn(document);
    const spec = written ?? requireCluster(state, session.source.stack).spec;
    if (spec.bootstrap === "none")
      throw new RefusedError(
        `${spec.name} has \`bootstrap: none\``,
        "Restore it with the tool that set it up.",
      );
    const sealed = await fetchIfStored(session, spec, file, state?.previous.series);
    session.announce("Opening and verifying the backup");
    const opened = join(session.scratch, "backup.tar.gz");
    const contents = await openBackup(sealed, opened, options.key);

    const previous = previousIn(state);
    const plan = located(spec, () => withImports(spec, planRun(spec, previous, { restore: true })));
    const problems = mismatchesOf(contents, { ...plan.roster.cluster, dataId: state?.dataId });
    if (problems.length > 0) throw new InputError(problems.map((problem) => ({ file, ...problem })));
    const review: Review = {
      ...reviewPlan(plan),
      operation: "restore",
      risk: "high",
      warnings: [
        `All that the cluster has stored since ${contents.manifest.createdAt} is lost, but for a backup that is taken first if etcd answers.`,
        ...nodesInDoubt(plan).map(
          (name) => `An earlier run stopped at ${name}. It is made again if its VM is gone or can't be used.`,
        ),
        ...plan.warnings,
      ],
      fingerprint: { config: document.digest(), state: state?.digest ?? "none", steps: "" },
    };
    if (!(await approve(review, options))) return { applied: false, review };
    session.useConfig(document);
    // A stack that was lost does not say which Cluster is meant.
    const principal = principalOf({ name: spec.name, domain: spec.environment.domain });
    session.engine.setup.choice.chosen ??= { resource: "", name: spec.name, principal, prefix: "" };
    const lost = new Set(spec.environment.pools.filter((pool) => pool.lost).map(({ name }) => name));
    const mastersIn = (found: StackState | undefined): NodeRecord[] =>
      (found?.living ?? []).filter(({ role, pool }) => role === "master" && !lost.has(pool));
    let wayBack: string | undefined;
    const prepare = async (): Promise<void> => {
      await forgetVanished(session, state, mastersIn(state));
      const nodes = mastersIn(await session.readState());
      if (!state?.roster || nodes.length === 0) return;
      // Today's config says how to reach Vault, which may have moved since the last run.
      const cluster = { ...state, roster: { ...state.roster, nodes }, spec };
      wayBack = await backUpBeforeRestore(session, cluster, options.key);
    };
    const env = { DROVER_RESTORE: opened, ...limitedTo(session, limitsOf(plan)) };
    return { ...(await carryOut(session, document, state, review, { ...options, prepare, env })), wayBack };
  });
}
