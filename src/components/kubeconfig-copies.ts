import { parse } from "yaml";
import { sweepAfterExit } from "../registration/sweeper.js";

/** Each Kubernetes provider that is given this kubeconfig copies it to TMPDIR. The copies go when the program ends. */
export function sweepCopiesOf(kubeconfig: string): void {
  const cluster = parse(kubeconfig)?.clusters?.[0]?.cluster;
  const marks = [cluster?.server, cluster?.["certificate-authority-data"]].filter(Boolean);
  if (marks.length > 0) sweepAfterExit({ kind: "kubeconfig", marks });
}
