import { vaultCaCertificate, vaultNamespace } from "../../clients/vault/index.js";
import { ENV, type Peer, type TrustInput, type TrustOutput } from "../../model/steps.js";
import { Access } from "../access.js";
import { type Briefing, workOf } from "../briefing.js";
import type { Host } from "../host.js";
import { SET_UP, setUpLeftovers } from "../life.js";
import { runPhases, situationOf } from "../phases.js";
import { report, reportLeftovers } from "../progress.js";
import { awaitFirstBoot, growDisk, installPrograms, prepareSystem, supplySite } from "../provision.js";

/** First contact with a VM, and later the renewal of its host certificate and user CAs. */
export function trust(
  { node }: TrustInput,
  briefing: Briefing,
  previous?: TrustOutput,
): Promise<TrustOutput> {
  const { spec, contact, roster } = briefing;
  const machine = process.env[ENV.machine] ?? "";
  let hostKey = previous?.machine === machine ? previous.hostKey : "";
  const situation = situationOf(workOf(briefing, node.name), node.role, spec.bootstrap !== "none");
  situation.isFirstContact = hostKey === "";
  return Access.during(contact, async (access) => {
    let host: Host;
    await runPhases(SET_UP, situation, {
      async awaitBoot() {
        if (!hostKey) report(node.name, "booting");
        const { bootSeconds } = spec.timeouts;
        const logIn = (): Promise<Host> =>
          access.awaitBoot(node, bootSeconds, hostKey || process.env[ENV.firstContactKey]);
        host = await (hostKey ? logIn() : awaitFirstBoot(logIn, bootSeconds));
        situation.loggedIn = true;
      },
      async logInIfUp() {
        const found = await access.connectIfUp(node);
        situation.loggedIn = found !== undefined;
        if (found) host = found;
      },
      supplySite: () => supplySite(host, spec),
      async signHostKey() {
        hostKey = await signHostKey(access, host, node);
        // A second login, with no key pinned, proves that the certificate alone now opens the node.
        await access.disconnect(node);
        host = await access.awaitBoot(node, 30, "");
      },
      finishFirstBoot: () => host.script("first-boot"),
      prepareSystem() {
        report(node.name, "preparing");
        return prepareSystem(host, spec);
      },
      installPrograms: () => installPrograms(host, spec, roster.cluster.kubernetesVersion),
      async growDisk() {
        if (roster.nodes.find(({ name }) => name === node.name)?.diskGiB) await growDisk(host, spec);
      },
    });
    return { machine, hostKey, ...reportLeftovers(node.name, setUpLeftovers(situation)) };
  });
}

/** Has the node get its own host key signed, and gives it the user CAs. Returns that key. */
async function signHostKey(access: Access, host: Host, { name, fqdn }: Peer): Promise<string> {
  const { vault } = access.contact;
  report(name, "trusting");
  return host.script("trust", {
    FQDN: fqdn,
    USER_CAS: access.authorities.user.map((key) => key.trim()).join("\n"),
    SIGN_URL: `${vault.address.replace(/\/+$/, "")}/v1/${vault.hostMount}/sign/${vault.hostRole}`,
    TTL: vault.hostCertSeconds,
    TOKEN: await access.vault.issueNodeToken(fqdn),
    NAMESPACE: vaultNamespace(vault),
    VAULT_CA: vaultCaCertificate(),
    PATIENCE_SECONDS: vault.retries > 0 ? 45 : 0,
  });
}
