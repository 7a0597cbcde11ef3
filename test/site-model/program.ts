/** One `pulumi up`: the resources and edges of src/components/{assemble,waves,node}.ts, on the model's engine. */
import { briefingOf } from "../../src/components/briefing.js";
import type { Survey as FullSurvey } from "../../src/components/survey.js";
import { groupBy } from "../../src/model/lookup.js";
import type { NodeRecord } from "../../src/model/roster.js";
import type { NodeStep, TrustOutput } from "../../src/model/steps.js";
import type { NodeWork } from "../../src/model/work.js";
import { clusterInputsOf, clusterOutputsOf, nodeInputsOf, nodeOutputsOf } from "../../src/state/attempt.js";
import * as names from "../../src/state/names.js";
import { jsonOf } from "../../src/state/resources.js";
import type { Dice } from "./dice.js";
import { type Engine, type Id, runTasks, type Task } from "./engine.js";
import type { Faults } from "./faults.js";
import type { Site, Vm } from "./site.js";
import { Steps } from "./steps.js";
import type { Survey, World } from "./survey.js";
import { extraConfigOf, outputsOf, providerOn } from "./vcenter.js";

const { CLUSTER_TYPE, NODE_TYPE, COMMAND_TYPE, MACHINE_TYPE } = names;
const principal = "prod";
const ofCluster = (type: string, name: string): Id => [[CLUSTER_TYPE, type], name];
const machineOf = (node: string): Id => [[CLUSTER_TYPE, NODE_TYPE, MACHINE_TYPE], node];
const commandOf = (node: string, step: NodeStep): Id => [
  [CLUSTER_TYPE, NODE_TYPE, COMMAND_TYPE],
  `${node}${names.COMMAND_SUFFIX[step]}`,
];

export class Program {
  readonly #site: Site;
  readonly #engine: Engine;
  readonly #steps: Steps;
  readonly #tasks: Task[] = [];

  constructor(
    { site, engine }: World,
    private readonly survey: Survey,
    private readonly faults: Faults,
  ) {
    const found = { ...survey, machines: new Map(), addons: [] } as unknown as FullSurvey;
    const briefing = briefingOf(found, (name) => name, survey.restore ? "backup" : undefined);
    this.#site = site;
    this.#engine = engine;
    this.#steps = new Steps(site, survey.spec, briefing, faults);
  }

