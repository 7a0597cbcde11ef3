import { existsSync, mkdirSync, readdirSync, readFileSync, readlinkSync } from "node:fs";
import { basename, join } from "node:path";
import { createInterface } from "node:readline";
import { execa } from "execa";
import { cacheFolder } from "../../src/lab/cache.js";
import { labEnvironment } from "../../src/lab/environment.js";
import { LabFolder } from "../../src/lab/folder.js";
import * as guests from "../../src/lab/guests.js";
import { whyNoGuests } from "../../src/lab/host.js";
import { labDown, labUp, processesInNetwork } from "../../src/lab/lifecycle.js";
import { VCenter } from "../../src/lab/plugins/vsphere/vcenter.js";
import { LAB_PROGRAMS } from "../../src/lab/programs.js";
import { CHECKOUT, run } from "../../src/lab/shell.js";
import { KUBERNETES_VERSION } from "../../src/lab/supply/recipes.js";
import { buildTemplates, type Extras } from "../../src/lab/templates/build.js";
import { messageOf } from "../../src/model/errors.js";
import { DEFAULT_KUBERNETES_VERSION } from "../../src/model/releases.js";
import { LabProject, type LabSettings } from "./lab-project.js";
import { missingPrograms, type Obstacle } from "./needs.js";

export type { LabProject };

/** For `describeUnless`. It also does the cold build, outside any test's time limit. */
export async function missingLab(extras?: Extras): Promise<Obstacle> {
  const obstacle = (await whyNoGuests()) ?? (await missingPrograms(...LAB_PROGRAMS));
  return obstacle ?? buildTemplates(extras).then(() => undefined, messageOf);
}

/** Guests have this machine's cgroups. From 1.35, Kubernetes has to be told to bear with version 1 of those. */
export const ANY_CGROUPS = {
  ignorePreflightErrors: ["SystemVerification"],
  kubelet: { failCgroupV1: false },
};

/** `npm test` stays on the templates' version, which needs no compiling. CI asks for the default one. */
export const TESTED_VERSION =
  process.env.DROVER_TEST_KUBERNETES === "default" ? DEFAULT_KUBERNETES_VERSION : KUBERNETES_VERSION;

export interface InsideOptions {
  cwd?: string;
  /** Laid over the environment of `drover lab exec`. */
  env?: Record<string, string | undefined>;
  input?: string;
  timeout?: number;
  cancelSignal?: AbortSignal;
  /** Hears each line of both streams as it comes. */
  onLine?: (line: string) => unknown;
}

/**
 * A lab of this process's own, so that one which a user has up is never reused or taken down.
 *
 *     const lab = await TestLab.up();
 *     const project = await lab.project({ cluster: { masters: 1, nodes: 3 } });
 *     await project.up();
 *     await project.kubectl("get", "nodes");
 *     await lab.down();
 *     expect(await lab.leftovers()).toEqual([]);
 */
export class TestLab {
  readonly vcenter: VCenter;
  readonly rootToken: string;
  readonly auditLog: string;
  private readonly network: string;

  private constructor(readonly folder: LabFolder) {
    this.vcenter = new VCenter(folder.path("vcenter"));
    this.rootToken = folder.read(folder.rootTokenFile);
    this.auditLog = folder.auditLog;
    this.network = readlinkSync(folder.network());
  }

  static async up(extras?: Extras): Promise<TestLab> {
    await takeDownAbandoned();
    // This also points the functions of src/lab/guests.ts, and so `vcenter`, at this lab.
    process.env.DROVER_LAB_DIR = join(cacheFolder(), `test-lab-${process.pid}`);
    const folder = new LabFolder();
    const standIns = await labUp(folder, extras);
    console.error(["Stand-ins:", ...standIns].join("\n  "));
    return new TestLab(folder);
  }

  async down(): Promise<void> {
    await labDown(this.folder);
  }

