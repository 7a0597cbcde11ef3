import { existsSync, readdirSync, readlinkSync } from "node:fs";
import { mkdir, statfs, writeFile } from "node:fs/promises";
import { dirname } from "node:path";
import { writeAtomically } from "../files/atomic.js";
import { InputError, OperationError } from "../model/errors.js";
import { cacheFolder } from "./cache.js";
import { createCgroups, removeCgroups } from "./cgroups.js";
import { gibToFree } from "./evictions.js";
import type { LabFolder } from "./folder.js";
import { deleteGuest, listGuests } from "./guests.js";
import { whyNoGuests } from "./host.js";
import { withLock } from "./lock.js";
import { livingPid, signal, until } from "./processes.js";
import { engineEnvironment, LAB_PROGRAMS } from "./programs.js";
import { say, withProgress } from "./progress.js";
import { SERVICES, startMirror, startNetwork, startVault } from "./services/start.js";
import { run } from "./shell.js";
import { buildTemplates, type Extras, GUEST_STAND_INS } from "./templates/build.js";
import { debianRoots, etcdPrograms } from "./templates/debian.js";

export function isUp(lab: LabFolder): boolean {
  return existsSync(lab.operatorTokenFile) && SERVICES.every((name) => livingPid(lab.path(`${name}.pid`)));
}

/** Builds what the cache lacks, and starts the lab, or adds the extras to one that is up. Returns its stand-ins, one a line. */
export async function labUp(lab: LabFolder, extras: Extras = {}): Promise<string[]> {
  const obstacle = await whyNoGuests();
  if (obstacle) {
    throw new InputError([
      { message: obstacle, remedy: "`drover lab demo` shows what it can without guests." },
    ]);
  }
  refuseForeignFolder(lab);
  const unusable = [lab.root, cacheFolder()].find((folder) => /[,:]/.test(folder));
  if (unusable) {
    const message = `An overlay mount can't name ${unusable}, which has a comma or a colon.`;
    throw new InputError([{ message, remedy: "Set DROVER_LAB_DIR or DROVER_LAB_CACHE to another folder." }]);
  }
  // Downloads, Debian's installer and the linker each leave a core idle, so the templates are made beside the engine.
  const [{ env, standIns }] = await Promise.all([
    engineEnvironment(LAB_PROGRAMS),
    Promise.all([debianRoots(), etcdPrograms()]).then(() => buildTemplates()),
  ]);
  await exclusively(lab, async () => {
    if (isUp(lab)) return extend(lab, extras);
    if (listGuests(lab).length > 0) {
      const message = `The lab in ${lab.root} still has guests, but its network, Vault or mirror has stopped.`;
      throw new InputError([{ message, remedy: "Run `drover lab down`, then `drover lab up`." }]);
    }
    const record = await buildTemplates(extras);
    await dismantle(lab);
    await mkdir(lab.root, { mode: 0o700 });
    await writeFile(lab.recordFile, JSON.stringify(record, null, 2));
    try {
      await withProgress("starting the network, Vault and the mirror", () => start(lab, env.PATH));
    } catch (error) {
      await dismantle(lab);
      throw error;
    }
  });
  await warnOfEvictions(lab, extras);
  return [...standIns, ...GUEST_STAND_INS];
}

async function warnOfEvictions({ root }: LabFolder, { kubernetes = [] }: Extras): Promise<void> {
  const wanted = gibToFree(await statfs(root), kubernetes.length);
  if (wanted === 0) return;
  say(
    `the disk of ${root} is so full that kubelets may evict their pods. Free ${wanted} GiB, as with \`go clean -cache\`.`,
  );
}

async function extend(lab: LabFolder, extras: Extras): Promise<void> {
  const { mirror, machines } = lab.record();
  const record = await buildTemplates({
    kubernetes: [...Object.keys(mirror.kubernetes), ...(extras.kubernetes ?? [])],
    machines: extras.machines || Object.keys(machines).length > 0,
    services: extras.services,
    images: extras.images,
  });
  writeAtomically(lab.recordFile, JSON.stringify(record, null, 2));
}

/** Ends and deletes all that the lab has, its Pulumi state included. Says whether there was anything. */
export async function labDown(lab: LabFolder): Promise<boolean> {
  refuseForeignFolder(lab);
  if (!existsSync(lab.recordFile)) return false;
  const network = lab.findNetwork();
  if (network && readlinkSync(network) === readlinkSync("/proc/self/ns/net")) {
    const message = "The lab can't be taken down from inside.";
    throw new InputError([{ message, remedy: "Leave `drover lab exec` first." }]);
  }
  await exclusively(lab, () => dismantle(lab));
  return true;
}

async function exclusively(lab: LabFolder, work: () => Promise<void>): Promise<void> {
  await mkdir(dirname(lab.root), { recursive: true });
  await withLock(`${lab.root}.lock`, work, () => say("waiting for another `lab up` or `lab down`"));
}

function refuseForeignFolder(lab: LabFolder): void {
  if (!existsSync(lab.root) || existsSync(lab.recordFile) || readdirSync(lab.root).length === 0) return;
  const message = `${lab.root} holds files that are not a lab's.`;
  throw new InputError([{ key: "DROVER_LAB_DIR", message, remedy: "Name an empty or new folder." }]);
}

async function start(lab: LabFolder, path: string): Promise<void> {
  for (const name of ["guests", "vcenter", "state", "pulumi"]) await mkdir(lab.path(name));
  await createCgroups(lab);
  await startNetwork(lab);
  await startMirror(lab);
  await writeFile(lab.operatorTokenFile, await startVault(lab, path));
}

async function dismantle(lab: LabFolder): Promise<void> {
  // Commands inside the lab are ended first, or a running update would make guests as fast as they are deleted.
  await endProcessesInside(lab);
  await Promise.all(listGuests(lab).map((name) => deleteGuest(name, lab)));
  for (const name of SERVICES) {
    await endAll(() => [livingPid(lab.path(`${name}.pid`)) ?? []].flat());
  }
  await removeCgroups(lab);
  await run(["rm", "-rf", "--one-file-system", lab.root]);
}

/** Ends every process in the lab's network, except the one that keeps the namespace alive. */
async function endProcessesInside(lab: LabFolder): Promise<void> {
  const network = lab.findNetwork();
  if (!network) return;
  const id = readlinkSync(network);
  const holder = livingPid(lab.path("network.pid"));
  await endAll(() => processesInNetwork(id).filter((pid) => pid !== holder));
}

/** `id` is the target of a link /proc/PID/ns/net. */
export function processesInNetwork(id: string): number[] {
  const pids = readdirSync("/proc").map(Number).filter(Number.isInteger);
  return pids.filter((pid) => {
    try {
      return readlinkSync(`/proc/${pid}/ns/net`) === id;
    } catch {
      return false; // it has just ended
    }
  });
}

async function endAll(find: () => number[]): Promise<void> {
  const ended = await until(30, () => {
    const pids = find();
    for (const pid of pids) signal(pid, "SIGKILL");
    return pids.length === 0;
  });
  if (!ended) throw new OperationError(`These processes of the lab do not end: ${find().join(", ")}.`);
}
