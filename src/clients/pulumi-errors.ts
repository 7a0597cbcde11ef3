/**
 * Pulumi and its providers report failures only as text. Every pattern that drover matches against that text is
 * here, so this is the file to check when one of them is upgraded.
 */
import type { Lock } from "../model/lock.js";

/** The engine refuses a locked stack. Self-managed backends say the first, and Pulumi Cloud the second. */
export const STACK_LOCKED =
  /the stack is currently locked by|Conflict: Another update is currently in progress/;

export const NO_SUCH_STACK = /no stack named .* found/;

/** A file backend was read while the engine was writing it. */
export const UNREADABLE_CHECKPOINT = "failed to load checkpoint";

/** The engine's last word on a failure that it has already reported in full. */
export const FAILURE_SUMMARY = /^(update|preview|refresh|destroy) (failed|cancell?ed)$/;

/** The line with which the command provider introduces a step's own account of its failure. */
export const STEP_FAILED = /^exit status 1: running ".*DROVER_STEP.*":$/;

/** The vSphere provider was to delete a VM that no longer has a disk which the state lists. */
export const DISK_DETACHED = /cannot find disk device/;

/** A vSphere look-up found nothing. These are the provider's words, and those of govmomi's finder. */
export const OBJECT_MISSING: RegExp[] = [
  /['"] not found/,
  /network .* not found/i,
  /unable to find content library/,
  /library name .* not found/,
  /key name not found/,
  /no pbm profile found with name/,
];

/** A look-up by UUID found no VM. It is narrow, because a VM that is taken to be gone is cloned again. */
export const VM_MISSING = /virtual machine with UUID "[^"]*" not found/;

/** A vSphere look-up found several objects of one name. */
export const OBJECT_AMBIGUOUS = /resolves to multiple|multiple networks found|returned multiple results/;

/** The locks that a STACK_LOCKED message names. Pulumi Cloud names none. */
export function locksIn(message: string): Lock[] {
  const holders = message.matchAll(/created by (.*)@(\S+) \(pid (\d+)\) at (\S+)/g);
  return [...holders].map(([, user = "", host = "", pid, at = ""]) => ({
    user,
    host,
    pid: Number(pid),
    since: new Date(at),
  }));
}
