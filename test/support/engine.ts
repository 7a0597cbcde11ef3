import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  realpathSync,
  renameSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { pathToFileURL } from "node:url";
import { execa } from "execa";
import { stringify } from "yaml";
import { cacheFolder } from "../../src/lab/cache.js";
import { VCenter } from "../../src/lab/plugins/vsphere/vcenter.js";
import { engineEnvironment } from "../../src/lab/programs.js";
import { CHECKOUT, writeWrapper } from "../../src/lab/shell.js";
import { startCaServer } from "./ca-server.js";
import { changesOf, doneOf, outputsIn, type Run, readSteps } from "./engine-run.js";

export type { Run } from "./engine-run.js";

const FIXTURES = join(import.meta.dirname, "fixtures");
const PROJECT = "drover";
const STACK = "dev";

/** A site in the stand-in vCenter's default inventory. Nothing dials its addresses. */
export const ENVIRONMENT = {
  name: "lab",
  datacenter: "Lab DC",
  domain: "lab.test",
  template: "kube",
  network: { name: "VM Network", subnet: "10.20.0.0/24", dnsServers: ["10.20.0.2"] },
  node: {
    master: { networkOffset: 20, cpus: 2, memory: 2048 },
    worker: { networkOffset: 40, cpus: 2, memory: 2048 },
  },
  pools: [
    { type: "cluster", name: "Rack A", datastore: "vsan", weight: 2 },
    { type: "host", name: "esx1.lab.test", datastore: "local1", weight: 1 },
  ],
};

/** It has no policy controller, whose objects would only make each run longer. */
export const CLUSTER = { name: "dev", masters: 1, nodes: 3, endpoint: "10.20.0.10", networkPolicy: false };

/** Top-level keys are laid over those before, at first `CLUSTER` and `ENVIRONMENT`. `undefined` removes one. */
export interface Settings {
  cluster?: Record<string, unknown>;
  env?: Record<string, unknown>;
  /** More of the stack's config, by full key. */
  config?: Record<string, unknown>;
}

export interface ProjectOptions extends Settings {
  /** The source of a foreign program, an ES module. It may import "drover" and "@pulumi/…". */
  program?: string;
  /** Programs that take the place of the usual ones on PATH, such as a real plugin. */
  programs?: Record<string, string[]>;
  variables?: Record<string, string>;
}

export interface StepFault {
  step:
    | "prepare"
    | "drain"
    | "trust"
    | "registration"
    | "leave"
    | "members"
    | "kubeconfig"
    | "network"
    | "volumes";
  /** Left out: every node. */
  node?: string;
  /** A step that hangs goes on once the faults are cleared. */
  mode?: "fail" | "hang";
  /** Makes the step last, so that an overlap with another would show in the journal. */
  delayMs?: number;
}

/**
 * A Pulumi project in a temporary folder, with the stack `dev` on a file backend. The engine and this
 * checkout's built program are real. vSphere, Kubernetes, Vault's public keys and the steps are stand-ins.
 *
 *     const project = await Project.create({ cluster: { masters: 3, nodes: 5 } });
 *     onTestFinished(() => project.dispose());
 *     await project.up();
 *     project.configure({ cluster: { nodes: 4 } });
 *     expect((await project.up()).done).toContain("delete dev-w02");
 */
export class Project {
  readonly stack = STACK;
  readonly stackFile: string;
  readonly vcenter: VCenter;
  private settings: Required<Settings> = { cluster: CLUSTER, env: ENVIRONMENT, config: {} };
  private stackHeader = "";
  private runs = 0;

  private constructor(
    readonly folder: string,
    /** The whole environment of a run, for the Automation API and other processes. */
    readonly variables: Record<string, string>,
    readonly vault: Awaited<ReturnType<typeof startCaServer>>,
  ) {
    this.stackFile = join(folder, `Pulumi.${STACK}.yaml`);
    this.vcenter = new VCenter(join(folder, "vcenter"));
  }

  static async create(options: ProjectOptions = {}): Promise<Project> {
    const folder = realpathSync(mkdtempSync(join(tmpdir(), "drover-engine-")));
    await layOut(folder, options);
    const variables = { ...(await variablesFor(folder)), ...options.variables };
    const project = new Project(folder, variables, await startCaServer());
    await project.succeed(["stack", "init", STACK]);
    project.stackHeader = readFileSync(project.stackFile, "utf8");
    project.configure(options);
    return project;
  }

  /** Writes the stack file anew, over any edit that a CLI verb made. */
  configure({ cluster, env, config }: Settings): void {
    const before = this.settings;
    this.settings = {
      cluster: { ...before.cluster, ...cluster },
      env: { vaultAddress: this.vault.address, ...before.env, ...env },
      config: { ...before.config, ...config },
    };
    const own = { [`${PROJECT}:env`]: this.settings.env, [`${PROJECT}:cluster`]: this.settings.cluster };
    const body = stringify({ config: { ...own, ...this.settings.config } }, { aliasDuplicateObjects: false });
    writeFileSync(this.stackFile, this.stackHeader + body);
  }

