import { InputError, type Problem } from "../model/errors.js";
import { groupOf, namesOf, networkOf, poolOf, templateOf } from "../model/lookup.js";
import type { Boot, NodeRecord } from "../model/roster.js";
import type { Spec } from "../model/spec.js";
import { bootOf, Codebook } from "../plan/index.js";
import type { Beginning } from "../state/attempt.js";
import type { Template, Unlisted } from "../state/machine.js";
import { SUCCESSOR } from "../state/names.js";
import { isCurrent } from "../state/node.js";
import {
  CSI_HARDWARE_VERSION,
  checkMachine,
  type MachineArgs,
  retaggingOf,
  type Site,
  takesNoVolumes,
} from "./vsphere/index.js";

export interface ResolvedMachine {
  needs: Omit<MachineArgs, "extraConfig" | "macAddresses" | "transform">;
  /** What its resource name has after the node's. */
  suffix: string;
  /** What it would be cloned with today. */
  boot: Boot;
}

/** For etcd, the copies of it that an upgrade makes, the audit log, and the images of two versions. */
const MASTER_DISK_GIB = 40;

function leastDiskOf({ bootstrap, environment }: Spec, { role }: NodeRecord): number | undefined {
  return role === "master" && bootstrap !== "none" && !environment.linkedClone ? MASTER_DISK_GIB : undefined;
}

/** Finds in vCenter all that each node's VM is made from, and refuses what can't be cloned. */
export async function resolveMachines(
  { spec, previous, plan, ledger, unlisted }: Beginning & { ledger: string[]; unlisted: Unlisted },
  site: Site,
  templates: Map<string, Template>,
): Promise<Map<string, ResolvedMachine>> {
  const machines = new Map<string, ResolvedMachine>();
  const problems: Problem[] = [];
  const codebook = new Codebook(spec, ledger);
  const retiring = new Set(plan.work.flatMap(({ node, retires }) => (retires ? [node] : [])));
  const checks = plan.roster.nodes.map(async (record) => {
    const stored = previous.nodes.get(record.name)?.machine;
    const retires = retiring.has(record.name);
    const needs: ResolvedMachine["needs"] = {
      site,
      record,
      group: groupOf(spec, record),
      pool: poolOf(spec, record),
      network: networkOf(spec, record).name,
      leastDiskGiB: leastDiskOf(spec, record),
      template: templates.get(templateOf(spec, record)),
      hasCsi: spec.cloudProvider?.csi,
      existing: retires ? undefined : stored?.state,
    };
    const kept = new RegExp(`${SUCCESSOR}\\d+$`).exec(stored?.resourceName ?? "")?.[0] ?? "";
    const suffix = retires ? `${SUCCESSOR}${record.generation}` : kept;
    const boot = codebook.concealBoot(bootOf(spec, record, plan.roster.cluster.templates), record.group);
    machines.set(record.name, { needs, suffix, boot });
    try {
      await site.resolve(needs);
      checkMachine(needs);
      if (needs.existing && isCurrent(needs.existing, record))
        needs.retagging = await retaggingOf(site, needs.existing, unlisted);
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      problems.push(...error.problems);
    }
  });
  await Promise.all(checks);
  if (problems.length === 0) return machines;
  // Many nodes share one mistake.
  throw new InputError([
    ...new Map(problems.reverse().map((problem) => [problem.key ?? problem.message, problem])).values(),
  ]);
}

/** The VMs to which the CSI driver could attach no volume, and those of which that can't be known. */
export function csiWarnings(machines: Map<string, ResolvedMachine>): string[] {
  const all = [...machines.values()].flatMap(({ needs }) => (needs.hasCsi ? needs : []));
  const stays = ({ existing, record }: ResolvedMachine["needs"]): boolean =>
    !!existing && isCurrent(existing, record);
  const unfit = all.filter(
    (needs) => stays(needs) && needs.existing && takesNoVolumes(needs.existing.origin),
  );
  const unknown = all.filter((needs) => !stays(needs) && needs.template?.guestId === undefined);
  const [living, fresh] = [unfit, unknown].map((list) => namesOf(list.map(({ record }) => record)));
  const needed = `The CSI driver needs hardware version ${CSI_HARDWARE_VERSION} and a paravirtual SCSI controller`;
  return [
    ...(living ? [`${needed}, which ${living} lack. Replace them, or their pods get no volumes.`] : []),
    ...(fresh
      ? [`${needed}. The OVF item of ${fresh} shows no version, so see to it that it has that one.`]
      : []),
  ];
}
