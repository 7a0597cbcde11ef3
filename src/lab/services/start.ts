import { randomUUID } from "node:crypto";
import { mkdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { type LabFolder, PORT_GROUPS, VAULT_ADDRESS } from "../folder.js";
import { awaitLine, startDaemon } from "../processes.js";
import { asset, CHECKOUT, run } from "../shell.js";

/** The stems of the daemons' files, in the order in which they are stopped. */
export const SERVICES = ["mirror", "vault", "network"];

function script(name: string): string[] {
  return [process.execPath, join(CHECKOUT, "dist", "lab", "services", `${name}-main.js`)];
}

export async function startNetwork(lab: LabFolder): Promise<void> {
  await startDaemon(lab.path("network"), [
    "unshare",
    "--net",
    "bash",
    asset("host/network.sh"),
    ...PORT_GROUPS.map(({ bridge, gateway }) => `${bridge}=${gateway}`),
  ]);
  await awaitLine(lab.path("network"), /^ready$/m);
}

export async function startMirror(lab: LabFolder): Promise<void> {
  await startDaemon(lab.path("mirror"), lab.inside(script("mirror")), { DROVER_LAB_DIR: lab.root });
  await awaitLine(lab.path("mirror"), /^ready$/m);
}

export const VAULT_READY = /^Root Token:/m;

/** The command of a Vault that keeps its data in memory, and writes its CA to `lab.vaultCaFile`. */
export function vaultServer(address: string, lab: LabFolder): string[] {
  const { host, hostname } = new URL(address);
  const tls = ["-dev-tls", `-dev-tls-san=${hostname}`, `-dev-tls-cert-dir=${lab.path("vault")}`];
  return ["vault", "server", "-dev-no-store-token", `-dev-listen-address=${host}`, ...tls];
}

/** Starts and sets up Vault. Returns a token with the operator's policy. */
export async function startVault(lab: LabFolder, PATH: string): Promise<string> {
  const home = lab.path("vault");
  const rootToken = randomUUID();
  await mkdir(home);
  await writeFile(lab.rootTokenFile, rootToken);
  const server = vaultServer(VAULT_ADDRESS, lab);
  const common = { PATH, HOME: home, AWS_EC2_METADATA_DISABLED: "true" };
  await startDaemon(lab.path("vault"), lab.inside(server), { ...common, VAULT_DEV_ROOT_TOKEN_ID: rootToken });
  await awaitLine(lab.path("vault"), VAULT_READY);

  const login = { VAULT_ADDR: VAULT_ADDRESS, VAULT_CACERT: lab.vaultCaFile, VAULT_TOKEN: rootToken };
  const env = { ...common, ...login, DROVER_LAB_DIR: lab.root };
  return run(lab.inside(script("vault-admin")), { env, extendEnv: false });
}
