import { mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { basename, dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { pathToFileURL } from "node:url";
import { NO_SUCH_STACK } from "../clients/pulumi-errors.js";
import type { Spec } from "../model/spec.js";
import type { StackDocument } from "./document.js";
import { CommandFailure, Launcher } from "./engine/command.js";
import { Engine } from "./engine/engine.js";
import { LockedError, throwIfCancelled } from "./errors.js";
import type { RunOptions } from "./events.js";
import { requireTemporaryRoom, StateFiles, withFullDiskNamed } from "./recovery/full-disk.js";
import { resolveSource, type Source, type StackTarget } from "./source.js";
import { type StackState, stateOf } from "./state.js";

const LOCK_PAUSE_MS = 3000;

/** A Pulumi project that runs this package's own program. */
function writeProject(folder: string, { project: name, dir }: Source): string {
  const program = new URL("../program.js", import.meta.url).href;
  const sdk = dirname(createRequire(import.meta.url).resolve("@pulumi/pulumi"));
  mkdirSync(join(folder, "node_modules", "@pulumi"), { recursive: true });
  symlinkSync(sdk, join(folder, "node_modules", "@pulumi", "pulumi"), "junction");
  for (const own of ["environments", "addons"]) symlinkSync(join(dir, own), join(folder, own), "junction");
  const runtime = { name: "nodejs", options: { typescript: false } };
  writeFileSync(join(folder, "Pulumi.yaml"), JSON.stringify({ name, runtime }));
  writeFileSync(join(folder, "package.json"), JSON.stringify({ type: "module", main: "index.js" }));
  writeFileSync(join(folder, "index.js"), `export * from ${JSON.stringify(program)};\n`);
  return folder;
}

/** One operation's hold on a stack: its source, its engine, and a private folder that ends with it. */
export class Session {
  /** What `readState` last found. */
  lastState?: StackState;
  private readonly endings: (() => void)[] = [];

  private constructor(
    readonly source: Source,
    readonly options: RunOptions,
    readonly engine: Engine,
    readonly scratch: string,
  ) {}

  /** With `waitForLockSeconds`, work that meets a lock is begun anew, on the config and the state as they are by then. */
  static async during<T>(
    target: StackTarget,
    options: RunOptions,
    work: (session: Session) => Promise<T>,
  ): Promise<T> {
    const deadline = Date.now() + (options.waitForLockSeconds ?? 0) * 1000;
    for (let told = false; ; told = true) {
      try {
        return await Session.once(target, options, work);
      } catch (error) {
        if (!(error instanceof LockedError) || Date.now() >= deadline) throw error;
        if (!told) options.onEvent?.({ type: "step", title: `Waiting: ${error.problems[0]?.message}` });
        await sleep(LOCK_PAUSE_MS, undefined, { signal: options.signal }).catch(() => {});
      }
    }
  }

  private static async once<T>(
    target: StackTarget,
    options: RunOptions,
    work: (session: Session) => Promise<T>,
  ): Promise<T> {
    throwIfCancelled(options.signal);
    requireTemporaryRoom();
    const source = await resolveSource(target);
    const launcher = await Launcher.find(source.envVars, options);
    const scratch = mkdtempSync(join(tmpdir(), "drover-run-"));
    const clean = (): void => rmSync(scratch, { recursive: true, force: true });
    process.once("exit", clean);
    try {
      const folder = source.hasProject ? source.dir : writeProject(join(scratch, "project"), source);
      // Config that names no secrets provider must not make the engine start a new one.
      const env = { PULUMI_FALLBACK_TO_STATE_SECRETS_MANAGER: "true", ...source.envVars };
      const engine = new Engine({
        launcher,
        stack: source.stack,
        folder,
        scratch,
        env,
        options,
        choice: { wanted: source.cluster },
      });
      const session = new Session(source, options, engine, scratch);
      return await work(session)
        .catch(async (error: unknown) => {
          throw await withFullDiskNamed(error, session);
        })
        .finally(() => {
          for (const end of session.endings) end();
        });
    } finally {
      process.off("exit", clean);
      clean();
    }
  }

  atEnd(end: () => void): void {
    this.endings.push(end);
  }

  announce(title: string): void {
    this.options.onEvent?.({ type: "step", title });
  }

  warn(message: string): void {
    this.options.onEvent?.({ type: "warning", message });
  }

  /** The engine reads a copy, so it can review an edit that is not yet made, and never rewrites the file. */
  useConfig(document: StackDocument | undefined): void {
    const file = join(this.scratch, "config.yaml");
    writeFileSync(file, document?.plainText ?? "{}\n");
    this.engine.setup.launcher.configFile = file;
  }

  /** The cluster's config in `document`. Undefined where the program gives the Cluster its keys itself. */
  specIn(document: StackDocument): Spec | undefined {
    if (this.source.hasProject && !document.hasCluster) return undefined;
    const spec = document.spec();
    const { chosen, isOneOfSeveral = (this.lastState?.clusters.length ?? 0) > 1 } = this.engine.setup.choice;
    return isOneOfSeveral && chosen?.name !== spec.name ? undefined : spec;
  }

  /** Undefined where the backend has no such stack. */
  async readState(): Promise<StackState | undefined> {
    try {
      this.lastState = stateOf(
        JSON.parse(
          await this.engine.command("stack", "export", "--show-secrets", "--stack", this.source.stack),
        ),
        this.source.cluster,
      );
      this.engine.setup.choice.chosen ??= this.lastState.chosen;
      return this.lastState;
    } catch (error) {
      if (error instanceof CommandFailure && NO_SUCH_STACK.test(error.message)) return undefined;
      await (await StateFiles.of(this).catch(() => undefined))?.requireWhole();
      throw error;
    }
  }

  async createStack(): Promise<void> {
    const provider = this.source.document?.secretsProvider;
    await this.engine.command(
      "stack",
      "init",
      this.source.stack,
      "--no-select",
      ...(provider ? ["--secrets-provider", provider] : []),
    );
  }

  /** An engine on a stack in a throwaway backend, as for previewing a stack without making it. */
  async rehearsal(backend = mkdtempSync(join(this.scratch, "backend-"))): Promise<Engine> {
    const { setup } = this.engine;
    mkdirSync(backend, { recursive: true });
    const given = { ...process.env, ...setup.env };
    const env = {
      ...setup.env,
      PULUMI_BACKEND_URL: pathToFileURL(backend).href,
      ...(!given.PULUMI_CONFIG_PASSPHRASE_FILE && {
        PULUMI_CONFIG_PASSPHRASE: given.PULUMI_CONFIG_PASSPHRASE ?? "",
      }),
    };
    const stack = basename(setup.stack);
    const elsewhere = writeProject(mkdtempSync(join(this.scratch, "project-")), this.source);
    await setup.launcher.run(["stack", "select", "--create", stack], elsewhere, env);
    return new Engine({ ...setup, stack, env });
  }
}
