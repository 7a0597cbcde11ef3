import { addonDigests, type LoadedAddon, loadAddons } from "../config/addon-files.js";
import { projectDirectory } from "../config/project-root.js";
import { digestOf } from "../model/digest.js";
import { InputError } from "../model/errors.js";
import type { Spec } from "../model/spec.js";
import { slowDigest } from "../plan/config-record.js";
import { asStored } from "../render/objects.js";
import { type AppliedAddons, type Sources, sourcesOf } from "../state/addons.js";
import { REVIEWED_FILES } from "../state/names.js";
import { foreseeLosses } from "./data-guard.js";
import { type HeldResource, heldAddonsOfCaller } from "./held-addons.js";
import { isReplay } from "./operation.js";
import { type Removal, removalsOf } from "./removals.js";

export interface AddonSurvey {
  addons: LoadedAddon[];
  removals: Removal[];
  sources: Sources;
  /** Set for a run that leaves the add-ons as they are. It reads none of their files. */
  heldAddons?: HeldResource[];
  /** A digest of what their files hold. */
  addonFiles?: string;
  warnings: string[];
}

/** Reads the add-ons, and refuses what would lose data or was not reviewed. `isCallers`: the CLI works on this cluster. */
export async function surveyAddons(
  spec: Spec,
  applied: AppliedAddons,
  isCallers: boolean,
): Promise<AddonSurvey> {
  const heldAddons = isCallers ? heldAddonsOfCaller() : undefined;
  if (heldAddons) return { addons: [], removals: [], sources: applied.sources, heldAddons, warnings: [] };

  const addons = loadAddons(spec, projectDirectory());
  const digest = digestOf(addonDigests(addons));
  // A saved review is passed around, and a manifest may hold a password.
  const addonFiles = addons.length > 0 ? slowDigest(spec, digest) : digest;
  const reviewed = isCallers ? process.env[REVIEWED_FILES] : undefined;
  if (reviewed && reviewed !== addonFiles) {
    const message = "the add-ons' files have changed since the review";
    throw new InputError([{ message, remedy: "Nothing was changed. Review it again." }]);
  }
  const stored = addons.map((addon) => ({ ...addon, objects: addon.objects.map(asStored) }));
  const removals = isReplay() ? [] : removalsOf(applied, stored);
  const sources = sourcesOf(
    addons.flatMap(({ objects }) => objects),
    applied,
  );
  return {
    addons,
    removals,
    sources,
    addonFiles,
    warnings: await foreseeLosses(removals, applied.kubeconfig),
  };
}
