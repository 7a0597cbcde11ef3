/** One seeded story: edits, failures, and what an operator does next, until a run succeeds. */
import semver from "semver";
import { Dice } from "./dice.js";
import { EDITS, REQUESTS, RESHAPING, STIRRING } from "./edits.js";
import { type Fault, MOMENTS, type Phase } from "./faults.js";
import { type Edit, edited, FILES, type File, specOf } from "./files.js";
import { CANNOT_GO_BACK } from "./login.js";
import { MISHAPS, type Mishap } from "./mishaps.js";
import { Operator, type Outcome } from "./operator.js";
import type { Drover } from "./survey.js";

/** What happened in a story, such as "old file" or "before registration join". */
export type Events = string[];

const STARTS = [...Object.keys(FILES), "three masters", "three masters"] as (keyof typeof FILES)[];

/** Most runs have these phases, so they are chosen to fail less often than the others. */
const COMMON =
  /^(prepare|trust|leave|vm clone|vm destroy)| (awaitBoot|checkAddress|checkMembership|findNode|findOtherMaster|tidyMarks|awaitReady|awaitPodNetwork|describeNode|applyLabels|uncordon|closeUpgrade|holdEndpoint|growDisk|updateBuiltins|applyEndpoint)$|^drain (logInIfUp|movePodsOff)/;

export async function playStory(seed: number, drover?: Drover): Promise<Events> {
  const dice = new Dice(seed);
  const start = dice.pick(STARTS);
  const isNew = dice.chance(0.08);
  const operator = isNew
    ? new Operator(undefined, dice, drover)
    : await Operator.of(FILES[start], dice, drover);
  const story = new Story(operator, dice, FILES[start]);
  operator.log.push(`${isNew ? "An empty site, and a file" : "A cluster"} with ${start}`);
  try {
    await story.play(isNew ? undefined : (EDITS[seed % EDITS.length] as Edit));
  } catch (error) {
    throw new Error(`Story ${seed}: ${(error as Error).message}\n\n${operator.log.join("\n")}`, {
      cause: error,
    });
  }
  return story.events;
}

class Story {
  readonly events: Events = [];
  /** The file that the last run had, the one before its last edit, and that of the last run that succeeded. */
  #file: File;
  #former: File;
  #good: File;
  #restores = false;
  /** Even the old file has work to do: a first run, or a repair that is not done. */
  #repairs = false;
  #hasFailed = false;
  /** The last run that succeeded has said that a second is due. */
  #hasSpares = false;

  constructor(
    private readonly operator: Operator,
    private readonly dice: Dice,
    file: File,
  ) {
    this.#file = this.#former = this.#good = file;
  }

  async play(first?: Edit) {
    const { dice, operator } = this;
    const mishap = first && dice.chance(0.2) ? this.#befall() : undefined;
    this.#restores =
      first !== undefined && !mishap && specOf(this.#file).bootstrap !== "none" && dice.chance(0.08);
    this.#repairs = !first || mishap?.needsRequest === true;
    if (mishap?.needsRequest) {
      this.#good = this.#former = edited(this.#file, mishap.edit ?? {});
      await this.#up("a repair", this.#good, 0.85);
    } else if (first) await this.#edit([first, ...this.#someEdits(), mishap?.edit ?? {}], 0.85);
    else await this.#up("a first run", this.#file, 1);
    while (dice.chance(0.35)) await this.#goOn(0.7, true);
    if (mishap?.end) operator.log.push("the node comes back, if its VM is still there");
    mishap?.end?.();
    if (this.#hasFailed || mishap || dice.chance(0.5)) {
      const { failure } = await this.#goOn(0, false);
      operator.expectNone(failure ? [`the last run failed with no fault: ${failure}`] : []);
    }
    if (this.#hasSpares || operator.hasPutOffRestart) {
      this.#restores = false;
      const { failure } = await this.#up("a second run", this.#file, 0);
      operator.expectNone(failure ? [`the second run failed with no fault: ${failure}`] : []);
    }
    await operator.expectConverged(this.#file);
  }

  #befall(): Mishap {
    const [name, befall] = this.dice.pick([...Object.entries(MISHAPS), Object.entries(MISHAPS)[0] ?? []]);
    this.operator.log.push(`${name}`);
    this.events.push(`${name}`);
    return befall?.(this.operator.site, this.dice) ?? {};
  }

  #goOn(failing: number, mayEdit: boolean) {
    const choice = this.dice.pick(
      mayEdit ? ["retry", "old file", "edit", "other edit"] : ["retry", "old file"],
    );
    const { site } = this.operator;
    // Once a restore has taken etcd's majority, only a restore brings the cluster back.
    const living = site.etcd().filter(({ name }) => site.vms.get(name)?.hasJoined);
    this.#restores &&= this.#hasFailed && (choice === "retry" || living.length <= site.members.size / 2);
    if (choice.endsWith("edit"))
      return this.#edit(this.#someEdits(), failing, choice === "edit" ? this.#file : this.#good);
    return choice === "retry" ? this.#retry(failing) : this.#takeBack(failing);
  }