  /** Returns the failure, if there is one. */
  async up(dice: Dice) {
    const { survey } = this;
    const [engine, steps] = [this.#engine, this.#steps];
    this.#site.run += 1;
    engine.store([[CLUSTER_TYPE], names.DEFAULT_NAME], {
      ...clusterOutputsOf(survey),
      principal,
      ledger: survey.ledger,
    });
    const { prepare, members } = clusterInputsOf(survey);
    const prepared = this.#task([], async () => {
      if (prepare)
        await engine.command(ofCluster(COMMAND_TYPE, "prepare"), { stdin: prepare }, () => steps.prepare());
    });
    this.#createWorkers([prepared, ...this.#createMasters(prepared)]);
    this.#task([...this.#tasks], async () => {
      if (survey.spec.bootstrap !== "none")
        await engine.command(ofCluster(COMMAND_TYPE, "members"), { stdin: members }, () => steps.members());
      engine.store(ofCluster(names.LIFETIME_TYPE, "lifetime"), { finished: survey.previous.runs + 1 });
    });
    const abandoned = survey.plan.roster.cluster.abandoned.map(({ name }) => name);
    for (const { node } of survey.plan.work.filter(({ retires }) => retires)) {
      const retire = () => engine.delete(machineOf(node));
      if (abandoned.includes(node)) this.#task([...this.#tasks], retire);
      else await retire();
    }
    return (await runTasks(this.#tasks, dice)) ?? (await runTasks(this.#deletes(), dice));
  }

  #task(after: Task["after"], run: Task["run"]): Task {
    this.#tasks.push({ after, run });
    return this.#tasks.at(-1) as Task;
  }

  #wavesOf(role: string) {
    const { roster, work } = this.survey.plan;
    const planned = work.flatMap((each) => {
      const record = roster.nodes.find(({ name }) => name === each.node);
      return record?.role === role ? [{ record, work: each }] : [];
    });
    return [...groupBy(planned, (each) => String(each.work.wave)).values()];
  }

  /** Returns what the workers wait for. */
  #createMasters(prepared: Task) {
    const masters: { vm: Task; last: Task; work: NodeWork }[] = [];
    for (const wave of this.#wavesOf("master")) {
      const before = [prepared, ...masters.map(({ last }) => last)];
      for (const { record, work } of wave) {
        const elders = masters.map(({ last }) => last);
        masters.push({ ...this.#createNode(record, work, work.takesTurn ? before : [], elders), work });
      }
    }
    if (this.survey.restore) for (const { last } of masters) last.after.push(...masters.map(({ vm }) => vm));
    return masters.filter(({ work }, place) => place === 0 || work.takesTurn).map(({ last }) => last);
  }

  #createWorkers(first: Task[]) {
    let turn = first;
    for (const wave of this.#wavesOf("worker")) {
      const nodes = wave.map(({ record, work }) =>
        work.takesTurn ? this.#createNode(record, work, turn, []) : this.#createNode(record, work, [], turn),
      );
      turn = [...first, ...nodes.map(({ last }) => last)];
    }
  }

  #createNode(record: NodeRecord, work: NodeWork, machineAfter: Task[], joinAfter: Task[]) {
    const { name } = record;
    const [engine, steps] = [this.#engine, this.#steps];
    const registers = this.survey.spec.bootstrap !== "none";
    const inputs = nodeInputsOf(this.survey, record, work);
    engine.store(ofCluster(NODE_TYPE, name), { principal, ...nodeOutputsOf(this.survey, record, work) });
    const command = (step: NodeStep, more: object, run: () => Promise<unknown>) =>
      engine.command(commandOf(name, step), { stdin: inputs[step], ...more }, run);
    const id = () => engine.get(machineOf(name))?.outputs?.id as string;

    const drain = this.#task(machineAfter, () => command("drain", {}, () => steps.drain(record)));
    const vm = this.#task([drain], () => this.#updateMachine(record, work));
    const trust = this.#task([vm], () => {
      const earlier = jsonOf<TrustOutput>(engine.get(commandOf(name, "trust")), "stdout");
      return command("trust", { id: id() }, () => steps.trust(record, id(), earlier));
    });
    if (!registers) return { vm, last: trust };
    const last = this.#task([trust, ...joinAfter], () =>
      command("registration", { triggers: [id()] }, () => steps.registration(record)),
    );
    return { vm, last };
  }

  async #updateMachine(record: NodeRecord, work: NodeWork) {
    const [engine, id, provider] = [this.#engine, machineOf(record.name), this.#providerFor(record)];
    const vm = () => this.#site.vms.get(record.name) as Vm;
    const stored = engine.get(id);
    const { replaceTrigger, extraConfig } = stored?.outputs ?? {};
    const inputs = JSON.stringify([this.survey.spec.environment.folder, record.diskGiB]);
    if (!stored || stored.isPending || replaceTrigger !== `${record.serial}.${record.generation}`) {
      // The VM's id is the registration's trigger, so the engine deletes that first.
      await engine.deleteToReplace(commandOf(record.name, "registration"), () =>
        this.#steps.unregister(record),
      );
      await engine.deleteToReplace(id, provider.destroy);
      await provider.clone();
      engine.store(id, outputsOf(vm(), record, extraConfigOf(this.survey, record, vm())), inputs);
    } else if (work.vm === "resize" || stored.inputs !== inputs) {
      await (work.vm === "resize" ? provider.resize() : provider.reconfigure());
      engine.store(id, outputsOf(vm(), record, extraConfig), inputs);
    }
  }

  #providerFor(record: NodeRecord) {
    return this.faults.around(record.name, "vm", providerOn(this.#site, this.survey, record));
  }

  /** What the program has not registered is deleted last, each resource before those that it depends on. */
  #deletes(): Task[] {
    const engine = this.#engine;
    const staying = this.survey.plan.roster.nodes.map(({ name }) => name);
    const stored = engine.resources.flatMap(({ type, outputs }) =>
      type === NODE_TYPE ? [outputs?.record as NodeRecord] : [],
    );
    return stored
      .filter(({ name }) => !staying.includes(name))
      .map((record) => ({
        after: [],
        run: async () => {
          await engine.delete(commandOf(record.name, "registration"), () => this.#steps.unregister(record));
          await engine.delete(commandOf(record.name, "trust"));
          await engine.delete(machineOf(record.name), this.#providerFor(record).destroy);
          await engine.delete(commandOf(record.name, "drain"));
          await engine.delete(ofCluster(NODE_TYPE, record.name));
        },
      }));
  }
}
