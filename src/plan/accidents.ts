/** The work for what has befallen the living cluster. Only what lasts gives work, so that a saved review stays valid. */
import type { NodeRecord } from "../model/roster.js";
import type { ClusterSight } from "../model/sight.js";
import type { Begun } from "../model/work.js";
import { type Cause, partsCause } from "./changes.js";

/** For a member that keeps its VM. What a failed run had begun on it is mended anyway. */
export function accidentCauses(sight: ClusterSight, { name }: NodeRecord, begun: Begun | undefined): Cause[] {
  if (begun?.leaving || begun?.parts.includes("restored")) return [];
  const live = sight.nodes.get(name);
  if (!live?.hasRole) {
    const reason =
      "its Node was deleted, so it registers again, and its pods restart if that changes their range";
    return [{ action: "restart", reason, parts: ["reregistration"] }];
  }
  return live.cordonedByDrover && !begun ? partsCause("a drain left it cordoned", ["membership"]) : [];
}

/** A node that restarts for one of the `other` causes loses the mark on its return to service. */
export function dueMarkCauses(sight: ClusterSight, { name }: NodeRecord, other: Cause[]): Cause[] {
  const isLeftOver = sight.nodes.get(name)?.avoided && !other.some(({ action }) => action === "restart");
  return isLeftOver ? partsCause("an earlier run left it marked as due for a drain", ["membership"]) : [];
}

/** Every master that stays gets this work, as any one of them may be down. The first that is up does it. */
export function builtinCauses({ missingBuiltins }: ClusterSight, { role }: NodeRecord): Cause[] {
  if (role !== "master") return [];
  return missingBuiltins.flatMap((name) => partsCause(`${name} is gone, and is made again`, ["builtins"]));
}
