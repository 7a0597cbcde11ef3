import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { dirname } from "node:path";
import type { Duplex } from "node:stream";
import { join as shellLine } from "shlex";
import { OperationError } from "../model/errors.js";
import { FullDiskError } from "./disk.js";
import { inTurn, jumpArguments } from "./jump-host.js";
import { type ProcessOptions, type ProcessResult, resultOf, runProcess, streamOf } from "./process.js";
import { Shell } from "./shell.js";

export interface SshTarget {
  address: string;
  /** The name that the host's certificate or recorded key must bear. */
  alias: string;
  user: string;
  /** The private key's file. Its certificate lies beside it, as `<file>-cert.pub`. */
  identityFile: string;
  knownHostsFile: string;
  jumpHost?: string;
}

/** An exit code of 255 is ssh's own failure. */
export type SshResult = ProcessResult;
export type SshRunOptions = ProcessOptions;

export class SshError extends OperationError {}

const CONNECT_SECONDS = 8;

/** sudo reads /etc/environment. kubeadm would copy a proxy from there into the control plane's pods, and kubectl would use it. */
const NO_PROXIES = ["http", "https", "all", "ftp", "socks", "rsync", "no"]
  .flatMap((kind) => [`${kind}_proxy`, `${kind.toUpperCase()}_PROXY`])
  .flatMap((name) => ["-u", name]);

/** Some distributions' sudo leaves out /usr/local/bin, where drover puts Kubernetes. */
const AS_ROOT = [
  "sudo",
  "-n",
  "env",
  ...NO_PROXIES,
  "PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin",
];

/** If this process is killed, ssh would stay for as long as any command runs. So the login then ends its own sshd. */
const UNTIL_STDIN_ENDS = "echo; cat; kill $PPID";

/** Arguments for the system's ssh that use this identity and these trusted hosts, and nothing else. */
export function sshArguments(target: SshTarget): string[] {
  const options = {
    BatchMode: "yes",
    StrictHostKeyChecking: "yes",
    UserKnownHostsFile: `"${target.knownHostsFile}"`,
    GlobalKnownHostsFile: "/dev/null",
    HostKeyAlias: target.alias,
    CheckHostIP: "no",
    UpdateHostKeys: "no",
    IdentitiesOnly: "yes",
    IdentityAgent: "none",
    ConnectTimeout: CONNECT_SECONDS,
    ServerAliveInterval: 5,
    ServerAliveCountMax: 6,
    LogLevel: "ERROR",
    ...(target.jumpHost && { ProxyCommand: shellLine(["ssh", ...jumpArguments(target.jumpHost, "%h:%p")]) }),
  };
  const flags = Object.entries(options).flatMap(([key, value]) => ["-o", `${key}=${value}`]);
  return ["-F", "/dev/null", ...flags, "-i", target.identityFile, "-l", target.user];
}

/** One login that many commands share. It ends with this process, however that ends. */
export class SshConnection {
  private idle?: Shell;
  private readonly streams = new Set<Duplex>();

  private constructor(
    private readonly args: string[],
    private readonly login: ChildProcess,
    private readonly ended: Promise<ProcessResult>,
  ) {}

  static open(target: SshTarget, socket: string): Promise<SshConnection> {
    const logIn = (): Promise<SshConnection> => SshConnection.logIn(target, socket);
    return target.jumpHost ? inTurn(target.jumpHost, logIn) : logIn();
  }

  private static async logIn(target: SshTarget, socket: string): Promise<SshConnection> {
    const args = [...sshArguments(target), "-S", socket, target.address];
    const login = spawn("ssh", ["-M", ...args, UNTIL_STDIN_ENDS]);
    const ending = resultOf(login);
    const deadline = setTimeout(() => login.kill(), 4 * CONNECT_SECONDS * 1000);
    const ended = await Promise.race([ending, once(login.stdout, "data").then(() => undefined)]);
    clearTimeout(deadline);
    if (!ended) return new SshConnection(args, login, ending);
    if (ended.exitCode === 127) throw new OperationError("ssh is not on PATH. Install the OpenSSH client.");
    // A full disk on this machine must not be an SshError, because callers take that to mean that the node is down.
    if (ended.stderr.includes("No space left on device") && ended.stderr.includes(socket))
      throw new FullDiskError(dirname(socket));
    throw new SshError(ended.stderr.trim().split(/\r?\n/).slice(-2).join(" ") || "no answer to the login");
  }

  get isOpen(): boolean {
    return !this.login.killed && this.login.exitCode === null && this.login.signalCode === null;
  }

  /** Runs a command as root. Files get a session of their own, and text shares a shell. */
  async run(argv: string[], options: SshRunOptions): Promise<SshResult> {
    const session = (command: string[]): string[] => [...this.args, shellLine([...AS_ROOT, ...command])];
    if (options.inputFile || options.outputFile) return runProcess("ssh", session(argv), options);
    const shell = this.idle?.isOpen ? this.idle : new Shell(spawn("ssh", session(["bash", "-s"])));
    this.idle = undefined;
    const result = await shell.run(argv, options);
    this.keep(shell);
    return result;
  }

  /** The stdin and stdout of a command, as one stream. The command ends with it, and with the login. */
  stream(argv: string[]): Duplex {
    const stream = streamOf(spawn("ssh", [...this.args, shellLine(argv)]));
    this.streams.add(stream);
    return stream.on("close", () => this.streams.delete(stream));
  }

  private keep(shell: Shell): void {
    if (this.idle?.isOpen || !this.isOpen) shell.close();
    else this.idle = shell;
  }

  async close(): Promise<void> {
    this.idle?.close();
    for (const stream of this.streams) stream.destroy();
    this.login.kill();
    await this.ended;
  }
}
