import { vaultCaCertificate, vaultNamespace } from "../../clients/vault/index.js";
import { ENV, type TrustInput, type TrustOutput } from "../../model/steps.js";
import { Access } from "../access.js";
import type { Briefing } from "../briefing.js";
import { report } from "../progress.js";
import { growDisk, installPrograms, prepareSystem, supplySite } from "../provision.js";

/** First contact with a VM, and later the renewal of its host certificate and user CAs. */
export function trust(input: TrustInput, briefing: Briefing, previous?: TrustOutput): Promise<TrustOutput> {
  const { node } = input;
  const { spec, contact, roster } = briefing;
  const machine = process.env[ENV.machine] ?? "";
  const recordedKey = previous?.machine === machine ? previous.hostKey : undefined;
  return Access.during(contact, async (access) => {
    if (!recordedKey) report(node.name, "booting");
    const host = await access.awaitBoot(
      node,
      spec.timeouts.bootSeconds,
      recordedKey ?? process.env[ENV.firstContactKey],
    );
    if (!recordedKey || spec.bootstrap === "none") await supplySite(host, spec);

    report(node.name, "trusting");
    const { address, hostMount, hostRole, hostCertSeconds } = contact.vault;
    const hostKey = await host.script("trust", {
      FQDN: node.fqdn,
      USER_CAS: access.authorities.user.map((key) => key.trim()).join("\n"),
      SIGN_URL: `${address.replace(/\/+$/, "")}/v1/${hostMount}/sign/${hostRole}`,
      TTL: hostCertSeconds,
      TOKEN: await access.vault.issueNodeToken(node.fqdn),
      NAMESPACE: vaultNamespace(contact.vault),
      VAULT_CA: vaultCaCertificate(),
    });
    // A second login, with no key pinned, proves that the certificate alone now opens the node.
    await access.disconnect(node);
    const trusted = await access.awaitBoot(node, 30, "");

    if (!recordedKey) await trusted.script("first-boot");
    if (!recordedKey && spec.bootstrap === "kubeadm") {
      // The registration would see to this too, but here all new nodes do it side by side.
      report(node.name, "preparing");
      await prepareSystem(trusted, spec);
      await installPrograms(trusted, spec, roster.cluster.kubernetesVersion);
    }
    if (input.diskGiB) await growDisk(trusted, spec);
    return { machine, hostKey };
  });
}
