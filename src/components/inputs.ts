import type { NodeRecord, Roster } from "../model/roster.js";
import type { Spec } from "../model/spec.js";
import type { GateInput, RegisterInput, TrustInput } from "../model/steps.js";
import { liveKeysOf, partsOf } from "../plan/settings.js";
import { peerOf } from "../registration/contact.js";
import type { Survey } from "./survey.js";

function liveSettings({ cluster }: Roster, record: NodeRecord): Record<string, string> {
  const keys = liveKeysOf(record).filter((key) => partsOf(key, record.role).some((part) => part !== "trust"));
  return Object.fromEntries(
    keys.flatMap((key) => (cluster.settings[key] ? [[key, cluster.settings[key]]] : [])),
  );
}

/** It changes on every attempt at a restart, and at a replacement that no stored leave goes before. */
export function gateInput({ previous, resized, replaced }: Survey, record: NodeRecord): GateInput {
  const stored = previous.nodes.get(record.name);
  const isDue =
    resized.has(record.name) || (replaced.has(record.name) && !(stored?.registered && stored.machine));
  return { step: "gate", node: peerOf(record), passes: (stored?.passes ?? 0) + Number(isDue) };
}

export function trustInput(spec: Spec, roster: Roster, record: NodeRecord): TrustInput {
  return {
    step: "trust",
    node: peerOf(record),
    userMounts: roster.cluster.userMounts,
    hostMount: spec.environment.vault.hostMount,
    renew: roster.cluster.requests.renew,
    ...(spec.bootstrap === "none" && {
      diskGiB: record.diskGiB,
      settings: { ...record.settings, ...liveSettings(roster, record) },
    }),
  };
}

export function registerInput(roster: Roster, record: NodeRecord): RegisterInput {
  const { epoch, kubernetesVersion, cpus, memoryMiB, diskGiB } = record;
  return {
    step: "register",
    node: peerOf(record),
    epoch,
    kubernetesVersion,
    cpus,
    memoryMiB,
    diskGiB,
    taints: record.taints.map(({ key, value, effect }) => `${key}${value ? `=${value}` : ""}:${effect}`),
    restart: record.settings,
    live: liveSettings(roster, record),
    renew: roster.cluster.requests.renew,
  };
}
