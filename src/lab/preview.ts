import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { mkdir, mkdtemp, rm } from "node:fs/promises";
import { type AddressInfo, createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { execa } from "execa";
import { setupVault } from "../clients/vault/index.js";
import { OperationError } from "../model/errors.js";
import { SELECT_DEV, STACK_FILE } from "./demo.js";
import { stateEnvironment, withoutSiteSettings } from "./environment.js";
import { runAttached } from "./exec.js";
import { DOMAIN, LabFolder } from "./folder.js";
import { engineEnvironment } from "./programs.js";
import { copyDevProject } from "./project.js";
import { VAULT_READY, vaultServer } from "./services/start.js";
import { LAB_VAULT } from "./services/vault-settings.js";
import { CHECKOUT, run } from "./shell.js";

/**
 * The demo on a machine that can't boot guests: the plan, and Pulumi's preview. Returns the stand-ins.
 * With no lab network, the lab's addresses would be someone else's, so Vault runs on loopback.
 */
export async function previewDev(): Promise<string[]> {
  await show([process.execPath, "dist/cli/main.js", "plan", "-f", STACK_FILE], process.env, CHECKOUT);

  const engine = await engineEnvironment(["pulumi", "pulumi-resource-kubernetes", "vault"]);
  const scratch = new LabFolder(await mkdtemp(join(tmpdir(), "drover-demo-")));
  const env = {
    ...withoutSiteSettings(process.env),
    ...engine.env,
    ...stateEnvironment(scratch),
    VAULT_CACERT: scratch.vaultCaFile,
  };
  try {
    for (const name of ["state", "vcenter", "vault"]) await mkdir(scratch.path(name));
    await withLoopbackVault(scratch, env, async (address) => {
      const cwd = scratch.path("project");
      await copyDevProject(cwd, "dev", address);
      await run(SELECT_DEV, { cwd, env, extendEnv: false });
      await show(["pulumi", "preview"], env, cwd);
    });
  } finally {
    await rm(scratch.root, { recursive: true, force: true });
  }
  return engine.standIns;
}

async function show(argv: string[], env: NodeJS.ProcessEnv, cwd: string): Promise<void> {
  if ((await runAttached(argv, env, cwd)) !== 0) throw new OperationError("The demo stopped at that error.");
}

async function withLoopbackVault(
  scratch: LabFolder,
  env: NodeJS.ProcessEnv,
  work: (address: string) => Promise<void>,
): Promise<void> {
  const address = `https://127.0.0.1:${await freePort()}`;
  const token = randomUUID();
  const [file = "", ...args] = vaultServer(address, scratch);
  const server = execa(file, args, {
    env: { ...env, HOME: scratch.root, VAULT_DEV_ROOT_TOKEN_ID: token },
    extendEnv: false,
    reject: false,
  });
  try {
    await new Promise((resolve, reject) => {
      server.stdout.on("data", (text) => VAULT_READY.test(String(text)) && resolve(text));
      server.then(({ stderr }) => reject(new OperationError(`Vault did not start:\n${stderr}`)));
    });
    await setupVault({ ...LAB_VAULT, address }, DOMAIN, { token, env });
    await work(address);
  } finally {
    server.kill("SIGKILL");
    await server;
  }
}

async function freePort(): Promise<number> {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address() as AddressInfo;
  await once(server.close(), "close");
  return port;
}