  /** These four throw when the run fails. `up` skips its preview. */
  up(...flags: string[]): Promise<Run> {
    return this.succeed(["up", "--yes", "--skip-preview", ...flags]);
  }

  preview(...flags: string[]): Promise<Run> {
    return this.succeed(["preview", ...flags]);
  }

  refresh(...flags: string[]): Promise<Run> {
    return this.succeed(["refresh", "--yes", "--skip-preview", ...flags]);
  }

  destroy(...flags: string[]): Promise<Run> {
    return this.succeed(["destroy", "--yes", "--skip-preview", ...flags]);
  }

  /** An `up` that is meant to fail. It throws when it does not. */
  async failingUp(...flags: string[]): Promise<Run> {
    const run = await this.pulumi("up", "--yes", "--skip-preview", ...flags);
    if (run.exitCode === 0) throw new Error(`pulumi up was meant to fail:\n${run.output}`);
    return run;
  }

  /** These two never throw. */
  pulumi(...args: string[]): Promise<Run> {
    if (!["up", "preview", "refresh", "destroy"].includes(args[0] ?? "")) return this.run("pulumi", args);
    const eventLog = join(this.folder, `events-${this.runs++}.jsonl`);
    return this.run("pulumi", [...args, "--event-log", eventLog], eventLog);
  }

  drover(...args: string[]): Promise<Run> {
    return this.run("drover", args);
  }

  async outputs() {
    return outputsIn((await this.succeed(["stack", "output", "--json", "--show-secrets"])).stdout);
  }

  /** The resources in state. Their secrets stay encrypted, unless `--show-secrets` is given. */
  async resources(...flags: string[]) {
    return JSON.parse((await this.succeed(["stack", "export", ...flags])).stdout).deployment.resources ?? [];
  }

  /** They stand until the next call. `stepFaults()` clears them. */
  stepFaults(...faults: StepFault[]): void {
    const file = join(this.vcenter.folder, "step-faults.json");
    writeFileSync(`${file}.new`, JSON.stringify(faults));
    renameSync(`${file}.new`, file);
  }

  dispose(): void {
    this.vault.stop();
    rmSync(this.folder, { recursive: true, force: true });
  }

  private async succeed(args: string[]): Promise<Run> {
    const run = await this.pulumi(...args);
    if (run.exitCode !== 0) throw new Error(`pulumi ${args.join(" ")} failed:\n${run.output}`);
    return run;
  }

  private async run(program: string, args: string[], eventLog = ""): Promise<Run> {
    const before = this.vcenter.journal().length;
    const {
      exitCode = -1,
      stdout,
      all,
    } = await execa(program, args, {
      cwd: this.folder,
      env: this.variables,
      extendEnv: false,
      stdin: "ignore",
      all: true,
      reject: false,
    });
    const steps = readSteps(eventLog);
    const journal = this.vcenter.journal().slice(before);
    return {
      exitCode,
      stdout,
      output: all,
      steps,
      changes: changesOf(steps),
      journal,
      done: doneOf(journal),
    };
  }
}

async function layOut(
  folder: string,
  { program = 'export * from "drover/program";\n', programs }: ProjectOptions,
) {
  if (!existsSync(join(CHECKOUT, "dist"))) throw new Error("Engine tests need `npm run build` first.");
  for (const name of ["bin", "state", "tmp", "vcenter", "node_modules"]) mkdirSync(join(folder, name));
  symlinkSync(CHECKOUT, join(folder, "node_modules/drover"));
  symlinkSync(join(CHECKOUT, "node_modules/@pulumi"), join(folder, "node_modules/@pulumi"));
  const runtime = { name: "nodejs", options: { typescript: false } };
  writeFileSync(join(folder, "Pulumi.yaml"), stringify({ name: PROJECT, runtime }));
  writeFileSync(join(folder, "package.json"), JSON.stringify({ type: "module", main: "index.js" }));
  writeFileSync(join(folder, "index.js"), program);
  const kubernetes = [process.execPath, join(FIXTURES, "kubernetes-plugin.mjs")];
  for (const [name, argv] of Object.entries({ "pulumi-resource-kubernetes": kubernetes, ...programs })) {
    await writeWrapper(join(folder, "bin", name), argv);
  }
}

/** Nothing of the developer's own Pulumi, vSphere, Vault or proxy settings gets in. */
async function variablesFor(folder: string): Promise<Record<string, string>> {
  const { env } = await engineEnvironment(["pulumi"]);
  return {
    ...env,
    PATH: [join(folder, "bin"), env.PATH].join(delimiter),
    HOME: folder,
    TMPDIR: join(folder, "tmp"),
    NO_COLOR: "1",
    NODE_COMPILE_CACHE: join(cacheFolder(), "node-compile-cache"),
    PULUMI_HOME: join(folder, ".pulumi"),
    PULUMI_BACKEND_URL: pathToFileURL(join(folder, "state")).href,
    PULUMI_CONFIG_PASSPHRASE: "engine-test",
    // For --event-log.
    PULUMI_DEBUG_COMMANDS: "true",
    DROVER_LAB_VCENTER: join(folder, "vcenter"),
    DROVER_STEP: pathToFileURL(join(FIXTURES, "step.mjs")).href,
  };
}
