import type { Spec } from "../model/spec.js";
import { type Host, redact, type Variables } from "./host.js";
import { report } from "./progress.js";

/** Every join or upgrade says these. The first follows from the limit on anonymous callers. The others are about kubeadm's own defaults. */
const ROUTINE =
  /Could not access the cluster-info ConfigMap|The recommended value for "bindAddress"|Using temporary directory/;

/** Runs a script that calls kubeadm with its preflight checks, and passes kubeadm's warnings on. */
export async function runKubeadmScript(
  host: Host,
  spec: Spec,
  script: "init" | "join" | "upgrade" | "check-node",
  variables: Variables,
): Promise<string[]> {
  const IGNORED = spec.ignorePreflightErrors?.join();
  const said = await host.script(script, { ...variables, IGNORED }, spec.timeouts.joinSeconds);
  const warnings = [...new Set(redact(said).split("\n"))].filter((line) => line && !ROUTINE.test(line));
  for (const warning of warnings) report(host.peer.name, "warning", `kubeadm: ${warning}`);
  return warnings;
}
