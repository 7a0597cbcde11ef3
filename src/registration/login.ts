import type { RestartPart } from "../model/parts.js";
import type { NodeRecord } from "../model/roster.js";
import type { Peer } from "../model/steps.js";
import { servingCertificates } from "../render/metrics.js";
import type { Access } from "./access.js";
import { type Briefing, recordOf, workOf } from "./briefing.js";
import type { Host } from "./host.js";
import { inspect } from "./inspect.js";
import type { Job } from "./job.js";
import { dueParts, unfinishedParts } from "./parts/marks.js";
import { type Situation, situationOf } from "./phases.js";

/** A step's login to a node of the roster, and the Situation that follows from what it finds there. */
export class Login {
  readonly record: NodeRecord;
  readonly situation: Situation;
  #job?: Job;

  constructor(
    private readonly access: Access,
    private readonly briefing: Briefing,
    node: Peer,
  ) {
    const record = recordOf(briefing, node.name);
    this.record = record;
    // The actions read the marks anew as they go, so these are looked up each time.
    const job = (): Job | undefined => this.#job;
    const partsBy = (read: (job: Job) => RestartPart[]): RestartPart[] => (this.#job ? read(this.#job) : []);
    this.situation = {
      ...situationOf(workOf(briefing, node.name), node.role),
      needsServing: servingCertificates(briefing.spec, record).length > 0,
      hasBackups: briefing.spec.backups !== undefined,
      get due() {
        return partsBy(dueParts);
      },
      get unfinished() {
        return partsBy(unfinishedParts);
      },
      get controlPlaneExpired() {
        return job()?.state.controlPlaneExpired ?? false;
      },
      get kubeletExpired() {
        return job()?.state.kubeletExpired ?? false;
      },
    };
  }

  get job(): Job {
    if (!this.#job) throw new Error(`A phase needs a login to ${this.record.name}, and there is none`);
    return this.#job;
  }

  async awaitBoot(): Promise<void> {
    await this.#open(await this.access.awaitBoot(this.record, this.briefing.spec.timeouts.bootSeconds));
  }

  async logInIfUp(): Promise<void> {
    const host = await this.access.connectIfUp(this.record);
    if (host) await this.#open(host);
  }

  async #open(host: Host): Promise<void> {
    const { access, briefing, record } = this;
    this.#job = { access, briefing, record, host, state: await inspect(host) };
    this.situation.loggedIn = true;
  }
}
