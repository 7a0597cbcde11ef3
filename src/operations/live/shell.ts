import { execa } from "execa";
import { join as shellLine } from "shlex";
import { sshArguments } from "../../clients/ssh.js";
import type { RunOptions } from "../events.js";
import type { StackTarget } from "../source.js";
import { findNode, withAccess, withCluster } from "./cluster-access.js";

export interface LogOptions extends RunOptions {
  /** systemd units. @default kubelet, containerd, keepalived and cloud-init's last stage */
  units?: string[];
  /** @default 200 */
  lines?: number;
  /** As journalctl takes it: `-1h`, `2026-01-31 12:00`. */
  since?: string;
  follow?: boolean;
}

const UNITS = ["kubelet", "containerd", "keepalived", "cloud-final"];

/** Runs the system's ssh on this process's terminal. Returns its exit code. The node's shell reads `command`. */
export function ssh(
  target: StackTarget,
  node: string,
  command: string[] = [],
  options: RunOptions & { tty?: boolean } = {},
): Promise<number> {
  return withCluster(target, options, (cluster) => {
    const peer = findNode(cluster.roster, node);
    return withAccess(cluster, async (access) => {
      const args = [
        ...sshArguments(await access.target(peer)),
        ...(options.tty ? ["-t"] : []),
        "--",
        peer.address,
        ...command,
      ];
      const { exitCode } = await execa("ssh", args, {
        stdio: "inherit",
        reject: false,
        cancelSignal: options.signal,
      });
      return exitCode ?? 255;
    });
  });
}

/** Prints a node's journal. Returns ssh's exit code. */
export function logs(target: StackTarget, node: string, options: LogOptions = {}): Promise<number> {
  const { units = UNITS, since, lines = since ? undefined : 200, follow } = options;
  const flags = [
    ...units.map((unit) => `--unit=${unit}`),
    ...(lines === undefined ? [] : [`--lines=${lines}`]),
    ...(since ? [`--since=${since}`] : []),
    ...(follow ? ["--follow"] : []),
  ];
  return ssh(
    target,
    node,
    [shellLine(["sudo", "-n", "journalctl", "--no-pager", "--output=short-iso", ...flags])],
    options,
  );
}
