import { isMap } from "../../config/spelling.js";
import { digestOf } from "../../model/digest.js";
import type { Spec } from "../../model/spec.js";
import { SEALED } from "../../plan/fingerprint.js";

function differences(written: unknown, applied: unknown, path: string): string[] {
  // An encrypted value is taken to be unchanged, because only Pulumi can read it.
  if (typeof written === "string" && written.includes(SEALED)) return [];
  const alike =
    (isMap(written) && isMap(applied)) ||
    (Array.isArray(written) && Array.isArray(applied) && written.length === applied.length);
  if (!alike) return digestOf(written) === digestOf(applied) ? [] : [path];
  const [ours, theirs] = [written, applied] as Record<string, unknown>[];
  return [...new Set([...Object.keys(ours ?? {}), ...Object.keys(theirs ?? {})])].flatMap((key) =>
    differences(ours?.[key], theirs?.[key], path ? `${path}.${key}` : key),
  );
}

/** Where the config on disk differs from the one that was last applied. */
export function unappliedEdits(written: Spec, applied: Spec): string[] {
  const byName = (spec: Spec): object => ({
    ...spec,
    secrets: undefined,
    groups: Object.fromEntries(spec.groups.map((group) => [group.name, group])),
  });
  return differences(byName(written), byName(applied), "");
}
