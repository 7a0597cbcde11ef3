import { lstatSync, readFileSync } from "node:fs";
import { parseDocument } from "yaml";
import { writeAtomically } from "../../files/atomic.js";
import { InputError, messageOf } from "../../model/errors.js";

/** The names of a kubeconfig's clusters and how many users it has, as text to compare. */
function outlineOf(text: string): string {
  const { clusters, users } = parseDocument(text).toJS() ?? {};
  return JSON.stringify([Array.isArray(clusters) && clusters.map((each) => each?.name), users?.length]);
}

/** Only an empty file or an earlier kubeconfig of this one cluster can go with nothing lost. */
function mayReplace(file: string, kubeconfig: string): boolean {
  const stat = lstatSync(file, { throwIfNoEntry: false });
  if (!stat) return true;
  return (
    stat.isFile() && (stat.size === 0 || outlineOf(readFileSync(file, "utf8")) === outlineOf(kubeconfig))
  );
}

/** Writes a file that only its owner can read, whatever the umask and the mode of the file that it replaces. */
export function saveKubeconfig(file: string, kubeconfig: string): void {
  try {
    if (mayReplace(file, kubeconfig)) {
      writeAtomically(file, kubeconfig);
      return;
    }
  } catch (error) {
    const remedy = "Check that its folder exists, is yours and has room.";
    throw new InputError([{ file, message: `can't be written: ${messageOf(error)}`, remedy }]);
  }
  const message = "exists, and is not a plain file with a kubeconfig of this cluster alone";
  throw new InputError([{ file, message, remedy: "Name another file. KUBECONFIG can list several." }]);
}
