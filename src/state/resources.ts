import type { KubeObject } from "../model/objects.js";
import type { NodeStep } from "../model/steps.js";
import { type MachineState, machineStateOf } from "./machine.js";
import { COMMAND_SUFFIX, COMMAND_TYPE, MACHINE_TYPE, SUCCESSOR } from "./names.js";

/** One resource of a stack's state, with its secrets unwrapped. */
export interface StoredResource {
  urn: string;
  type: string;
  outputs?: Record<string, unknown>;
}

export interface StoredMachine {
  urn: string;
  resourceName: string;
  state: MachineState;
}

/** A node's children in the state. A command is there as it was when it last succeeded. */
export interface NodeResources extends Partial<Record<NodeStep, StoredResource>> {
  machine?: StoredMachine;
}

/** `chain` is all of a URN but the name: it holds the types of the resource's parents. */
export function splitUrn(urn: string): { chain: string; name: string } {
  const parts = urn.split("::");
  return { chain: parts.slice(0, 3).join("::"), name: parts.slice(3).join("::") };
}

export function textOf(command: StoredResource | undefined, key: "stdin" | "stdout"): string | undefined {
  const text = command?.outputs?.[key];
  return typeof text === "string" && text !== "" ? text : undefined;
}

export function jsonOf<T>(command: StoredResource | undefined, key: "stdin" | "stdout"): T | undefined {
  const text = textOf(command, key);
  return text === undefined ? undefined : JSON.parse(text);
}

/** The number of the last run whose work the command has done, or 0. */
export function revisionOf(command: StoredResource | undefined): number {
  return Number.parseInt(String(jsonOf<{ revision?: unknown }>(command, "stdin")?.revision ?? 0), 10);
}

export function storedMachine({ urn, outputs }: StoredResource): StoredMachine {
  return { urn, resourceName: splitUrn(urn).name, state: machineStateOf(outputs ?? {}) };
}

/** Gives a function from the URN of a Node to its children. */
export function childrenOfNodes(resources: StoredResource[]): (urn: string) => NodeResources {
  const successor = new RegExp(`${SUCCESSOR}\\d+$`);
  const byUrn = new Map(
    resources.map((each) => [each.type === MACHINE_TYPE ? each.urn.replace(successor, "") : each.urn, each]),
  );
  return (urn) => {
    const { chain, name } = splitUrn(urn);
    const command = (step: NodeStep): StoredResource | undefined =>
      byUrn.get(`${chain}$${COMMAND_TYPE}::${name}${COMMAND_SUFFIX[step]}`);
    const machine = byUrn.get(`${chain}$${MACHINE_TYPE}::${name}`);
    return {
      machine: machine && storedMachine(machine),
      drain: command("drain"),
      trust: command("trust"),
      registration: command("registration"),
    };
  };
}

export interface StoredObject {
  urn: string;
  type: string;
  /** Only what names it. */
  object: KubeObject;
}

/** The Kubernetes object that a resource stands for, if it does. */
export function objectsIn({ urn, type, outputs }: StoredResource): StoredObject[] {
  const { apiVersion, kind, metadata } = (outputs ?? {}) as Partial<KubeObject>;
  if (!type.startsWith("kubernetes:") || type.endsWith("Patch") || !apiVersion || !kind || !metadata)
    return [];
  return [
    {
      urn,
      type,
      object: { apiVersion, kind, metadata: { name: metadata.name, namespace: metadata.namespace } },
    },
  ];
}
