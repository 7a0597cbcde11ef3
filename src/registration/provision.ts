import { digestOf } from "../model/digest.js";
import { splitLogin } from "../model/logins.js";
import type { NodeRecord } from "../model/roster.js";
import type { Spec } from "../model/spec.js";
import { containerdConfig, sandboxImage, siteFiles, systemFiles } from "../render/system.js";
import type { Host } from "./host.js";

/** The settings that containerd reads only when it starts. */
export function runtimeDigest(spec: Spec): string {
  return digestOf(siteFiles(spec));
}

export async function supplySite(host: Host, spec: Spec): Promise<void> {
  const { bootSeconds, joinSeconds } = spec.timeouts;
  const NTP_SERVERS = spec.environment.supply.ntpServers.join(" ");
  await host.script(
    "site",
    { FILES: siteFiles(spec), NTP_SERVERS, BOOT_SECONDS: bootSeconds },
    bootSeconds + joinSeconds,
  );
}

export async function prepareSystem(host: Host, spec: Spec): Promise<void> {
  const variables = {
    FILES: systemFiles(spec),
    CONTAINERD_CONFIG: containerdConfig(spec),
    PAUSE_IMAGE: spec.imageRepository && sandboxImage(spec),
    RUNTIME: runtimeDigest(spec),
    KEEPALIVED: host.peer.role === "master" && spec.endpoint,
  };
  await host.script("prepare", variables, spec.timeouts.joinSeconds);
}

export function programsOf({ role }: Pick<NodeRecord, "role">): string[] {
  return role === "master" ? ["kubeadm", "kubelet", "kubectl"] : ["kubeadm", "kubelet"];
}

export async function installPrograms(
  host: Host,
  spec: Spec,
  version: string,
  { names = programsOf(host.peer), stageOnly = false } = {},
): Promise<void> {
  const { url, login } = splitLogin(spec.environment.supply.binariesUrl);
  const variables = {
    NAMES: names.join(" "),
    VERSION: version,
    BASE_URL: url.replace(/\/+$/, ""),
    LOGIN: login && Buffer.from(`${login.user}:${login.password}`).toString("base64"),
    STAGE_ONLY: stageOnly,
  };
  await host.script("binaries", variables, spec.timeouts.joinSeconds);
}

export async function growDisk(host: Host, spec: Spec): Promise<void> {
  await host.script("grow", {}, spec.timeouts.joinSeconds);
}
