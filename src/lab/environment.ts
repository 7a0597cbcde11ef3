import { existsSync, statSync } from "node:fs";
import { rm, writeFile } from "node:fs/promises";
import { messageOf } from "../model/errors.js";
import { cacheFolder } from "./cache.js";
import { type LabFolder, PASSPHRASE, VAULT_ADDRESS } from "./folder.js";
import { readIfThere } from "./processes.js";
import { engineEnvironment, LAB_PROGRAMS } from "./programs.js";
import { say } from "./progress.js";
import { run } from "./shell.js";

/** Settings of a real site, which must not reach a command that is meant for the lab. */
const FOREIGN = /^(VAULT_|VSPHERE_|PULUMI_(ACCESS_TOKEN|STACK$|CONFIG_PASSPHRASE)|(https?|all)_proxy$)/i;

export function withoutSiteSettings(env: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  return Object.fromEntries(Object.entries(env).filter(([name]) => !FOREIGN.test(name)));
}

/** Pulumi's state and the vSphere stand-in's records, kept in `lab`. */
export function stateEnvironment(lab: LabFolder): Record<string, string> {
  return {
    PULUMI_BACKEND_URL: `file://${lab.path("state")}`,
    PULUMI_CONFIG_PASSPHRASE: PASSPHRASE,
    PULUMI_HOME: lab.path("pulumi"),
    DROVER_LAB_VCENTER: lab.path("vcenter"),
  };
}

/** The whole environment of a command in the lab. */
export async function labEnvironment(lab: LabFolder): Promise<NodeJS.ProcessEnv> {
  const token = lab.read(lab.operatorTokenFile);
  const env = {
    ...withoutSiteSettings(process.env),
    ...(await engineEnvironment(LAB_PROGRAMS)).env,
    ...stateEnvironment(lab),
    DROVER_LAB_BOOT: "1",
    DROVER_LAB_CACHE: cacheFolder(),
    DROVER_LAB_DIR: lab.root,
    VAULT_ADDR: VAULT_ADDRESS,
    VAULT_CACERT: lab.vaultCaFile,
    VAULT_TOKEN: token,
    // Set even while the file is absent, so that kubectl never falls back on a real cluster's.
    KUBECONFIG: lab.path("kubeconfig"),
    KUBECACHEDIR: lab.path("kubectl"),
  };
  // Damaged state must not keep out the very commands that would mend it.
  await refreshKubeconfig(lab, env).catch((error) => say(`no fresh kubeconfig: ${messageOf(error)}`));
  return env;
}

/** Asks Pulumi for the kubeconfig of the stack `dev` whenever that stack's state has changed. */
async function refreshKubeconfig(lab: LabFolder, env: NodeJS.ProcessEnv): Promise<void> {
  const file = lab.path("kubeconfig");
  const state = lab.path("state", ".pulumi", "stacks", "drover", "dev.json");
  if (!readIfThere(state)?.includes('"kubeconfig"')) return rm(file, { force: true });
  if (existsSync(file) && statSync(file).mtimeMs > statSync(state).mtimeMs) return;
  const output = ["pulumi", "stack", "output", "--json", "--show-secrets", "--stack=organization/drover/dev"];
  const { kubeconfig } = JSON.parse(await run(lab.inside(output), { cwd: lab.root, env, extendEnv: false }));
  if (kubeconfig) await writeFile(file, kubeconfig, { mode: 0o600 });
}