  #someEdits() {
    const { dice } = this;
    const one = () =>
      dice.pick<() => Edit>([
        () => dice.pick(STIRRING),
        () => dice.pick(RESHAPING),
        () => dice.pick(REQUESTS)(this.operator.site.run + 1),
      ])();
    return Array.from({ length: dice.pick([1, 1, 2, 3]) }, one);
  }

  async #edit(edits: Edit[], failing: number, file = this.#file): Promise<Outcome> {
    const before = this.#file;
    const outcome = await this.#up(
      file === before ? "an edit" : "an edit of the old file",
      edited(file, ...edits),
      failing,
      ` ${JSON.stringify(edits)}`,
    );
    if (outcome.refusal)
      return edits.length > 1 ? this.#edit(edits.slice(1), failing, file) : this.#retry(failing);
    this.#former = before;
    return outcome;
  }

  async #retry(failing: number) {
    const outcome = await this.#keepingWhatStays(
      await this.#up("a retry", this.#file, failing),
      this.#file,
      failing,
    );
    this.operator.expectNone(outcome.refusal ? ["the same file was refused"] : []);
    return outcome;
  }

  /** After a failure that is the last good file. After a success it is the file before, as `git revert` would give. */
  async #takeBack(failing: number) {
    const [before, isUndo] = [this.#file, this.#hasFailed];
    const file = isUndo ? this.#good : this.#former;
    const first = await this.#up(isUndo ? "the old file" : "a revert", file, failing);
    const outcome = await this.#keepingWhatStays(first, file, failing);
    this.operator.expectNone(outcome.refusal && isUndo ? ["the old file was refused"] : []);
    if (outcome.refusal) return this.#retry(failing);
    this.#former = before;
    return outcome;
  }

  /** A master's new version and a grown disk can't be taken back. When told so, the operator puts them in the file. */
  async #keepingWhatStays(outcome: Outcome, file: File, failing: number): Promise<Outcome> {
    const { site } = this.operator;
    const keys = outcome.refusal?.problems.map(({ key = "" }) => key) ?? [];
    const kept: Edit = {};
    if (outcome.failure === CANNOT_GO_BACK || keys.includes("cluster.kubernetesVersion"))
      kept["cluster.kubernetesVersion"] = site.shared.version;
    for (const key of keys.filter((each) => each.endsWith(".disk"))) {
      const role = key.includes("master") ? "master" : "worker";
      const sizes = [...site.vms.values()].filter((vm) => vm.role === role).map((vm) => vm.diskGiB);
      kept[`cluster.${role}.disk`] = `${Math.max(...sizes)}Gi`;
    }
    const next = edited(file, kept);
    if (JSON.stringify(next) === JSON.stringify(file)) return outcome;
    if (file === this.#good) this.#good = next;
    const again = await this.#up("keeping what can't go back", next, failing, ` ${JSON.stringify(kept)}`);
    return this.#keepingWhatStays(again, next, failing);
  }

  async #up(what: string, file: File, failing: number, detail = "") {
    const { operator, dice } = this;
    const { shared, nodes } = operator.site;
    const restore = this.#restores;
    operator.log.push(`${restore ? "restore" : "up"} with ${what}${detail}`);
    const isUpgrading = [...nodes.keys()].some((name) => {
      const { version } = operator.site.vms.get(name)?.parts ?? {};
      return semver.valid(version) && version !== shared.version;
    });
    const outcome = await operator.up(file, {
      restore,
      fail: dice.chance(failing) ? (phases) => this.#chooseFault(phases) : undefined,
      withdraws: what === "the old file" && !restore && !isUpgrading && !this.#repairs && !this.#hasSpares,
    });
    if (outcome.refusal) return outcome;
    const { fault, failure } = outcome;
    this.events.push(what, ...(restore ? ["a restore"] : []));
    if (fault) this.events.push(`${fault.step} ${fault.name}`, `${fault.moment} a phase`);
    if (fault && this.#hasFailed) this.events.push("a second failure");
    this.#file = file;
    this.#hasFailed = failure !== undefined;
    if (failure) return outcome;
    this.#good = file;
    this.#hasSpares =
      outcome.survey?.plan.warnings.some((each) => each.startsWith("A second run is due")) ?? false;
    return outcome;
  }

  #chooseFault(phases: Phase[]): Fault | undefined {
    if (phases.length === 0) return undefined;
    const kindOf = ({ step, name }: Phase) => `${step} ${name}`;
    const kinds = [...new Set(phases.map(kindOf))];
    const rare = kinds.filter((each) => !COMMON.test(each));
    const kind = this.dice.pick(rare.length > 0 && this.dice.chance(0.7) ? rare : kinds);
    const phase = this.dice.pick(phases.filter((each) => kindOf(each) === kind));
    // What the provider has done is stored, unless the engine is killed, which `drover up` recovers from.
    return { ...phase, moment: phase.step === "vm" ? "before" : this.dice.pick(MOMENTS) };
  }
}
