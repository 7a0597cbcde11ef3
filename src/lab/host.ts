import { existsSync } from "node:fs";
import { missingControllers } from "./cgroups.js";
import { findOnPath, run } from "./shell.js";

/** The Debian package of each program that the lab calls and does not fetch. */
const PACKAGES = {
  mmdebstrap: "mmdebstrap",
  "apt-get": "apt",
  gcc: "gcc",
  ip: "iproute2",
  unshare: "util-linux",
  nsenter: "util-linux",
  losetup: "mount",
  ssh: "openssh-client",
};

/** Why this machine can't boot guests, or nothing if it can. */
export async function whyNoGuests(): Promise<string | undefined> {
  if (process.platform !== "linux" || process.arch !== "x64") {
    return `Guests need Linux on x86-64, and this is ${process.platform} on ${process.arch}.`;
  }
  if (process.getuid?.() !== 0) return "Guests need root, to make namespaces and mounts.";

  const missing = Object.entries(PACKAGES).filter(([program]) => !findOnPath(program));
  if (missing.length > 0) {
    return `Guests need these packages installed: ${[...new Set(missing.map(([, name]) => name))].join(" ")}.`;
  }
  const mayUnshare = await run(["unshare", "--net", "--mount", "--pid", "--cgroup", "--fork", "true"]).then(
    () => true,
    () => false,
  );
  if (!mayUnshare) return "Guests need namespaces, which root may not make here. Is this a container?";
  if (!existsSync("/proc/sys/net/bridge")) return "Guests need a kernel module: `modprobe br_netfilter`.";

  const controllers = missingControllers();
  if (controllers.length === 0) return undefined;
  return `Guests need these cgroup controllers enabled below /sys/fs/cgroup: ${controllers.join(" ")}.`;
}
