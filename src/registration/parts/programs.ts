import { splitLogin } from "../../model/logins.js";
import type { NodeRecord } from "../../model/roster.js";
import type { Spec } from "../../model/spec.js";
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

function downloadVariables(spec: Spec, version: string, names: string[]): Variables {
  const { url, login } = splitLogin(spec.environment.supply.binariesUrl);
  return {
    ...siteVariables(spec),
    NAMES: names.join(" "),
    VERSION: version,
    BASE_URL: url.replace(/\/+$/, ""),
    LOGIN: login && Buffer.from(`${login.user}:${login.password}`).toString("base64"),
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
}
