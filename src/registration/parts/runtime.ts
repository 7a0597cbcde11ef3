import { digestOf } from "../../model/digest.js";
import { messageOf, OperationError } from "../../model/errors.js";
import type { Spec } from "../../model/spec.js";
import type { ContainerdConfig } from "../../render/containerd.js";
import { runtimeFiles, runtimeSettings, sandboxImage } from "../../render/runtime.js";
import { siteFiles } from "../../render/system.js";
import type { Host, Variables } from "../host.js";
import { runtimeDownloads } from "./programs.js";
import { runTrial } from "./trial.js";

const CONFIG = "/etc/containerd/config.toml";

/** Stands for all that takes a restart of containerd. Its first half stands for the proxy and the CAs alone. */
export function runtimeMark(spec: Spec, version: string): string {
  return `${digestOf(siteFiles(spec))}-${digestOf(runtimeSettings(spec, version))}`;
}

/** The node's own configuration with drover's settings, as node/lib/containerd.sh takes it. */
export async function containerdVariables(host: Host, spec: Spec, version: string): Promise<Variables> {
  const { containerdConfig } = await import("../../render/containerd.js");
  const present = await host.script("containerd-config");
  let config: ContainerdConfig;
  try {
    config = containerdConfig(present, sandboxImage(spec, version));
  } catch (error) {
    // The parser's further lines quote the file, which may hold a registry's password.
    const { line } = error as { line?: number };
    const reason = `${line ? `line ${line}: ` : ""}${messageOf(error).split("\n")[0]}`;
    throw new OperationError(
      `${CONFIG} can't be read: ${reason}\n  Mend it on the node, and in the template.`,
    );
  }
  return {
    CONTAINERD_CONFIG: config.text,
    MOVED_MIRRORS: config.movedMirrors,
    FORMER_FOLDERS: config.formerFolders.join("\n"),
  };
}

/** Downloads the programs that the node lacks, and has their containerd read its configuration. It puts nothing in place. */
export async function stageRuntime(host: Host, spec: Spec, version: string): Promise<Variables> {
  const { overriddenSettings } = await import("../../render/containerd.js");
  const variables = {
    ...runtimeDownloads(spec, version),
    ...(await containerdVariables(host, spec, version)),
  };
  const merged = await host.script("stage-runtime", variables, spec.timeouts.joinSeconds);
  const overridden = overriddenSettings(merged);
  if (overridden.length === 0) return variables;
  throw new OperationError(
    `A file that ${CONFIG} imports changes ${overridden.join(", ")}, which drover sets.\n` +
      "  Take that out of the file, on the node and in the template. Look in /etc/containerd/conf.d too.",
  );
}

/** No other part restarts containerd, and this one only if its programs, or what it reads at its start, have changed. */
export async function applyRuntime(host: Host, spec: Spec, version: string): Promise<void> {
  const seconds = spec.timeouts.joinSeconds;
  const staged = await stageRuntime(host, spec, version);
  await host.script("updates", {}, seconds);
  await runTrial(
    host,
    "runtime",
    { ...staged, FILES: runtimeFiles(spec), MARK: runtimeMark(spec, version) },
    seconds,
  );
}
