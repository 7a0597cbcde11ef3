// What can go wrong, done to the real programs of the lab.
import { mkdirSync, readdirSync, readFileSync, renameSync, rmdirSync } from "node:fs";
import { join } from "node:path";
import { expect, vi } from "vitest";
import { shortHash } from "../../src/lab/folder.js";
import { livingPid } from "../../src/lab/processes.js";
import type { LabProject, TestLab } from "../support/lab.js";

export interface Scene {
  lab: TestLab;
  project: LabProject;
  /** The node that the run is about. */
  node: string;
  /** The run's Vault login. */
  token: string;
  ended: Promise<unknown>;
}

export interface Fault {
  /** If the run fails, its error must match this. */
  cause: RegExp;
  needsClone?: boolean;
  /** Returns what lifts it. */
  strike(scene: Scene): Promise<(() => unknown) | undefined>;
}

const NO_ROUTE = /lost its SSH connection|waited \d+ s for SSH|No master answers|timed out|can't reach Vault/;
const NO_MASTER = /No master answers|etcd|10\.77\.0\.(10|2\d):6443|lost its SSH connection|the API/;

export function vault(lab: TestLab, ...args: string[]) {
  return lab.run(["vault", ...args], { env: { VAULT_TOKEN: lab.rootToken } });
}

function addressOf(node: string) {
  return `10.77.0.${Number(node.slice(-2)) + (node.includes("-m") ? 20 : 40)}`;
}

/** The engine that holds the stack's lock, which this run started. */
function engineOf({ lab }: Scene): number {
  const locks = lab.folder.path("state/.pulumi/locks/organization/drover/dev");
  const name = readdirSync(locks).find((file) => file.endsWith(".json"));
  return JSON.parse(readFileSync(join(locks, name), "utf8")).pid;
}

async function killEngine(scene: Scene) {
  process.kill(engineOf(scene), "SIGKILL");
  return undefined;
}

function awaitClone({ lab }: Scene, name: string, old?: string) {
  const isCloned = () =>
    lab.vcenter.machines.all().some((vm) => vm.name === name && vm.booted && vm.id !== old);
  return vi.waitUntil(isCloned, { timeout: 120_000, interval: 100 });
}

export const FAULTS = {
  "the engine is killed": { cause: /ended by SIGKILL/, strike: killEngine },

  "the operator is cut off from the node": {
    cause: NO_ROUTE,
    async strike({ lab, node }) {
      // Packets go to a card that does not exist, so nothing says that they are lost.
      const neighbour = [addressOf(node), "dev", "br0"];
      await lab.run([
        "ip",
        "neigh",
        "replace",
        ...neighbour,
        "lladdr",
        "02:00:00:00:ff:ff",
        "nud",
        "permanent",
      ]);
      return () => lab.run(["ip", "neigh", "delete", ...neighbour]);
    },
  },

  "the masters are cut off from each other": {
    cause: NO_MASTER,
    async strike({ lab }) {
      // A master that is being cloned has no port.
      const isolate = async (state: string) => {
        const results = await Promise.all(
          ["dev-m01", "dev-m02", "dev-m03"].map((name) =>
            lab.attempt(["bridge", "link", "set", "dev", `v${shortHash(name)}`, "isolated", state]),
          ),
        );
        return results.filter(({ exitCode }) => exitCode === 0).length;
      };
      await vi.waitUntil(async () => (await isolate("on")) >= 2, { timeout: 60_000, interval: 200 });
      return () => isolate("off");
    },
  },

  "a clone fails": {
    cause: /the clone of dev-\w+ failed/,
    needsClone: true,
    async strike({ lab, node, ended }) {
      lab.vcenter.injectFault({ action: "clone", name: node, mode: "fail" });
      await ended;
      return () => lab.vcenter.clearFaults();
    },
  },

  "a clone hangs until the engine is killed": {
    cause: /ended by SIGKILL/,
    needsClone: true,
    async strike(scene) {
      const { vcenter } = scene.lab;
      vcenter.injectFault({ action: "clone", name: scene.node, mode: "hang" });
      await awaitClone(scene, scene.node, vcenter.machines.named(scene.node)?.id);
      await killEngine(scene);
      return () => vcenter.clearFaults();
    },
  },

  "Vault is sealed": {
    cause: /Vault.* is sealed/,
    async strike({ lab }) {
      const [, key] = /^Unseal Key: (\S+)/m.exec(readFileSync(lab.folder.path("vault.log"), "utf8"));
      await vault(lab, "operator", "seal");
      return () => vault(lab, "operator", "unseal", key);
    },
  },

  "Vault answers 429": {
    cause: /status 429|rate limit/,
    async strike({ lab }) {
      const quotas = ["user", "host"].map((mount) => [
        `sys/quotas/rate-limit/${mount}`,
        `path=drover-ssh-${mount}/`,
      ]);
      for (const quota of quotas) await vault(lab, "write", ...quota, "rate=1", "interval=1h");
      return () => Promise.all(quotas.map(([name]) => vault(lab, "delete", name)));
    },
  },

  "Vault answers 500": {
    cause: /status 500|Vault did not sign the host key/,
    async strike({ lab }) {
      // Vault serves nothing that it can't write to its audit log.
      const reopen = () => process.kill(livingPid(lab.folder.path("vault.pid")), "SIGHUP");
      const answer = async () =>
        (await lab.attempt(["vault", "token", "lookup"], { env: { VAULT_MAX_RETRIES: "0" } })).output;
      renameSync(lab.auditLog, `${lab.auditLog}.old`);
      mkdirSync(lab.auditLog);
      reopen();
      await expect.poll(answer, { timeout: 20_000 }).toContain("Code: 500");
      return async () => {
        rmdirSync(lab.auditLog);
        reopen();
        await expect.poll(answer, { timeout: 20_000 }).not.toContain("Code: 500");
      };
    },
  },

  "the Vault login expires": {
    cause: /login from VAULT_TOKEN has expired/,
    async strike({ lab, token }) {
      // The run would renew a token that is merely short of time.
      await vault(lab, "token", "revoke", token);
      return undefined;
    },
  },

  "a master is powered off": {
    cause: new RegExp(`dev-m03|${NO_MASTER.source}`),
    async strike(scene) {
      await awaitClone(scene, "dev-m03");
      await scene.lab.kill("dev-m03");
      return () => scene.lab.powerOn("dev-m03");
    },
  },

  "a VM is deleted out of band": {
    cause: /lost its SSH connection|waited \d+ s for (SSH|the nodes)|cannot locate virtual machine/,
    async strike(scene) {
      // A second master gone for good, of two or three, would take a restore.
      const { vcenter } = scene.lab;
      const name =
        scene.node.includes("-w") && vcenter.machines.named(scene.node)?.booted ? scene.node : "dev-w01";
      await awaitClone(scene, name);
      await vcenter.deleteMachine(name);
      return undefined;
    },
  },

  "a second up starts": {
    // The first run must not fail at all.
    cause: /(?!)/,
    async strike(scene) {
      // Paused, or the first run might end before the second has come to the lock.
      const engine = engineOf(scene);
      process.kill(engine, "SIGSTOP");
      const second = await scene.project.drover("up", "--yes");
      process.kill(engine, "SIGCONT");
      expect(second.output).toContain("is locked by");
      expect(second.exitCode).not.toBe(0);
      return undefined;
    },
  },
} satisfies Record<string, Fault>;

export type FaultName = keyof typeof FAULTS;
