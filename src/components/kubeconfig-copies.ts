import { parse } from "yaml";
import { sweepAfterExit } from "../registration/sweeper.js";
import { COMMAND_TYPE, childName } from "../state/names.js";
import type { StoredResource } from "../state/resources.js";

/** Each Kubernetes provider that is given this kubeconfig copies it to TMPDIR. The copies go when the program ends. */
export function sweepCopiesOf(kubeconfig: string): void {
  const cluster = parse(kubeconfig)?.clusters?.[0]?.cluster;
  const marks = [cluster?.server, cluster?.["certificate-authority-data"]].filter(Boolean);
  if (marks.length > 0) sweepAfterExit({ kind: "kubeconfig", marks });
}

/** A refresh starts the provider before the program, which may then stop before it gets to the kubeconfig. */
export function sweepStoredCopies(stored: StoredResource[], cluster: string): void {
  const name = `::${childName(cluster, "kubeconfig")}`;
  const text = stored.find(({ type, urn }) => type === COMMAND_TYPE && urn.endsWith(name))?.outputs?.stdout;
  if (typeof text === "string") sweepCopiesOf(text);
}
