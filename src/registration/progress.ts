import type { Leftovers } from "../model/steps.js";

/** What a node is at, as the user is told. */
export type Phase =
  | "booting"
  | "trusting"
  | "preparing"
  | "initialising"
  | "restoring"
  | "joining"
  | "draining"
  | "upgrading"
  | "reconfiguring"
  | "renewing"
  | "patching"
  | "rebooting"
  | "leaving"
  | "waiting"
  | "joined"
  | "ready"
  | "failed"
  | "warning";

export interface Progress {
  node: string;
  phase: Phase;
  detail?: string;
}

/** The command provider shows a step's stderr live, and the engine's events carry it. */
export function report(node: string, phase: Phase, detail?: string): void {
  console.error(`[${node}] ${phase}${detail ? `: ${detail.replace(/\s*\n\s*/g, " ")}` : ""}`);
}

export function parseProgress(line: string): Progress | undefined {
  const [, node, phase, detail] = /^\[([a-z0-9-]+)\] ([a-z]+)(?:: (.*))?$/.exec(line.trim()) ?? [];
  return node && phase ? { node, phase: phase as Phase, ...(detail && { detail }) } : undefined;
}

export function reportLeftovers(node: string, leftovers: Leftovers): Leftovers {
  const { putOff, behind } = leftovers;
  if (putOff)
    report(
      node,
      "warning",
      `put off, as it is down or may not restart now: ${putOff.join(", ")}. Run up again.`,
    );
  if (behind) report(node, "warning", `behind until its next restart: ${behind.join(", ")}`);
  return leftovers;
}