  /** Runs a command as `drover lab exec` would. Never throws. */
  async attempt(argv: string[], { env, onLine, ...options }: InsideOptions = {}) {
    const [file = "", ...args] = this.folder.inside(argv);
    const child = execa(file, args, {
      ...options,
      env: { ...(await labEnvironment(this.folder)), NO_COLOR: "1", ...env },
      extendEnv: false,
      input: options.input ?? "",
      all: true,
      reject: false,
    });
    if (onLine) createInterface(child.all).on("line", onLine);
    const { exitCode = -1, stdout, stderr, all } = await child;
    return { exitCode, stdout, stderr, output: all };
  }

  /** Returns the command's standard output, or throws. */
  async run(argv: string[], options?: InsideOptions): Promise<string> {
    const { exitCode, stdout, output } = await this.attempt(argv, options);
    if (exitCode !== 0) throw new Error(`${argv.join(" ")} failed:\n${output}`);
    return stdout;
  }

  /** Runs the source of an ES module, which may import "drover" and its dependencies. */
  node(source: string, options?: InsideOptions): Promise<string> {
    return this.run([process.execPath, "--input-type=module", "-e", source], { cwd: CHECKOUT, ...options });
  }

  /** Runs a shell command as root on a guest's console. Returns its output, or throws. */
  console(guest: string, command: string, input?: string): Promise<string> {
    return guests.consoleExec(guest, ["bash", "-c", command], { input }, this.folder);
  }

  guests(): string[] {
    return guests.listGuests(this.folder);
  }

  /** Cuts a guest's power. */
  kill(guest: string): Promise<void> {
    return guests.powerOff(guest, { hard: true }, this.folder);
  }

  powerOff(guest: string): Promise<void> {
    return guests.powerOff(guest, {}, this.folder);
  }

  powerOn(guest: string): Promise<void> {
    return guests.powerOn(guest, this.folder);
  }

  project(settings: LabSettings = {}, stack = "dev"): Promise<LabProject> {
    return LabProject.create(this, stack, settings);
  }

  /** What this machine still has of the lab: processes, mounts, loop devices, cgroups and files. */
  async leftovers(): Promise<string[]> {
    const { root, cgroupName } = this.folder;
    const pids = readdirSync("/proc").filter((name) => /^\d+$/.test(name));
    const mentions = (file: string, text: string) => pids.filter((pid) => readProc(pid, file).includes(text));
    const processes = new Set([
      ...processesInNetwork(this.network).map(String),
      ...mentions("cgroup", cgroupName),
      ...mentions("environ", `GUEST=${root}/`),
    ]);
    const loops = await run(["losetup", "--list", "--noheadings", "--output", "NAME,BACK-FILE"]);
    const cgroups = await execa("find", ["/sys/fs/cgroup", "-name", cgroupName, "-prune"], { reject: false });
    return [
      ...[...processes].map((pid) => `process ${pid} ${readProc(pid, "comm").trim()}`),
      ...mentions("mountinfo", `${root}/`).map((pid) => `mount in process ${pid}`),
      ...loops.split("\n").filter((line) => line.includes(`/${basename(root)}/`)),
      ...cgroups.stdout.split("\n").filter(Boolean),
      ...(existsSync(root) ? [root] : []),
    ];
  }
}

function readProc(pid: string, file: string): string {
  try {
    return readFileSync(`/proc/${pid}/${file}`, "utf8");
  } catch {
    return ""; // it has just ended
  }
}

/** A test run that was killed leaves its lab behind. */
async function takeDownAbandoned(): Promise<void> {
  mkdirSync(cacheFolder(), { recursive: true });
  for (const name of readdirSync(cacheFolder())) {
    const [, pid] = /^test-lab-(\d+)$/.exec(name) ?? [];
    if (pid && !existsSync(`/proc/${pid}`)) await labDown(new LabFolder(join(cacheFolder(), name)));
  }
}
