import { existsSync, readFileSync } from "node:fs";
import { mkdir, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import type { LabFolder } from "./folder.js";
import { readIfThere } from "./processes.js";
import { asset, run } from "./shell.js";

const ROOT = "/sys/fs/cgroup";
const KUBELET_CONTROLLERS = ["cpu", "cpuset", "memory", "pids"];

/** One cgroup hierarchy: how a guest mounts it, and the cgroup that the lab's own goes below. */
export interface Hierarchy {
  mountPoint: string;
  /** The mount options of a version 1 hierarchy, or "v2". */
  controllers: string;
  parent: string;
}

/** Reads the texts of /proc/self/mounts and /proc/self/cgroup. */
export function findHierarchies(mountsText: string, membershipText: string): Hierarchy[] {
  const mounts = mountsText.split("\n").map((line) => {
    const [, point = "", type, options = ""] = line.split(" ");
    return { point, type, options: options.split(",") };
  });
  // In cgroup v2 a cgroup with processes, such as the caller's, hands no controllers down, so the lab's cgroup can't
  // go below it.
  if (mounts.some(({ point, type }) => point === ROOT && type === "cgroup2")) {
    return [{ mountPoint: ROOT, controllers: "v2", parent: ROOT }];
  }
  return [...membershipText.matchAll(/^\d+:([^:]*):(.*)$/gm)].flatMap(([, controllers = "", own = ""]) => {
    const mount = mounts
      .filter(({ point }) => dirname(point) === ROOT)
      .find(({ type, options }) =>
        controllers
          ? type === "cgroup" && controllers.split(",").every((name) => options.includes(name))
          : type === "cgroup2",
      );
    if (!mount) return [];
    return { mountPoint: mount.point, controllers: controllers || "v2", parent: join(mount.point, own) };
  });
}

function hostHierarchies(): Hierarchy[] {
  return findHierarchies(
    readFileSync("/proc/self/mounts", "utf8"),
    readFileSync("/proc/self/cgroup", "utf8"),
  );
}

function delegated(): string[] {
  return readIfThere(join(ROOT, "cgroup.subtree_control"))?.trim().split(" ") ?? [];
}

/** The controllers that a kubelet needs and that this host does not hand down. */
export function missingControllers(): string[] {
  const available = [
    ...delegated(),
    ...hostHierarchies().flatMap(({ controllers }) => controllers.split(",")),
  ];
  return KUBELET_CONTROLLERS.filter((name) => !available.includes(name));
}

/** Makes the lab's cgroups, and lists them for the scripts as lines of `MOUNT_POINT CONTROLLERS FOLDER`. */
export async function createCgroups(lab: LabFolder): Promise<void> {
  const groups = hostHierarchies().map((each) => ({ ...each, folder: join(each.parent, lab.cgroupName) }));
  const lines = groups.map(
    ({ mountPoint, controllers, folder }) => `${mountPoint} ${controllers} ${folder}\n`,
  );
  await writeFile(lab.path("cgroups"), lines.join(""));
  for (const { mountPoint, controllers, parent, folder } of groups) {
    await mkdir(folder, { recursive: true });
    if (mountPoint === ROOT) {
      const enable = delegated().map((name) => `+${name}`);
      await writeFile(join(folder, "cgroup.subtree_control"), enable.join(" "));
    } else if (controllers.split(",").includes("cpuset")) {
      for (const file of ["cpuset.cpus", "cpuset.mems"]) {
        await writeFile(join(folder, file), readFileSync(join(parent, file)));
      }
    }
  }
}

export async function removeCgroups(lab: LabFolder): Promise<void> {
  if (existsSync(lab.path("cgroups"))) await run(["bash", asset("host/remove-cgroups.sh"), lab.root, ""]);
}
