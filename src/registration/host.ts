import { readFileSync } from "node:fs";
import { quote } from "shlex";
import { KubeClient } from "../clients/kubernetes/client.js";
import { TunnelRoute } from "../clients/kubernetes/routes.js";
import { type SshConnection, SshError, type SshResult, type SshRunOptions } from "../clients/ssh.js";
import { OperationError } from "../model/errors.js";
import { hideLogins } from "../model/logins.js";
import type { Peer } from "../model/steps.js";
import type { NodeFile } from "../render/files.js";
import { API_PORT } from "../render/kubeadm.js";

export type Variables = Record<string, string | number | boolean | undefined | NodeFile[]>;

const SHOWN_LINES = 30;

/** Hides a URL's login, and what looks like a Vault token or a bootstrap token's secret half. */
export function redact(text: string): string {
  return hideLogins(text)
    .replace(/\bhv[sbr]\.[\w-]{20,}/g, "[token]")
    .replace(/\b([a-z0-9]{6})\.[a-z0-9]{16}\b/g, "$1.[token]");
}

function source(name: string): string {
  return readFileSync(new URL(`./node/${name}.sh`, import.meta.url), "utf8");
}

function encode(value: Variables[string]): string {
  if (!Array.isArray(value)) return value === undefined || value === false ? "" : String(value);
  return value.map(({ path, content }) => `${path} ${Buffer.from(content).toString("base64")}`).join("\n");
}

/** The text for `bash -s`. Bash reads the whole block before it runs any, so a cut line runs nothing. */
export function scriptText(name: string, variables: Variables): string {
  const assignments = Object.entries(variables).map(([key, value]) => `${key}=${quote(encode(value))}`);
  const script = source(name);
  const used = /^# Uses: (.+)$/m.exec(script)?.[1]?.split(" ") ?? [];
  const libraries = ["lib", ...used.map((library) => `lib/${library}`)].map(source);
  return ["{", ...assignments, ...libraries, script, "} </dev/null", ""].join("\n");
}

/** A node that drover is logged in to. Everything runs as root. */
export class Host {
  private client?: KubeClient;

  constructor(
    readonly peer: Peer,
    readonly connection: SshConnection,
  ) {}

  /** Never throws for the command's own failure. */
  attempt(argv: string[], options: SshRunOptions): Promise<SshResult> {
    const limited = ["timeout", "-k", "5", String(options.seconds), ...argv];
    return this.connection.run(limited, { ...options, seconds: options.seconds + 15 });
  }

  async run(title: string, argv: string[], options: SshRunOptions): Promise<string> {
    const { exitCode, stdout, stderr } = await this.attempt(argv, options);
    if (exitCode === 0) return stdout;
    const lines = redact(stderr).trim().split("\n").slice(-SHOWN_LINES).join("\n  ");
    const where = `${title} on ${this.peer.name}`;
    if (exitCode === 255) throw new SshError(`${where} lost its SSH connection\n  ${lines}`);
    const how = exitCode === 124 ? `did not end within ${options.seconds} s` : "failed";
    throw new OperationError(`${where} ${how}\n  ${lines}`);
  }

  /** Runs node/NAME.sh. Its variables travel on stdin, so a secret among them is in no argument list. */
  script(name: string, variables: Variables = {}, seconds = 120): Promise<string> {
    return this.run(name, ["bash", "-s"], { seconds, input: scriptText(name, variables) });
  }

  /** A master's own API server, as its administrator. The bytes pass through a command, as sshd may forbid forwarding. */
  async api(): Promise<KubeClient> {
    if (this.client) return this.client;
    const admin = await this.run("reading admin.conf", ["cat", "/etc/kubernetes/admin.conf"], {
      seconds: 30,
    });
    const pem = (key: string): string => atob(new RegExp(`${key}-data: (\\S+)`).exec(admin)?.[1] ?? "");
    const { address } = this.peer;
    const route = new TunnelRoute({
      server: `https://${address}:${API_PORT}`,
      credentials: {
        ca: pem("certificate-authority"),
        cert: pem("client-certificate"),
        key: pem("client-key"),
      },
      dial: () => this.connection.stream(["bash", "-c", source("pipe"), "pipe", address, String(API_PORT)]),
    });
    this.client = new KubeClient(route);
    return this.client;
  }
}
