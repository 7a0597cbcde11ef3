import { splitLogin } from "../../model/logins.js";
import { runtimeFor } from "../../model/releases.js";
import type { NodeRecord } from "../../model/roster.js";
import type { Spec } from "../../model/spec.js";
import { runtimeArchives, runtimeUrlOf } from "../../render/runtime.js";
import { siteFiles } from "../../render/system.js";
import type { Host, Variables } from "../host.js";

export function programsOf({ role }: Pick<NodeRecord, "role">): string[] {
  return role === "master" ? ["kubeadm", "kubelet", "kubectl"] : ["kubeadm", "kubelet"];
}

/** Downloads go by the stack file's proxy and CAs, which the node itself gets only with its `runtime` part. */
export function siteVariables(spec: Spec): Variables {
  const [proxy, cas] = siteFiles(spec);
  return { PROXY: proxy.content, SITE_CAS: cas.content };
}

/** What node/lib/download.sh needs. `keys` are those to check when a download fails. */
function serverVariables(spec: Spec, server: string, keys: string): Variables {
  const { url, login } = splitLogin(server);
  return {
    ...siteVariables(spec),
    BASE_URL: url.replace(/\/+$/, ""),
    LOGIN: login && Buffer.from(`${login.user}:${login.password}`).toString("base64"),
    SOURCE: keys,
  };
}

function downloadVariables(spec: Spec, version: string, names: string[]): Variables {
  const server = serverVariables(spec, spec.environment.supply.binariesUrl, "kubernetesVersion, binariesUrl");
  return { ...server, NAMES: names.join(" "), VERSION: version };
}

/** What node/lib/runtime-programs.sh needs for a node of that Kubernetes version. */
export function runtimeDownloads(spec: Spec, version: string): Variables {
  const runtime = runtimeFor(version, spec.containerdVersion);
  const versions: Record<string, string> = { ...runtime, staticContainerd: runtime.containerd };
  const rows = Object.entries(runtimeArchives(runtime, "ARCH")).map(
    ([name, { file, checksums }]) => `${name} ${versions[name]} ${file} ${checksums}`,
  );
  return {
    ...serverVariables(spec, runtimeUrlOf(spec), "containerdVersion, runtimeUrl"),
    ARCHIVES: rows.join("\n"),
  };
}

export async function installPrograms(
  host: Host,
  spec: Spec,
  version: string,
  { names = programsOf(host.peer), stageOnly = false } = {},
): Promise<void> {
  const variables = { ...downloadVariables(spec, version, names), STAGE_ONLY: stageOnly };
  await host.script("binaries", variables, spec.timeouts.joinSeconds);
}

/** For a node that is about to be replaced: its successor must be able to get the programs. */
export async function checkProgramsExist(host: Host, spec: Spec, version: string): Promise<void> {
  const variables = downloadVariables(spec, version, programsOf(host.peer));
  await host.script("check-downloads", variables, spec.timeouts.joinSeconds);
  await host.script("check-runtime-downloads", runtimeDownloads(spec, version), spec.timeouts.joinSeconds);
}
