import { RELEASE_TYPE } from "../../state/names.js";
import type { ExportedResource, StackExport } from "../state.js";

/** Any text in place of the error makes the next `up` try the release again. */
const WITHHELD = "The release failed. Its error is not kept, as it may quote a secret value.";

export type Deployment = StackExport["deployment"];

/** The Helm releases whose stored error has not been withheld yet. */
export function failedReleases({
  resources = [],
  pending_operations: pending = [],
}: Deployment): ExportedResource[] {
  return [...resources, ...pending.map(({ resource }) => resource)].filter(
    ({ type, initErrors = [] }) => type === RELEASE_TYPE && initErrors.some((text) => text !== WITHHELD),
  );
}

/** Replaces the releases' errors in `deployment`. False if there were none to replace. */
export function withholdReleaseErrors(deployment: Deployment): boolean {
  const failed = failedReleases(deployment);
  for (const release of failed) release.initErrors = [WITHHELD];
  return failed.length > 0;
}
