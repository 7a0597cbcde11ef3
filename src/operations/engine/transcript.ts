import { stripVTControlCharacters } from "node:util";
import type { EngineEvent, StepEventMetadata } from "@pulumi/pulumi/automation/index.js";
import { FAILURE_SUMMARY, STEP_FAILED } from "../../clients/pulumi-errors.js";
import { digestOf } from "../../model/digest.js";
import { NOT_BEGUN } from "../../model/steps.js";
import { parseProgress } from "../../registration/progress.js";
import { CHART_WARNING, COMMAND_TYPE } from "../../state/names.js";
import type { Failure } from "../errors.js";
import type { NodePhase, ProgressEvent } from "../events.js";
import { type Drift, isMachine, isOurs, nameOf, nodeOf, type Step, withoutPrefix } from "../review/steps.js";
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

function stepOf(op: Step["op"], { urn, type, diffs, detailedDiff, old, new: next }: StepEventMetadata): Step {
  // The keys of a chart's values, which drover keeps as a secret, would show in its paths.
  const paths = isOurs({ urn }) ? [] : Object.keys(detailedDiff ?? {}).sort();
  const changed = old && next ? (diffs ?? differences(old.inputs ?? {}, next.inputs ?? {})) : [];
  const node = nodeOf(urn, (next ?? old)?.parent);
  const retained = op === "delete" && old?.retainOnDelete;
  return {
    urn,
    type,
    name: nameOf(urn),
    op,
    changed: [...changed].sort(),
    ...(paths.length > 0 && { paths }),
    ...(node && { node }),
    ...(retained && { retained }),
  };
}

/** Reads one run's engine events: its steps, drift and failures, and the progress of its nodes. */
export class Transcript {
  /** What the resource names of the chosen cluster's children start with. Steps, drift and events leave it out. */
  prefix = "";
  readonly failures: Failure[] = [];
  readonly chartWarnings: string[] = [];
  /** What the program printed to stderr, which is all there is to show when it crashes. */
  readonly stderr: string[] = [];
  /** Each resource as the run means to record it, by URN. Its secrets are masked. */
  readonly intended = new Map<string, ExportedResource>();
  private readonly byUrn = new Map<string, Step>();
  private readonly refreshing = new Set<string>();
  private readonly drifted: Drift[] = [];
  /** The URNs of drover's commands that are under way. */
  private readonly running = new Set<string>();
  private onIdle?: () => void;

  /** A preview has no listener, as nothing in it happens. */
  constructor(private readonly listener?: (event: ProgressEvent) => void) {}

  get steps(): Step[] {
    return [...this.byUrn.values()]
      .sort((a, b) => (a.urn < b.urn ? -1 : 1))
      .map((step) => withoutPrefix(this.prefix, step));
  }

  get drift(): Drift[] {
    return this.drifted.map((each) => withoutPrefix(this.prefix, each));
  }

  onceNoStepRuns(then: () => void): void {
    this.onIdle = then;
    if (this.running.size === 0) then();
  }

  readonly record = (event: EngineEvent): void => {
    if (event.resourcePreEvent) this.begin(event.resourcePreEvent.metadata);
    if (event.resOutputsEvent) this.finish(event.resOutputsEvent.metadata);
    const ended = (event.resOutputsEvent ?? event.resOpFailedEvent)?.metadata.urn;
    if (ended && this.running.delete(ended) && this.running.size === 0) this.onIdle?.();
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
    if (step.type === COMMAND_TYPE && isOurs(step)) this.running.add(step.urn);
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
      this.drifted.push({ urn, type, name: nameOf(urn), gone, changed, ...(node && { node }) });
    }
  }

  private phase({ urn, old, new: next }: StepEventMetadata, phase: NodePhase): void {
    const node = nodeOf(urn, (next ?? old)?.parent);
    if (node) this.tell(urn, node, { phase });
  }

  private tell(urn: string, node: string, progress: { phase: NodePhase; detail?: string }): void {
    this.listener?.({
      type: "node",
      node: withoutPrefix(this.prefix, { urn, name: "", node }).node,
      ...progress,
    });
  }

  private diagnose(severity: string, message: string, urn?: string): void {
    if (severity === "debug" || !message) return;
    if (severity === "error") {
      if (FAILURE_SUMMARY.test(message)) return;
      const resource = urn && !urn.includes("::pulumi:pulumi:Stack::") ? nameOf(urn) : undefined;
      const lines = message.split("\n").filter((line) => !parseProgress(line) && !STEP_FAILED.test(line));
      this.failures.push({ ...(resource && { resource }), message: lines.join("\n") });
      const node = urn && this.byUrn.get(urn)?.node;
      if (urn && node && !message.includes(NOT_BEGUN))
        this.tell(urn, node, { phase: "failed", detail: lines.join("\n") });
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
