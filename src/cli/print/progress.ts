import type { NodePhase, ProgressEvent } from "../../operations/events.js";
import { printable } from "../../operations/review/report.js";
import { isTerminal, paint } from "./style.js";

interface Activity {
  text: string;
  phase: NodePhase;
  /** When the phase began. */
  since: number;
}

const FINAL: NodePhase[] = ["joined", "ready", "gone", "failed"];

function clock(since: number): string {
  const seconds = Math.floor((Date.now() - since) / 1000);
  return `${Math.floor(seconds / 60)}:${String(seconds % 60).padStart(2, "0")}`;
}

/** Progress on stderr. A terminal gets one live line for each busy node; a pipe gets a line for each event. */
export class ProgressDisplay {
  private readonly started = Date.now();
  private readonly busy = new Map<string, Activity>();
  private drawn = 0;
  private timer?: NodeJS.Timeout;

  constructor(private readonly stream: NodeJS.WriteStream = process.stderr) {}

  show(event: ProgressEvent): void {
    if (event.type === "step") {
      this.busy.clear();
      this.say(event.title);
    } else if (event.type === "warning") this.say(`warning: ${event.message}`, "yellow");
    else if (event.type === "output") this.say(`${event.source}: ${event.line}`);
    else if (event.type === "node") this.showNode(event.node, event.phase, event.detail);
  }

  say(line: string, style?: "yellow" | "red" | "green"): void {
    this.erase();
    this.stream.write(
      `${paint("dim", clock(this.started), this.stream)} ${paint(style, printable(line), this.stream)}\n`,
    );
    this.draw();
  }

  close(): void {
    clearInterval(this.timer);
    this.busy.clear();
    this.erase();
  }

  private showNode(node: string, phase: NodePhase, detail?: string): void {
    const text = `${node} ${phase}${detail ? `: ${detail}` : ""}`;
    if (FINAL.includes(phase)) {
      this.busy.delete(node);
      this.say(text, phase === "failed" ? "red" : "green");
    } else if (phase === "warning" || !isTerminal(this.stream)) {
      this.say(text, phase === "warning" ? "yellow" : undefined);
    } else {
      const last = this.busy.get(node);
      this.busy.set(node, { text, phase, since: last?.phase === phase ? last.since : Date.now() });
      this.timer ??= setInterval(() => this.draw(), 1000).unref();
      this.draw();
    }
  }

  private draw(): void {
    this.erase();
    const room = Math.max(1, (this.stream.rows || 24) - 4);
    // Lines are cut to the terminal's width, because a line that wrapped would take more rows than are erased.
    const width = (this.stream.columns || 80) - "      (100:00)".length;
    const lines = [...this.busy.values()]
      .slice(0, room)
      .map(({ text, since }) => `     ${printable(text).slice(0, width)} (${clock(since)})`);
    if (this.busy.size > room) lines.push(`     and ${this.busy.size - room} more`);
    for (const line of lines) this.stream.write(`${line}\n`);
    this.drawn = lines.length;
  }

  private erase(): void {
    if (this.drawn > 0) this.stream.write(`\u001b[${this.drawn}A\r\u001b[J`);
    this.drawn = 0;
  }
}
