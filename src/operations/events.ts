import type { Phase } from "../registration/progress.js";
import type { Review } from "./review/review.js";

/** What a node is doing: the phases of its own steps, and those of its VM. */
export type NodePhase = Phase | "cloning" | "updating" | "deleting" | "gone";

export type ProgressEvent =
  /** The operation has reached another of its steps. */
  | { type: "step"; title: string }
  /** What is about to be applied. It comes before `confirm` is asked. */
  | { type: "review"; review: Review }
  | { type: "node"; node: string; phase: NodePhase; detail?: string }
  | { type: "warning"; message: string }
  /** A line that a hook printed. */
  | { type: "output"; source: string; line: string };

export interface RunOptions {
  onEvent?: (event: ProgressEvent) => void;
  /** Stops cleanly: steps that have begun are finished and recorded, and the lock is released. */
  signal?: AbortSignal;
  /** After `signal`, stops waiting for the steps that have begun. The next `up` recovers them. */
  forceSignal?: AbortSignal;
  /**
   * How many resources the engine works on at once. A node mostly waits, so this is not tied to CPUs.
   * @default 32
   */
  parallel?: number;
  /** How long to wait for another run that holds the stack's lock. @default 0 */
  waitForLockSeconds?: number;
}
