import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import retry from "p-retry";
import { runProcess } from "../clients/process.js";
import { SshConnection, SshError, type SshTarget } from "../clients/ssh.js";
import { openVault, readCaKeys, type VaultSession } from "../clients/vault/index.js";
import { keyTypeOf } from "../model/environment.js";
import { OperationError } from "../model/errors.js";
import type { Contact, Peer } from "../model/steps.js";
import { Host } from "./host.js";
import { waitFor } from "./wait.js";

/** sshd drops some of the logins that come while ten others are pending, before it has said who it is. */
const TOO_MANY_LOGINS = /kex_exchange_identification|Connection (closed|reset) by \S+ port/;

/** From 9.8, sshd counts up to 5 s against a client for each failed login, and shuts it out once 15 s have added up. */
const REFUSED_LOGIN = /Permission denied|Host key|host key type/;
const FREE_REFUSALS = 2;
const PENALTY_MS = 5500;

/** Logins to one cluster's nodes, by a key that is made for this process and a short-lived certificate. */
export class Access {
  private readonly hosts = new Map<string, Host>();
  private readonly keyFile: string;
  private signed?: { at: number; done: Promise<void> };
  private logins = 0;

  private constructor(
    readonly contact: Contact,
    readonly vault: VaultSession,
    readonly authorities: { user: string[]; host: string[] },
    private readonly folder: string,
  ) {
    this.keyFile = join(folder, "key");
  }

  /** Runs `work`, then closes every login and deletes the key. */
  static async during<T>(contact: Contact, work: (access: Access) => Promise<T>): Promise<T> {
    const authorities = await readCaKeys(contact.vault);
    const vault = await openVault(contact.vault);
    const access = new Access(contact, vault, authorities, mkdtempSync(join(tmpdir(), "drover-ssh-")));
    const deleteKey = (): void => rmSync(access.folder, { recursive: true, force: true });
    process.once("exit", deleteKey);
    try {
      const args = ["-q", "-t", keyTypeOf(contact.ssh), "-N", "", "-C", "", "-f", access.keyFile];
      const { exitCode, stderr } = await runProcess("ssh-keygen", args, { seconds: 60 });
      if (exitCode !== 0)
        throw new OperationError(`ssh-keygen failed: ${stderr}\n  Install the OpenSSH client.`);
      return await work(access);
    } finally {
      await Promise.all([...access.hosts.values()].map((host) => host.connection.close()));
      process.off("exit", deleteKey);
      deleteKey();
      await vault.close();
    }
  }

  /** What ssh needs to log in. The host must show a certificate of a trusted CA, or `pinnedKey`. */
  async target(peer: Peer, pinnedKey = this.contact.hostKeys?.[peer.name]): Promise<SshTarget> {
    await this.certify();
    const knownHostsFile = join(this.folder, `known-${peer.name}`);
    const lines = this.authorities.host.map((key) => `@cert-authority ${peer.fqdn} ${key.trim()}`);
    if (pinnedKey) lines.push(`${peer.fqdn} ${pinnedKey}`);
    writeFileSync(knownHostsFile, `${lines.join("\n")}\n`);
    const { user, jumpHost } = this.contact.ssh;
    return {
      address: peer.address,
      alias: peer.fqdn,
      user,
      jumpHost,
      identityFile: this.keyFile,
      knownHostsFile,
    };
  }

  /** One attempt. An SshError says that the node can't be reached or trusted. */
  async connect(peer: Peer, pinnedKey?: string): Promise<Host> {
    const known = this.hosts.get(peer.name);
    if (known?.connection.isOpen) return known;
    const target = await this.target(peer, pinnedKey);
    const open = (): Promise<SshConnection> =>
      SshConnection.open(target, join(this.folder, `s${this.logins++}`));
    // A jump host says the same of a node that is down.
    const shouldRetry = ({ error }: { error: Error }): boolean =>
      !target.jumpHost && TOO_MANY_LOGINS.test(error.message);
    const host = new Host(
      peer,
      await retry(open, { retries: 3, minTimeout: 300, randomize: true, shouldRetry }),
    );
    this.hosts.set(peer.name, host);
    return host;
  }

  async connectIfUp(peer: Peer): Promise<Host | undefined> {
    try {
      return await this.connect(peer);
    } catch (error) {
      if (error instanceof SshError) return undefined;
      throw error;
    }
  }

  awaitBoot(peer: Peer, seconds: number, pinnedKey?: string): Promise<Host> {
    let refusals = 0;
    const attempt = async (): Promise<Host> => {
      if (refusals >= FREE_REFUSALS) await new Promise((resolve) => setTimeout(resolve, PENALTY_MS));
      return this.connect(peer, pinnedKey).catch((error: Error) => {
        refusals = REFUSED_LOGIN.test(error.message) ? refusals + 1 : 0;
        throw error;
      });
    };
    return waitFor(`SSH at ${peer.address}`, seconds, attempt, SshError);
  }

  async disconnect(peer: Peer): Promise<void> {
    await this.hosts.get(peer.name)?.connection.close();
  }

  private certify(): Promise<void> {
    const halfLifeMs = this.contact.vault.userCertSeconds * 500;
    if (!this.signed || Date.now() - this.signed.at > halfLifeMs) {
      const { principal } = this.contact;
      const publicKey = readFileSync(`${this.keyFile}.pub`, "utf8").trim();
      const done = this.vault
        .signUserKey({ publicKey, principal, keyId: `drover ${principal}` })
        .then((certificate) => writeFileSync(`${this.keyFile}-cert.pub`, certificate));
      this.signed = { at: Date.now(), done };
    }
    return this.signed.done;
  }
}
