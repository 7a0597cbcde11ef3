import type { Deletion } from "../clients/kubernetes/holdings.js";
import type { LoadedAddon } from "../config/addon-files.js";
import { digestOf } from "../model/digest.js";
import { groupKindOf, identityOf, type KubeObject, onRemovalOf } from "../model/objects.js";
import { type AppliedAddons, type AppliedObject, type AppliedRelease, hasObjects } from "../state/addons.js";

/** Something of the add-ons that this run deletes. */
export type Removal = (Deletion | { release: AppliedRelease; cause: string }) & {
  /** The add-on that deletes it when it is applied. Left out: the engine does, at the end of the run. */
  by?: string;
};

/** Of the kinds that can hold data, the fields for whose change the provider deletes an object and makes it anew. */
const FIXED_FIELDS: Record<string, RegExp> = {
  PersistentVolumeClaim: /^spec\.(accessModes|selector|storageClassName|volumeName)$/,
  // What is left is the volume's source, such as `csi` or `nfs`.
  PersistentVolume:
    /^spec\.(?!(accessModes|capacity|claimRef|mountOptions|nodeAffinity|persistentVolumeReclaimPolicy|storageClassName|volumeAttributesClassName|volumeMode)$)/,
  "StatefulSet.apps":
    /^spec\.(podManagementPolicy|revisionHistoryLimit|selector|serviceName|volumeClaimTemplates)$/,
  ConfigMap: /^(data|binaryData)$/,
  Secret: /^(data|type)$/,
};

/** `addons` are today's, each object in the form in which the provider gets it. */
export function removalsOf({ objects, releases }: AppliedAddons, addons: LoadedAddon[]): Removal[] {
  const wanted = new Map(
    addons.flatMap(({ name, objects }) =>
      objects.map((object) => [identityOf(object), { object, by: name }]),
    ),
  );
  const removals: Removal[] = [];
  for (const [identity, applied] of objects) {
    const { written: object, takenOver } = applied;
    // The engine only forgets such an object.
    if (onRemovalOf(object) === "keep") continue;
    const next = wanted.get(identity);
    if (!next) removals.push({ object, takenOver, cause: "is in no manifest any more" });
    const fields = next ? replacingFields(applied, next.object) : [];
    // An add-on's own settings are made anew at each edit.
    if (!next || fields.length === 0 || (!takenOver && !next.object.spec)) continue;
    const cause = `must be made anew to change ${fields.join(", ")}`;
    removals.push({ object, takenOver, cause, successor: next.object, by: next.by });
  }
  for (const [name, release] of releases) {
    const next = addons.find((addon) => addon.name === name && addon.chart);
    if (!hasObjects(release) || (next && (next.namespace ?? "default") === release.namespace)) continue;
    const cause = `belongs to the chart ${name}, which is ${next ? "moved to another namespace" : "taken out"}`;
    removals.push({ release, cause, by: next?.name });
  }
  return removals;
}

/** The provider compares the new object with the live one, of which it takes only what the old manifest had. */
function replacingFields({ written, live }: AppliedObject, next: KubeObject): string[] {
  const [before, now, after] = [fieldsOf(written), fieldsOf(live), fieldsOf(next)];
  return Object.keys({ ...before, ...after })
    .filter((field) => FIXED_FIELDS[groupKindOf(next)]?.test(field))
    .filter(
      (field) => digestOf(before[field]) !== digestOf(after[field]) || !isPartOf(after[field], now[field]),
    );
}

function fieldsOf({ spec, ...rest }: KubeObject): Record<string, unknown> {
  const inSpec = Object.entries(spec ?? {}).map(([key, value]) => [`spec.${key}`, value]);
  // The provider drops nulls.
  const text = JSON.stringify(
    { ...rest, ...Object.fromEntries(inSpec) },
    (_key, value) => value ?? undefined,
  );
  return JSON.parse(text);
}

function isPartOf(part: unknown, whole: unknown): boolean {
  if (typeof part !== "object" || part === null) return part === undefined || String(part) === String(whole);
  const fields = (whole ?? {}) as Record<string, unknown>;
  return Object.entries(part).every(([key, value]) => isPartOf(value, fields[key]));
}
