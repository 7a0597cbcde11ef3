/** Sets up a new node. What a later edit may change on it is in parts/. */
import type { Spec } from "../model/spec.js";
import { siteFiles, systemFiles } from "../render/system.js";
import type { Host } from "./host.js";
import { applyMirrors, applyTime } from "./parts/live.js";
import { applyRuntime } from "./parts/runtime.js";

export { growDisk } from "./parts/live.js";
export { installPrograms, programsOf } from "./parts/programs.js";

/** The proxy, the private CAs and the time, which a node needs before it can be trusted. */
export async function supplySite(host: Host, spec: Spec): Promise<void> {
  const { bootSeconds, joinSeconds } = spec.timeouts;
  await host.script("site", { FILES: siteFiles(spec), BOOT_SECONDS: bootSeconds }, bootSeconds + joinSeconds);
  await applyTime(host, spec);
}

/** All that kubeadm needs but the Kubernetes programs. Only for a node that has not joined. */
export async function prepareSystem(host: Host, spec: Spec): Promise<void> {
  const KEEPALIVED = host.peer.role === "master" && spec.endpoint;
  await host.script("system", { FILES: systemFiles(), KEEPALIVED }, spec.timeouts.joinSeconds);
  await applyMirrors(host, spec);
  await applyRuntime(host, spec);
}
