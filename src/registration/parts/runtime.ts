import { digestOf } from "../../model/digest.js";
import type { Spec } from "../../model/spec.js";
import { containerdConfig, mirrorFiles, runtimeFiles, sandboxImage, siteFiles } from "../../render/system.js";
import type { Host, Variables } from "../host.js";
import { runTrial } from "./trial.js";

/** Stands for the proxy and the CAs. The release of format 1 marked `runtime` with this alone. */
export function siteMark(spec: Spec): string {
  return digestOf(siteFiles(spec));
}

/** Stands for the settings that containerd reads only when it starts. */
export function runtimeMark(spec: Spec): string {
  return `${siteMark(spec)}-${digestOf(spec.imageRepository)}`;
}

/** What node/lib/containerd.sh makes containerd's configuration from. */
export function containerdVariables(spec: Spec): Variables {
  return {
    CONTAINERD_CONFIG: containerdConfig(spec),
    PAUSE_IMAGE: spec.imageRepository && sandboxImage(spec),
    HAS_MIRRORS: mirrorFiles(spec).length > 0,
  };
}

/** No other part restarts containerd, and this one only if what it reads at its start has changed. */
export async function applyRuntime(host: Host, spec: Spec): Promise<void> {
  const variables = { ...containerdVariables(spec), FILES: runtimeFiles(spec), MARK: runtimeMark(spec) };
  await runTrial(host, "runtime", variables, spec.timeouts.joinSeconds);
}
