import { groupOf } from "../../model/lookup.js";
import { ENV, type TrustInput, type TrustOutput } from "../../model/steps.js";
import { Access } from "../access.js";
import { type Briefing, recordOf, workOf } from "../briefing.js";
import type { Host } from "../host.js";
import { SET_UP, setUpLeftovers } from "../life.js";
import { runPhases, situationOf } from "../phases.js";
import { report, reportLeftovers } from "../progress.js";
import {
  awaitFirstBoot,
  finishFirstBoot,
  growDisk,
  installPrograms,
  prepareSystem,
  signHostKey,
  supplySite,
} from "../provision.js";
import { takeAddresses } from "../sighting.js";

/** First contact with a VM, and later the renewal of its host certificate and user CAs. */
export function trust(
  { node }: TrustInput,
  briefing: Briefing,
  previous?: TrustOutput,
): Promise<TrustOutput> {
  const { spec, contact, roster } = briefing;
  const record = recordOf(briefing, node.name);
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
        host = hostKey
          ? await access.awaitBoot(node, bootSeconds, hostKey)
          : await awaitFirstBoot(access, node, process.env[ENV.firstContactKey], bootSeconds, async () =>
              takeAddresses(machine),
            );
        situation.loggedIn = true;
      },
      async logInIfUp() {
        const found = await access.connectIfUp(node);
        situation.loggedIn = found !== undefined;
        if (found) host = found;
      },
      supplySite: () => supplySite(host, spec),
      async signHostKey() {
        report(node.name, "trusting");
        ({ host, hostKey } = await signHostKey(access, host, node));
      },
      finishFirstBoot: () => finishFirstBoot(host, spec, groupOf(spec, record)),
      prepareSystem() {
        report(node.name, "preparing");
        return prepareSystem(host, spec, roster.cluster.kubernetesVersion);
      },
      installPrograms: () => installPrograms(host, spec, roster.cluster.kubernetesVersion),
      async growDisk() {
        if (record.diskGiB) await growDisk(host, spec);
      },
    });
    if (situation.work.joins && spec.bootstrap !== "none" && node.name !== briefing.firstMaster)
      report(
        node.name,
        "waiting",
        `for its turn to join${node.role === "master" ? ", as masters join one by one" : ""}`,
      );
    return { machine, hostKey, ...reportLeftovers(node.name, setUpLeftovers(situation)) };
  });
}
