/** Sets up a new node. What a later edit may change on it is in parts/. */
import { SshError } from "../clients/ssh.js";
import { vaultCaCertificate, vaultNamespace } from "../clients/vault/index.js";
import { keyTypeOf } from "../model/environment.js";
import { OperationError } from "../model/errors.js";
import { kubernetesPackages } from "../model/packages.js";
import type { Group, Spec } from "../model/spec.js";
import type { Peer } from "../model/steps.js";
import { explainSilence } from "../render/silence.js";
import { siteFiles, systemFiles } from "../render/system.js";
import type { Access } from "./access.js";
import type { Host } from "./host.js";
import { applyFirewall, applyMirrors, applyTime } from "./parts/live.js";
import { applyRuntime } from "./parts/runtime.js";
import { waitFor } from "./wait.js";

export { growDisk } from "./parts/live.js";
export { installPrograms, programsOf } from "./parts/programs.js";

/**
 * Logs in to a new VM once cloud-init has finished. That may take a reboot, as after it has upgraded the kernel.
 * `addressesInVCenter` is asked only if it never answers.
 */
export async function awaitFirstBoot(
  access: Access,
  node: Peer,
  firstContactKey: string | undefined,
  bootSeconds: number,
  addressesInVCenter: () => Promise<string[] | undefined>,
): Promise<Host> {
  const logIn = (): Promise<Host> =>
    access.awaitBoot(node, bootSeconds, firstContactKey).catch(async (error: unknown) => {
      if (!(error instanceof OperationError && error.cause instanceof SshError)) throw error;
      const reasons = explainSilence(node.address, await addressesInVCenter(), error.message);
      throw new OperationError([error.message, ...reasons].join("\n  "));
    });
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

/** Has the node get its own host key signed, and gives it the user CAs. Returns that key, and a login that rests on it. */
export async function signHostKey(
  access: Access,
  host: Host,
  node: Peer,
): Promise<{ host: Host; hostKey: string }> {
  const { vault, ssh } = access.contact;
  const hostKey = await host.script("trust", {
    FQDN: node.fqdn,
    KEY_TYPE: keyTypeOf(ssh),
    USER_CAS: access.authorities.user.map((key) => key.trim()).join("\n"),
    SIGN_URL: `${vault.address.replace(/\/+$/, "")}/v1/${vault.hostMount}/sign/${vault.hostRole}`,
    TTL: vault.hostCertSeconds,
    TOKEN: await access.vault.issueNodeToken(node.fqdn),
    NAMESPACE: vaultNamespace(vault),
    VAULT_CA: vaultCaCertificate(),
    PATIENCE_SECONDS: vault.retries > 0 ? 45 : 0,
  });
  // A second login, with no key pinned, proves that the certificate alone now opens the node.
  await access.disconnect(node);
  return { host: await access.awaitBoot(node, 30, ""), hostKey };
}

/** Checks what cloud-init did, parts the clone from its template, and mounts its further disks. */
export async function finishFirstBoot(host: Host, spec: Spec, group: Group): Promise<void> {
  await host.script("first-boot");
  const { extraDisksGiB, extraDiskMounts } = group;
  if (!extraDiskMounts) return;
  const DISKS = extraDisksGiB.map((size, at) => `${size} ${extraDiskMounts[at]}`).join("\n");
  await host.script("mount-disks", { DISKS }, spec.timeouts.joinSeconds);
}

/** All that kubeadm needs but the Kubernetes programs. Only for a node that has not joined. */
export async function prepareSystem(host: Host, spec: Spec, version: string): Promise<void> {
  const { role } = host.peer;
  const seconds = spec.timeouts.joinSeconds;
  const packages = kubernetesPackages(spec, role, version).map(
    ({ command, apt, dnf, tdnf }) => `${command} ${apt}/${dnf}/${tdnf}`,
  );
  await host.script("system", { FILES: systemFiles(), PACKAGES: packages.join("\n") }, seconds);
  await applyFirewall(host, spec);
  await applyMirrors(host, spec);
  await applyRuntime(host, spec, version);
}
