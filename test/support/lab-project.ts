import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { parse, stringify } from "yaml";
import { copyDevProject } from "../../src/lab/project.js";
import { changesOf, doneOf, outputsIn, type Run, readSteps } from "./engine-run.js";
import type { TestLab } from "./lab.js";

/** Top-level keys are laid over those before, at first the checkout's. `undefined` removes one. */
export interface LabSettings {
  /** Over `drover:cluster` of Pulumi.dev.yaml. */
  cluster?: Record<string, unknown>;
  /** Over environments/lab.yaml. */
  env?: Record<string, unknown>;
  /** More of the stack's config, by full key. */
  config?: Record<string, unknown>;
}

/** A Pulumi project in the lab's folder that runs this checkout's built program. Its verbs are `Project`'s. */
export class LabProject {
  readonly stackFile: string;
  /** Of the latest `pulumi` operation. */
  lastEventLog = "";
  private runs = 0;

  private constructor(
    readonly lab: TestLab,
    readonly folder: string,
    readonly stack: string,
  ) {
    this.stackFile = join(folder, `Pulumi.${stack}.yaml`);
  }

  static async create(lab: TestLab, stack: string, settings: LabSettings): Promise<LabProject> {
    const project = new LabProject(lab, lab.folder.path("projects", stack), stack);
    await copyDevProject(project.folder, stack);
    project.configure(settings);
    await project.succeed("stack", "select", "--create", stack);
    return project;
  }

  /** Edits the files as they are now, so what a CLI verb has changed stays. */
  configure({ cluster, env, config }: LabSettings): void {
    editYaml(join(this.folder, "environments", "lab.yaml"), (site) => Object.assign(site, env));
    editYaml(this.stackFile, (stack) => {
      Object.assign(stack.config["drover:cluster"], cluster);
      Object.assign(stack.config, config);
    });
  }

  /** These four throw when the run fails. */
  up(...flags: string[]): Promise<Run> {
    return this.succeed("up", "--yes", "--skip-preview", ...flags);
  }

  preview(...flags: string[]): Promise<Run> {
    return this.succeed("preview", ...flags);
  }

  destroy(...flags: string[]): Promise<Run> {
    return this.succeed("destroy", "--yes", "--skip-preview", ...flags);
  }

  async succeed(...args: string[]): Promise<Run> {
    const result = await this.pulumi(...args);
    if (result.exitCode !== 0) throw new Error(`pulumi ${args.join(" ")} failed:\n${result.output}`);
    return result;
  }

  /** These two never throw. */
  pulumi(...args: string[]): Promise<Run> {
    if (!["up", "preview", "refresh", "destroy"].includes(args[0] ?? ""))
      return this.run(["pulumi", ...args]);
    this.lastEventLog = join(this.folder, `events-${this.runs++}.jsonl`);
    return this.run(["pulumi", ...args, "--event-log", this.lastEventLog], this.lastEventLog);
  }

  drover(...args: string[]): Promise<Run> {
    return this.run(["drover", ...args]);
  }

  async outputs() {
    return outputsIn((await this.succeed("stack", "output", "--json", "--show-secrets")).stdout);
  }

  /** Writes the stack's `kubeconfig` output to the file that `kubectl` uses, and returns its path. */
  async saveKubeconfig(): Promise<string> {
    const file = join(this.folder, "kubeconfig");
    writeFileSync(file, (await this.outputs()).kubeconfig, { mode: 0o600 });
    return file;
  }

  /** Returns kubectl's output, or throws. */
  async kubectl(...args: string[]): Promise<string> {
    const saved = join(this.folder, "kubeconfig");
    const file = existsSync(saved) ? saved : await this.saveKubeconfig();
    return this.lab.run(["kubectl", `--kubeconfig=${file}`, ...args]);
  }

  private async run(argv: string[], eventLog = ""): Promise<Run> {
    const before = this.lab.vcenter.journal().length;
    // PULUMI_DEBUG_COMMANDS is for --event-log.
    const result = await this.lab.attempt(argv, { cwd: this.folder, env: { PULUMI_DEBUG_COMMANDS: "true" } });
    const steps = readSteps(eventLog);
    const journal = this.lab.vcenter.journal().slice(before);
    return { ...result, steps, changes: changesOf(steps), journal, done: doneOf(journal) };
  }
}

function editYaml(file: string, edit: (value: ReturnType<typeof parse>) => unknown): void {
  const value = parse(readFileSync(file, "utf8"));
  edit(value);
  writeFileSync(file, stringify(value, { aliasDuplicateObjects: false }));
}
