// A state that was put back from a copy lacks the VMs that were cloned after the copy was made.

import { type MarkedVm, OWNER_KEY, provenMark } from "../../components/vsphere/owner.js";
import { relativeFolder } from "../../model/environment.js";
import { DroverError, InputError, messageOf } from "../../model/errors.js";
import type { WatchRequest } from "../../model/plan.js";
import type { NodeRecord } from "../../model/roster.js";
import type { Spec } from "../../model/spec.js";
import { planRun } from "../../plan/index.js";
import { BOOT_KEY, NODE_TYPE } from "../../state/names.js";
import { isCurrent } from "../../state/node.js";
import type { Previous } from "../../state/previous.js";
import { CancelledError, LockedError } from "../errors.js";
import { holdingAddons } from "../held-addons.js";
import { isMachine } from "../review/steps.js";
import type { Session } from "../session.js";
import { asSecret, type ExportedResource, type StackState } from "../state.js";
import { type FoundMachine, hasSameMac, lookUpMachines, type Machine } from "./machines.js";
import { inDependencyOrder } from "./pending.js";
import { rewriteState } from "./rewrite.js";

/** A VM that bears this stack's mark, and that the state lacks. */
interface LostClone {
  life: MarkedVm;
  machine: FoundMachine;
}

/** The nodes that this config would clone a VM for. After a `restored` state that may be any of them. */
function nodesToClone(spec: Spec, previous: Previous, restored: boolean): NodeRecord[] {
  try {
    return planRun(spec, previous, { ledger: previous.ledger }).roster.nodes.filter(
      (node) => restored || !isCurrent(previous.nodes.get(node.name)?.machine?.state, node),
    );
  } catch (error) {
    // A config that is refused has no nodes to look for. The review that follows reports the refusal.
    if (error instanceof InputError) return [];
    throw error;
  }
}

async function findLostClones(
  session: Session,
  { resources, roster }: StackState,
  { environment }: Spec,
  nodes: NodeRecord[],
): Promise<LostClone[]> {
  const secrets = resources.flatMap(({ type, outputs }) =>
    type === "pulumi:index:Stash" && typeof outputs?.output === "string" ? [outputs.output] : [],
  );
  if (nodes.length === 0 || secrets.length === 0) return [];
  const folder = relativeFolder(environment.folder ?? "");
  const wanted = nodes.map(({ name }) => ({ name, folder }));
  const machines = await lookUpMachines(session, environment.datacenter, wanted);
  const givenUp = [...(roster?.cluster.left ?? []), ...(roster?.cluster.abandoned ?? [])];
  return nodes.flatMap(({ name }, at) => {
    const machine = machines[at];
    if (!machine || resources.some(({ id }) => id === machine.id)) return [];
    const life = secrets
      .map((secret) => provenMark(secret, name, machine.extraConfig?.[OWNER_KEY]))
      .find(Boolean);
    if (life && !givenUp.some(({ serial }) => serial === life.serial)) return [{ life, machine }];
    session.warn(`vCenter has a VM named ${name} that is not provably this stack's, so it is left alone.`);
    return [];
  });
}

/** The state's entries for a lost clone, made from those that a preview means to register. */
function entriesFor(
  { life, machine }: LostClone,
  intended: ExportedResource[],
  previous: Previous,
): ExportedResource[] {
  const { name, serial, generation } = life;
  const vm = intended.find((each) => isMachine(each) && each.inputs?.name === name && !each.retainOnDelete);
  const node = intended.find(({ type, urn }) => type === NODE_TYPE && urn === vm?.parent);
  if (!vm || !node || !hasSameMac(machine, vm.inputs as unknown as Machine)) return [];
  const replaceTrigger = `${serial}.${generation}`;
  // A node that the state knows takes in only a VM of its own generation, because the next run would delete any
  // other.
  const isKnown = previous.nodes.has(name);
  if (isKnown && vm.inputs?.replaceTrigger !== replaceTrigger) return [];
  const marks = Object.entries(machine.extraConfig ?? {}).filter(([key]) =>
    [OWNER_KEY, BOOT_KEY].includes(key),
  );
  const inputs = { ...vm.inputs, replaceTrigger, extraConfig: asSecret(Object.fromEntries(marks)) };
  const { id } = machine;
  const adopted = { ...vm, id, inputs, outputs: { ...inputs, id, uuid: id } };
  if (isKnown) return [adopted];
  // The node takes the serial that its VM was cloned with, because the VM's first-contact key is derived from that
  // serial.
  const record = { ...(node.outputs?.record as NodeRecord), serial, generation };
  // The VM may have served, so the state must not say that a failed run left it half made.
  const { attempt: _, ...outputs } = node.outputs ?? {};
  return [{ ...node, outputs: { ...outputs, record } }, adopted];
}

async function adoptUnder(
  session: Session,
  state: StackState,
  spec: Spec,
  { restored, env }: { restored: boolean; env: Record<string, string> },
): Promise<StackState> {
  const previous = state.previous;
  const clones = await findLostClones(session, state, spec, nodesToClone(spec, previous, restored));
  if (clones.length === 0) return state;
  const { intended } = await session.engine.previewSteps(false, env);
  const entries = clones.flatMap((clone) => entriesFor(clone, [...intended.values()], previous));
  const machines = entries.filter(isMachine);
  if (machines.length === 0) return state;
  session.announce(
    `Taking in ${machines.map(({ inputs }) => inputs?.name).join(", ")}, which the state had lost`,
  );
  const { deployment } = state.exported;
  const kept = (deployment.resources ?? []).filter(({ urn }) => !entries.some((entry) => entry.urn === urn));
  const resources = inDependencyOrder([...kept, ...entries]);
  await rewriteState(session, state, { ...state.exported, deployment: { ...deployment, resources } });
  await session.engine.refresh(machines.map(({ urn }) => urn));
  return (await session.readState()) ?? state;
}

/** Takes in the VMs that this stack provably cloned, for the config that was last applied and for today's. */
export async function adoptLostClones(
  session: Session,
  found: StackState,
  restored: boolean,
): Promise<StackState> {
  const previous = found.previous;
  if (previous.finished && !restored) return found;
  const { document } = session.source;
  const namesUnder = (spec: Spec | undefined): string[] =>
    spec ? nodesToClone(spec, previous, restored).map(({ name }) => name) : [];
  let state = found;
  try {
    const today = document?.hasCluster ? session.specIn(document) : undefined;
    const stillWanted = namesUnder(today);
    if (found.spec && namesUnder(found.spec).some((name) => !stillWanted.includes(name))) {
      // A request that asks for no change makes the program plan from the config that the state records.
      const watchRequest: WatchRequest = {
        runs: previous.runs,
        at: new Date().toISOString(),
        groups: {},
        replace: [],
        renew: false,
      };
      const env = { ...holdingAddons(session, found), DROVER_WATCH_REQUEST: JSON.stringify(watchRequest) };
      state = await adoptUnder(session, state, found.spec, { restored, env });
    }
    return today ? await adoptUnder(session, state, today, { restored, env: {} }) : state;
  } catch (error) {
    if (error instanceof CancelledError || error instanceof LockedError || !(error instanceof DroverError))
      throw error;
    // A failed search only warns, so that it can't block the edit that mends a wrong config. A clone that meets a
    // lost VM fails harmlessly.
    session.warn(`drover could not look for VMs that the state has lost: ${messageOf(error)}`);
    return (await session.readState()) ?? state;
  }
}
