import type { Change, Edit, Facts, Risk } from "../model/plan.js";
import type { NodeRecord, Roster } from "../model/roster.js";
import type { ClusterSight } from "../model/sight.js";
import type { Spec } from "../model/spec.js";
import { configRecordOf, LISTED, settingsOf, slowDigest } from "./config-record.js";
import { configFieldsOf, explain, pathsIn } from "./fields.js";
import { describeDifference, differingKeys, digest, type Fingerprints, prefixed } from "./fingerprint.js";
import { keyAt } from "./keys/paths.js";
import { groupSection } from "./keys.js";

const FILES = "files of ";
const ENCRYPTED = "encrypted ";
/** These entries only word the reason for an edit of their setting. */
const FIELD = "field ";

/** The next `ClusterRecord.config`. What this run has not read stays as it is on record. */
export function nextConfig(
  spec: Spec,
  last: Fingerprints | undefined,
  facts: Facts,
): Fingerprints | undefined {
  // A run of watch acts on the config that was last applied.
  if (facts.watchRequest) return last;
  const files = spec.addons.flatMap(({ name }) => {
    const [key, read] = [`${FILES}addons.${name}`, facts.addonFiles?.[name]];
    const value = read ? `scrypt:${slowDigest(spec, read)}` : last?.[key];
    return value ? [[key, value]] : [];
  });
  return {
    ...configRecordOf(spec, last, facts.ledger !== undefined),
    ...prefixed(FIELD, configFieldsOf(spec)),
    ...Object.fromEntries(files),
    ...prefixed(ENCRYPTED, spec.secrets?.ciphertexts ?? {}),
  };
}

/** With the applied config at hand, values are compared as they are, secrets included. */
function comparable(spec: Spec): Fingerprints {
  return Object.fromEntries(
    [...settingsOf(spec)].map(([key, { value, shown }]) => [key, shown ?? digest(value) ?? ""]),
  );
}

/** The edited settings that no change to a node tells of. */
export function editsOf(
  spec: Spec,
  previous: Roster | undefined,
  next: { roster: Roster; changes: Change[] },
  { applied, sight }: Facts,
): Edit[] {
  const recorded = previous?.cluster.config;
  const [before, after] = applied
    ? [comparable(applied), comparable(spec)]
    : [recorded, next.roster.cluster.config];
  if (!previous?.nodes.length || !before || !after) return [];
  const keys = differingKeys(before, after)
    .filter((key) => !key.startsWith(FIELD))
    // Release 0.1.0 had other defaults for Vault. What they mean for nodes shows on the nodes.
    .filter((key) => recorded || !key.startsWith("env.vault."));
  const whole = keys.filter((key) => before[key] === LISTED || after[key] === LISTED);
  const comesOrGoes = (key: string): boolean => before[key] === undefined || after[key] === undefined;
  const told = toldBy(next.changes, [...previous.nodes, ...next.roster.nodes]);
  const [oldFields, newFields] = [fieldsOn(recorded), fieldsOn(next.roster.cluster.config)];
  const fieldReasons = (key: string): string => {
    // A roster may have the setting and none of its fields.
    const isUnknown =
      whole.includes(key) || (before[key] !== undefined && pathsIn(oldFields, key).length === 0);
    const explanations = isUnknown || isOrder(key) ? [] : explain(key, oldFields, newFields);
    return explanations.map(({ reason }) => reason).join("; ");
  };
  return keys
    .filter((key) => !whole.some((section) => key.startsWith(`${section}.`)))
    .filter((key) => !told(key) && !(isAside(key) && comesOrGoes(key)))
    .filter(
      (key) => !isOrder(key) || !keys.some((other) => other.startsWith(`${key}.`) && comesOrGoes(other)),
    )
    .map((key) =>
      key === "networkPolicy"
        ? policyEdit(spec, sight)
        : {
            key,
            reason: fieldReasons(key) || reasonOf(key, before[key], after[key]),
            risk: riskOfEdit(key, before[key], after[key]),
          },
    );
}

/** A cluster that can't be asked is taken to have policies. */
function policyEdit({ networkPolicy }: Spec, sight: ClusterSight | undefined): Edit {
  const key = "networkPolicy";
  const change = networkPolicy
    ? "NetworkPolicies begin to be enforced"
    : "drover no longer enforces NetworkPolicies";
  if (sight && !sight.hasPolicies) return { key, reason: `${change}; the cluster has none`, risk: "low" };
  const optOut = networkPolicy ? ", which may cut pods off; networkPolicy: false leaves them ignored" : "";
  return { key, reason: `${change}; the cluster ${sight ? "has" : "may have"} some${optOut}`, risk: "high" };
}

function fieldsOn(config: Fingerprints = {}): Fingerprints {
  const entries = Object.entries(config).filter(([key]) => key.startsWith(FIELD));
  return Object.fromEntries(entries.map(([key, text]) => [key.slice(FIELD.length), text]));
}

/** These come and go with a setting, whose own edit is listed. */
function isAside(key: string): boolean {
  return key.startsWith(FILES) || key.startsWith(ENCRYPTED);
}

function isOrder(key: string): boolean {
  return key === "addons" || key === "env.pools";
}

/** Whether a change to a node that the key bears on names the key, or comes of the group or override that it stands for. */
function toldBy(changes: Change[], nodes: NodeRecord[]): (key: string) => boolean {
  const groups = new Map(nodes.map(({ name, group }) => [name, groupSection(group)]));
  const told = new Set<string>();
  for (const { node, action, values = {} } of changes) {
    const group = groups.get(node) ?? "";
    if (action === "create" || action === "delete") told.add(group);
    if (action === "delete") told.add("remove");
    // A change may name a field inside a key, such as `labels.tier` or `kubelet.maxPods`.
    for (const name of Object.keys(values).flatMap((key) => [key, key.split(".")[0]])) {
      told.add(`overrides.${node}`);
      for (const section of ["", "env.", `${group}.`, `overrides.${node}.`]) told.add(`${section}${name}`);
    }
  }
  return (key) => told.has(key);
}

function reasonOf(key: string, before: string | undefined, after: string | undefined): string {
  if (key.startsWith(FILES)) return `the ${key} change`;
  if (key.startsWith(ENCRYPTED))
    return `${key.slice(ENCRYPTED.length)} is encrypted anew, and may have changed`;
  if (isOrder(key)) return `the order of ${key} changes`;
  if (after === LISTED) return `${key} is added`;
  // A flag that is off is not on record.
  if (before === "true" || after === "true") return `${key} ${before ?? false} -> ${after ?? false}`;
  return describeDifference(key, before, after);
}

function riskOfEdit(key: string, before: string | undefined, after: string | undefined): Risk {
  if (key.startsWith(ENCRYPTED)) {
    const restarts = keyAt(key.slice(ENCRYPTED.length).split("."))?.key.change === "restart";
    return restarts ? "high" : "low";
  }
  if (after === undefined && (key === "protect" || key.startsWith("addons."))) return "high";
  // A Service whose address is no longer listed gets another.
  if (key === "loadBalancer" && before !== undefined) return "high";
  if (key.endsWith(".localVolumes") && after === "discard") return "high";
  return key === "drain.force" && after !== undefined ? "medium" : "low";
}
