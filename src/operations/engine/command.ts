import type { PulumiCommand } from "@pulumi/pulumi/automation/index.js";
import { execa } from "execa";
import semver from "semver";
import { OperationError } from "../../model/errors.js";
import { RefusedError } from "../errors.js";
import type { RunOptions } from "../events.js";
import { noteEngine } from "./holders.js";
import { endOrphans } from "./orphans.js";

export const INSTALL_PULUMI =
  "Install the Pulumi CLI (https://www.pulumi.com/docs/install/) and put it on PATH.";

/** The Pulumi CLI ended with an error. */
export class CommandFailure extends OperationError {}

const OPERATIONS = new Set(["preview", "up", "refresh", "destroy"]);

/**
 * How the Automation API starts the Pulumi CLI. Unlike its own launcher, this one gives the engine a
 * session of its own: a terminal's Ctrl-C would otherwise reach it twice, which it takes as "terminate".
 */
export class Launcher implements PulumiCommand {
  readonly command = "pulumi";
  /** Read by every operation in place of the project's own stack file. */
  configFile?: string;

  private constructor(
    readonly version: PulumiCommand["version"],
    private readonly options: RunOptions,
  ) {}

  static async find(env: Record<string, string>, options: RunOptions): Promise<Launcher> {
    const { failed, stdout } = await execa("pulumi", ["version"], {
      env: { ...env, PULUMI_SKIP_UPDATE_CHECK: "true" },
      reject: false,
    });
    if (failed) throw new RefusedError("pulumi can't be run", INSTALL_PULUMI);
    return new Launcher(semver.parse(stdout.trim()), options);
  }

  async run(
    args: string[],
    cwd: string,
    env: Record<string, string>,
    _onOutput?: unknown,
    _onError?: unknown,
    signal?: AbortSignal,
  ): Promise<{ stdout: string; stderr: string; code: number }> {
    const operation = OPERATIONS.has(args[0] ?? "");
    const config = operation && this.configFile ? ["--config-file", this.configFile] : [];
    const engine = execa(this.command, [...args, ...config, "--non-interactive", "--color", "never"], {
      cwd,
      // A value that was left in the caller's shell must not turn an `up` into a restore or a scaling.
      env: { DROVER_RESTORE: undefined, DROVER_WATCH_REQUEST: undefined, DROVER_RECOUNT: undefined, ...env },
      stdin: "ignore",
      detached: process.platform !== "win32",
      reject: false,
      maxBuffer: 2 ** 29,
      forceKillAfterDelay: false,
    });
    const interrupt = (): void => void engine.kill("SIGINT");
    // The engine stops waiting at its second interrupt. Two that came together would count as one.
    const terminate = (): void => {
      interrupt();
      setTimeout(interrupt, 500).unref();
    };
    const listening = new AbortController();
    if (operation) {
      signal?.addEventListener("abort", interrupt, { signal: listening.signal });
      this.options.forceSignal?.addEventListener("abort", terminate, { signal: listening.signal });
      if (signal?.aborted) interrupt();
    }
    const forget = operation && engine.pid ? noteEngine(engine.pid) : undefined;
    engine.once("exit", (code) => {
      if (code === 0) forget?.();
      if (code !== 0 && operation && engine.pid) void endOrphans(engine.pid);
    });
    const result = await engine;
    listening.abort();
    if (result.failed) {
      const killed =
        result.signal && `the engine was ended by ${result.signal}. Run \`drover up\` to recover.`;
      throw new CommandFailure(killed || result.stderr.trim() || result.shortMessage || "no message");
    }
    return { stdout: result.stdout, stderr: result.stderr, code: 0 };
  }
}
