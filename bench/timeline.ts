import { readFileSync } from "node:fs";
import { parseProgress } from "../src/registration/progress.js";

/** Where a run's time went: each resource that it worked on, from an event log, in whole seconds after `start`. */
export function timelineOf(eventLog: string, start: number): string {
  const spans = new Map<string, { from: number; to?: number; phases: string[] }>();
  for (const line of readFileSync(eventLog, "utf8").trim().split("\n")) {
    const { timestamp, resourcePreEvent, resOutputsEvent, diagnosticEvent } = JSON.parse(line);
    const second = timestamp - Math.floor(start / 1000);
    const { urn, op, custom } = { ...resourcePreEvent?.metadata, ...resourcePreEvent?.metadata.new };
    if (custom && op !== "same") spans.set(urn, { from: second, phases: [] });
    Object.assign(spans.get(resOutputsEvent?.metadata.urn) ?? {}, { to: second });
    const progress = parseProgress(diagnosticEvent?.message.replace(/<\{%.*?%\}>/g, "") ?? "");
    if (progress) spans.get(diagnosticEvent.urn)?.phases.push(`${progress.phase} ${second}`);
  }
  const lines = [...spans].map(([urn, { from, to, phases }]) => {
    const name = urn.replace(/.*:(\w+)::/, "$1 ");
    return `  ${`${from} to ${to}`.padStart(10)}  ${name.padEnd(28)} ${phases.join(", ")}`.trimEnd();
  });
  return lines.join("\n");
}
