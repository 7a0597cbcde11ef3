import type { WatchRequest } from "../../model/plan.js";
import { decideScaling } from "./scale.js";
import { type Decision, type Memory, Stopwatch, type Verdict, type WatchSituation } from "./situation.js";
import { decideRenewal, decideRepair } from "./upkeep.js";

/**
 * What to do now. Nothing is queued: each round decides from what is so, which is how a need that arose
 * during a run, or whose run failed, is found again. `unfinished` says that watch's last run stopped short.
 */
export function decide(
  situation: WatchSituation,
  memory: Memory,
  unfinished: boolean,
): Verdict & { memory: Memory } {
  const watch = new Stopwatch(memory, situation.now);
  const repair = decideRepair(situation, watch);
  const scaling = decideScaling(situation, watch, unfinished || repair.decisions.length > 0);
  const renewal = decideRenewal(situation);
  const resume: Decision = { action: "resume", reason: "the last run of watch did not finish" };
  const urgent = [...repair.decisions, ...scaling.decisions];
  // A renewal touches every node, so it has a run of its own.
  const decisions = urgent.length > 0 ? urgent : unfinished ? [resume] : renewal.decisions;
  return { decisions, notes: [repair, scaling, renewal].flatMap(({ notes }) => notes), memory: watch.next };
}

export function watchRequestOf(decisions: Decision[], now: number, runs: number): WatchRequest {
  return {
    runs,
    at: new Date(now * 1000).toISOString(),
    groups: Object.fromEntries(
      decisions.flatMap((each) =>
        each.action === "scale" ? [[each.group, { count: each.to, drop: each.drop }]] : [],
      ),
    ),
    replace: decisions.flatMap((each) => (each.action === "repair" ? each.node : [])),
    renew: decisions.some(({ action }) => action === "renew"),
  };
}

export function describeDecision(decision: Decision): string {
  const { action, reason } = decision;
  if (action === "scale") {
    const { group, from, to, drop } = decision;
    return `scale ${group} from ${from} to ${to}${drop.length > 0 ? `, without ${drop.join(", ")}` : ""}: ${reason}`;
  }
  return `${action === "repair" ? `replace ${decision.node}` : action}: ${reason}`;
}
