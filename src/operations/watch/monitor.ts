import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { Counter, Gauge, Histogram, Registry } from "prom-client";
import { InputError, messageOf } from "../../model/errors.js";
import type { Decision } from "./situation.js";

const STATUSES = ["succeeded", "failed", "refused", "yielded", "cancelled"] as const;
const ACTIONS: Decision["action"][] = ["scale", "repair", "renew", "resume"];

export type RunStatus = (typeof STATUSES)[number];

/** What watch tells those who watch it: `/metrics` and `/healthz`. */
export class Monitor {
  private readonly registry = new Registry();
  /** The stacks whose latest round failed. */
  readonly troubles = new Set<string>();
  readonly runs = new Counter(this.metric("runs_total", "Runs, by how they ended.", "status"));
  readonly decisions = new Counter(
    this.metric("decisions_total", "Decisions whose run has begun.", "action"),
  );
  readonly durations = new Histogram({
    ...this.metric("run_duration_seconds", "How long runs took.", "status"),
    buckets: [10, 30, 60, 120, 300, 600, 1200, 3600],
  });
  readonly wanted = new Gauge(this.metric("nodes_wanted", "Nodes that a group should have.", "group"));
  readonly actual = new Gauge(this.metric("nodes_actual", "Nodes of a group that have a VM.", "group"));
  readonly ready = new Gauge(this.metric("nodes_ready", "Nodes of a group that are Ready.", "group"));
  readonly edits = new Gauge(
    this.metric("unapplied_edits", "Config keys that differ from those last applied."),
  );
  readonly notes = new Gauge(this.metric("warnings", "Warnings of the latest round."));
  readonly lastRound = new Gauge(
    this.metric("last_round_timestamp_seconds", "When the stack's state was last read."),
  );

  readonly pending = new Gauge(this.metric("pending_pods", "Pods that the scheduler has found no node for."));
  readonly atMax = new Gauge(this.metric("at_max", "1 if an autoscaled group can't grow.", "group"));
  readonly paused = new Gauge(this.metric("paused", "1 while watch waits for someone else's run."));
  readonly expiry = new Gauge(
    this.metric("certificate_expiry_timestamp_seconds", "When the first certificate of a kind ends.", "kind"),
  );

  /** A counter that first appears with the value 1 shows no increase. */
  constructor(stacks: string[]) {
    for (const stack of stacks) {
      for (const status of STATUSES) this.runs.inc({ stack, status }, 0);
      for (const action of ACTIONS) this.decisions.inc({ stack, action }, 0);
    }
  }

  private metric(
    name: string,
    help: string,
    ...labels: string[]
  ): { name: string; help: string; labelNames: string[]; registers: Registry[] } {
    return {
      name: `drover_watch_${name}`,
      help,
      labelNames: ["stack", ...labels],
      registers: [this.registry],
    };
  }

  /** `listen` is `host:port`. Returns the address that it got, and what ends the server. */
  async serve(listen: string): Promise<{ address: string; close(): void }> {
    const refusal = (message: string): InputError =>
      new InputError([
        {
          message: `can't listen on ${listen}: ${message}`,
          remedy: "Give a free HOST:PORT, such as 127.0.0.1:9464.",
        },
      ]);
    const [, host, port] = /^\[?(.+?)\]?:(\d{1,5})$/.exec(listen) ?? [];
    if (!host || Number(port) > 65_535) throw refusal("it is not a host and a port");
    const server = createServer(async (request, response) => {
      const [status, body, type = "text/plain"] = await this.answer(request.url?.split("?")[0]);
      response.writeHead(status, { "content-type": type }).end(body);
    });
    await once(server.listen(Number(port), host), "listening").catch((error) => {
      throw refusal(messageOf(error));
    });
    return {
      address: listen.replace(/\d+$/, String((server.address() as AddressInfo).port)),
      close: () => server.close().closeAllConnections(),
    };
  }

  private async answer(path: string | undefined): Promise<[number, string, string?]> {
    if (path === "/metrics") return [200, await this.registry.metrics(), this.registry.contentType];
    if (path !== "/healthz") return [404, "There are /metrics and /healthz.\n"];
    // The answer names only the stacks, because this port has no login. The reasons are in the log.
    return this.troubles.size > 0 ? [503, `can't watch ${[...this.troubles].join(", ")}\n`] : [200, "ok\n"];
  }
}
