import { stripVTControlCharacters } from "node:util";
import type { EngineEvent, StepEventMetadata } from "@pulumi/pulumi/automation/index.js";
import { FAILURE_SUMMARY, STEP_FAILED } from "../../clients/pulumi-errors.js";
import { digestOf } from "../../model/digest.js";
import { parseProgress } from "../../registration/progress.js";
import { CHART_WARNING } from "../../state/names.js";
import type { Failure } from "../errors.js";
import type { NodePhase, ProgressEvent } from "../events.js";
import { type Drift, isMachine, nameOf, nodeOf, type Step } from "../review/steps.js";
import type { ExportedResource } from "../state.js";

const OPS: Record<string, Step["op"]> = {
  create: "create",
  import: "create",
  update: "update",
  replace: "replace",
  "create-replacement": "replace",
  "delete-replaced": "replace",
  delete: "delete",
};

const MACHINE_PHASES: Record<string, NodePhase> = {
  create: "cloning",
  "create-replacement": "cloning",
  update: "updating",
  delete: "deleting",
  "delete-replaced": "deleting",
};

function plain(message: string): string {
  return stripVTControlCharacters(message)
    .replace(/<\{%.*?%\}>/g, "")
    .trim();
}

function differences(before: Record<string, unknown>, after: Record<string, unknown>): string[] {
  const keys = new Set([...Object.keys(before), ...Object.keys(after)]);
  return [...keys].filter((key) => !key.startsWith("__") && digestOf(before[key]) !== digestOf(after[key]));
}

function stepOf(op: Step["op"], { urn, type, diffs, old, new: next }: StepEventMetadata): Step {
  const changed = old && next ? (diffs ?? differences(old.inputs ?? {}, next.inputs ?? {})) : [];
  const node = nodeOf(urn, (next ?? old)?.parent);
  const retained = op === "delete" && old?.retainOnDelete;
  return {
    urn,
    type,
    name: nameOf(urn),
    op,
    changed: [...changed].sort(),
    ...(node && { node }),
    ...(retained && { retained }),
  };
}

/** Reads one run's engine events: its steps, drift and failures, and the progress of its nodes. */
export class Transcript {
  readonly drift: Drift[] = [];
  readonly failures: Failure[] = [];
  readonly chartWarnings: string[] = [];
  /** What the program printed to stderr, which is all there is to show when it crashes. */
  readonly stderr: string[] = [];
  /** Each resource as the run means to record it, by URN. Its secrets are masked. */
  readonly intended = new Map<string, ExportedResource>();
  private readonly byUrn = new Map<string, Step>();
  private readonly refreshing = new Set<string>();

  /** A preview has no listener, as nothing in it happens. */
  constructor(private readonly listener?: (event: ProgressEvent) => void) {}

  get steps(): Step[] {
    return [...this.byUrn.values()].sort((a, b) => (a.urn < b.urn ? -1 : 1));
  }

  readonly record = (event: EngineEvent): void => {
    if (event.resourcePreEvent) this.begin(event.resourcePreEvent.metadata);
    if (event.resOutputsEvent) this.finish(event.resOutputsEvent.metadata);
    if (event.resOpFailedEvent) this.phase(event.resOpFailedEvent.metadata, "failed");
    if (event.diagnosticEvent) {
      const { severity, urn, message } = event.diagnosticEvent;
      this.diagnose(severity, plain(message), urn);
    }
  };

  private begin(metadata: StepEventMetadata): void {
    if (metadata.op === "refresh") this.refreshing.add(metadata.urn);
    const op = OPS[metadata.op];
    if (!op) return;
    const step = stepOf(op, metadata);
    if (!this.byUrn.has(step.urn) || metadata.op === "replace") this.byUrn.set(step.urn, step);
    const phase = MACHINE_PHASES[metadata.op];
    if (phase && isMachine(step)) this.phase(metadata, phase);
  }

  private finish(metadata: StepEventMetadata): void {
    const { urn, type, op, old, new: next } = metadata;
    if (!this.refreshing.delete(urn)) {
      if (next) {
        const { custom, parent, provider, retainOnDelete, inputs, outputs } = next;
        this.intended.set(urn, { urn, type, custom, parent, provider, retainOnDelete, inputs, outputs });
      }
      if (op === "delete" && isMachine(metadata)) this.phase(metadata, "gone");
      return;
    }
    const gone = !next || op === "delete";
    const keys = gone ? [] : differences(old?.outputs ?? {}, next.outputs ?? {});
    // Outputs that are no inputs, such as a guest's addresses, change all the time and are not drift.
    const changed = keys.filter((key) => key in (old?.inputs ?? {}));
    const node = nodeOf(urn, old?.parent);
    if (gone || changed.length > 0) {
      this.drift.push({ urn, type, name: nameOf(urn), gone, changed, ...(node && { node }) });
    }
  }

  private phase({ urn, old, new: next }: StepEventMetadata, phase: NodePhase): void {
    const node = nodeOf(urn, (next ?? old)?.parent);
    if (node) this.listener?.({ type: "node", node, phase });
  }

  private diagnose(severity: string, message: string, urn?: string): void {
    if (severity === "debug" || !message) return;
    if (severity === "error") {
      if (FAILURE_SUMMARY.test(message)) return;
      const resource = urn && !urn.includes("::pulumi:pulumi:Stack::") ? nameOf(urn) : undefined;
      const lines = message.split("\n").filter((line) => !parseProgress(line) && !STEP_FAILED.test(line));
      this.failures.push({ ...(resource && { resource }), message: lines.join("\n") });
    } else if (severity === "warning" && message.startsWith(CHART_WARNING)) {
      this.chartWarnings.push(message);
      this.listener?.({ type: "warning", message });
    } else {
      for (const line of message.split("\n")) {
        const progress = parseProgress(line);
        if (progress) this.listener?.({ type: "node", ...progress });
        else if (severity === "info#err" && !urn) this.stderr.push(line);
      }
    }
  }
}
