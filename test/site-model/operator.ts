/** Runs `up` on one site, checks each run, and keeps a log that a person can follow. */
import { InputError } from "../../src/model/errors.js";
import { restarts } from "../../src/model/parts.js";
import { mastersAtOnce, notConverged, notWithdrawn, unannounced, unbalanced } from "./checks.js";
import { Dice } from "./dice.js";
import { Engine } from "./engine.js";
import { type Fault, Faults, type Phase } from "./faults.js";
import { type File, specOf } from "./files.js";
import { Program } from "./program.js";
import { Requests } from "./requests.js";
import { Site } from "./site.js";
import { DROVER, type Drover, type Survey, survey, type World } from "./survey.js";

export interface Up {
  restore?: boolean;
  /** Chooses a failure among the phases that the run would go through. */
  fail?: (phases: Phase[]) => Fault | undefined;
  /** The file is that of the last run that succeeded, and all that the runs since have done can be taken back. */
  withdraws?: boolean;
}

export interface Outcome {
  refusal?: InputError;
  survey?: Survey;
  failure?: string;
  /** The fault that struck. */
  fault?: Fault;
}

const copyOf = ({ site, engine }: World): World => ({ site: site.copy(), engine: engine.copy() });
const built = new Map<File, World>();

export class Operator {
  readonly log: string[] = [];
  readonly #requests = new Requests();
  #lastGoodRun: number;

  constructor(
    readonly world: World = { site: new Site(), engine: new Engine() },
    private readonly dice = new Dice(0),
    private readonly drover: Drover = DROVER,
  ) {
    this.#lastGoodRun = world.site.run;
  }

  /** An operator of a cluster that is as the file says, and has a backup. */
  static async of(file: File, dice?: Dice, drover?: Drover) {
    if (!built.has(file)) {
      const first = new Operator();
      await first.up(file);
      await first.expectConverged(file);
      first.site.backup = structuredClone(first.site.nodes);
      built.set(file, first.world);
    }
    return new Operator(copyOf(built.get(file) as World), dice, drover);
  }

  get site() {
    return this.world.site;
  }

  /** How many masters the last run had join. All but the last of them may have found etcd short of members. */
  #joiningMasters = 0;

  /** A master's step has said that its restart waits for another run, as etcd lacked a member. */
  get hasPutOffRestart() {
    const { nodes } = this.drover.readPrevious(this.world.engine.resources);
    return [...nodes.values()].some(
      ({ record, putOff }) =>
        putOff.includes("controlPlane") ||
        (record.role === "master" && this.#joiningMasters > 1 && putOff.some(restarts)),
    );
  }

  preview(file: File, restore = false) {
    return survey(this.drover, this.world, specOf(file), restore);
  }

  async up(file: File, { restore = false, fail, withdraws }: Up = {}): Promise<Outcome> {
    const { site, dice, log } = this;
    let found: Survey;
    try {
      found = await this.preview(file, restore);
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      log.push(`  refused: ${error.problems.map(({ key, message }) => `${key} ${message}`).join("; ")}`);
      return { refusal: error };
    }
    log.push(...found.plan.changes.map(({ node, action, reason }) => `  plan: ${action} ${node}: ${reason}`));
    const masters = found.plan.roster.nodes.filter(({ role }) => role === "master").map(({ name }) => name);
    this.#joiningMasters = found.plan.work.filter(
      ({ node, joins }) => joins && masters.includes(node),
    ).length;
    const fault = fail?.(await this.#phasesOf(found));
    const faults = new Faults(fault);
    this.#requests.note(site, found);
    const failure = (await new Program(this.world, found, faults).up(dice))?.message;
    const effects = site.effects
      .filter(({ run }) => run === site.run)
      .map(({ kind, node }) => `${kind} ${node}`);
    log.push(`  done: ${[...new Set(effects)].join(", ") || "nothing"}`);
    if (fault && faults.hasStruck)
      log.push(`  fault: ${fault.moment} ${fault.name}, in ${fault.node}'s ${fault.step}`);
    log.push(failure ? `  failed: ${failure}` : "  succeeded");
    this.expectNone([
      ...site.harms,
      ...unannounced(site, found.plan),
      ...mastersAtOnce(site, found),
      ...unbalanced(found),
      ...(withdraws ? notWithdrawn(site, this.#lastGoodRun) : []),
      ...this.#requests.actedTwice(site),
    ]);
    if (!failure) this.#lastGoodRun = site.run;
    this.#requests.spend(site, found.spec, !failure);
    return { survey: found, failure, fault: faults.hasStruck ? fault : undefined };
  }

  async expectConverged(file: File) {
    const next = await this.preview(file);
    const pending = (await this.#phasesOf(next)).map(
      ({ node, step }) => `the next run would run ${node}'s ${step}`,
    );
    this.expectNone([
      ...notConverged(this.site, next),
      ...pending,
      ...this.#requests.ignored(this.site, next),
    ]);
  }

  expectNone(wrongs: string[]) {
    if (wrongs.length > 0) throw new Error([...new Set(wrongs)].join("\n"));
  }

  /** Tries the run on a copy of the site. */
  async #phasesOf(found: Survey) {
    const faults = new Faults();
    await new Program(copyOf(this.world), found, faults).up(new Dice(0));
    return faults.reached;
  }
}
