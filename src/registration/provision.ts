/** Sets up a new node. What a later edit may change on it is in parts/. */
import { SshError } from "../clients/ssh.js";
import type { Spec } from "../model/spec.js";
import { siteFiles, systemFiles } from "../render/system.js";
import type { Host } from "./host.js";
import { applyMirrors, applyTime } from "./parts/live.js";
import { applyRuntime } from "./parts/runtime.js";
import { waitFor } from "./wait.js";

export { growDisk } from "./parts/live.js";
export { installPrograms, programsOf } from "./parts/programs.js";

/** Logs in to a new VM once cloud-init has finished. That may take a reboot, as after it has upgraded the kernel. */
export async function awaitFirstBoot(logIn: () => Promise<Host>, bootSeconds: number): Promise<Host> {
  let host = await logIn();
  const settled = async (): Promise<Host> => {
    const said = await host
      .script("settle", { BOOT_SECONDS: bootSeconds }, bootSeconds + 120)
      .catch((error) => {
        if (error instanceof SshError) return "reboots";
        throw error;
      });
    if (!said.includes("reboots")) return host;
    await host.connection.close();
    host = await logIn();
    throw new SshError("it keeps rebooting.\n  Look at power_state in cloudInit and in the template.");
  };
  return waitFor(`the first boot of ${host.peer.name}`, 2 * bootSeconds, settled, SshError);
}

/** The proxy, the private CAs and the time, which a node needs before it can be trusted. */
export async function supplySite(host: Host, spec: Spec): Promise<void> {
  await host.script("site", { FILES: siteFiles(spec) }, spec.timeouts.joinSeconds);
  await applyTime(host, spec);
}

/** All that kubeadm needs but the Kubernetes programs. Only for a node that has not joined. */
export async function prepareSystem(host: Host, spec: Spec): Promise<void> {
  const KEEPALIVED = host.peer.role === "master" && spec.endpoint;
  await host.script("system", { FILES: systemFiles(), KEEPALIVED }, spec.timeouts.joinSeconds);
  await applyMirrors(host, spec);
  await applyRuntime(host, spec);
}
