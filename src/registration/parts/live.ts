/** The small parts that a node takes while it serves. */
import { digestOf } from "../../model/digest.js";
import { messageOf } from "../../model/errors.js";
import type { Spec } from "../../model/spec.js";
import { apiServerDefaults } from "../../render/api-server.js";
import { firewalldFiles, ufwRules } from "../../render/firewall.js";
import { isTunnelled } from "../../render/flannel.js";
import { mirrorFiles } from "../../render/mirrors.js";
import { TUNNEL_LINK } from "../../render/system.js";
import type { Host } from "../host.js";
import { mark, unmark } from "../inspect.js";
import type { Job } from "../job.js";
import { report } from "../progress.js";

export async function applyTime(host: Host, spec: Spec): Promise<void> {
  const { ntpServers } = spec.environment.supply;
  const variables = { NTP_SERVERS: ntpServers.join(" "), MARK: digestOf(ntpServers) };
  await host.script("time", variables, spec.timeouts.joinSeconds);
}

export async function applyMirrors(host: Host, spec: Spec): Promise<void> {
  const FILES = mirrorFiles(spec);
  const { registryLogins = {}, registryMirrors } = spec.environment.supply;
  const LOGIN_ONLY = Object.keys(registryLogins)
    .filter((name) => !Object.hasOwn(registryMirrors, name))
    .join(" ");
  await host.script("mirrors", { FILES, LOGIN_ONLY, MARK: digestOf(FILES) });
}

export async function applyFirewall(host: Host, spec: Spec): Promise<void> {
  const { role } = host.peer;
  const rules = { FIREWALLD_FILES: firewalldFiles(spec, role), UFW_RULES: ufwRules(spec, role).join("\n") };
  await host.script("firewall", rules, spec.timeouts.joinSeconds);
  if (isTunnelled(spec)) await host.script("tunnel", { FILES: [TUNNEL_LINK] });
}

/** Reports, and returns, what there is to say of space that pods do not get. */
export async function growDisk(host: Host, spec: Spec, IF_LARGER = false): Promise<string[]> {
  const warnings = (await host.script("grow", { IF_LARGER }, spec.timeouts.joinSeconds))
    .split("\n")
    .filter(Boolean);
  for (const warning of warnings) report(host.peer.name, "warning", warning);
  return warnings;
}

export async function applyDisk({ host, briefing, record }: Job): Promise<void> {
  if (record.diskGiB === undefined) {
    // A new master's disk is larger by default. As nobody asked for that, a template that can't use it is no fault.
    if (record.role === "master")
      await growDisk(host, briefing.spec, true).catch((error) =>
        report(record.name, "warning", messageOf(error)),
      );
    return;
  }
  await unmark(host, "disk");
  await growDisk(host, briefing.spec);
  await mark(host, { disk: record.diskGiB.toString() });
}

/** The API server watches its rules for logins, and takes up new ones as it runs. */
export async function applyLogins({ host, briefing, record }: Job): Promise<void> {
  if (record.role !== "master") return;
  const { files } = apiServerDefaults(briefing.spec, record.kubernetesVersion);
  const FILES = files.filter(({ path }) => path.endsWith("/authentication.json"));
  await unmark(host, "logins");
  await host.script("files", { FILES });
  await mark(host, { logins: digestOf(FILES) });
}
