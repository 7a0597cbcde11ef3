import { setTimeout as sleep } from "node:timers/promises";
import * as pulumi from "@pulumi/pulumi";
import { UNREADABLE_CHECKPOINT } from "../clients/pulumi-errors.js";
import { messageOf } from "../model/errors.js";
import type { StoredResource } from "./previous.js";

function unwrap(value: unknown): unknown {
  if (pulumi.runtime.isRpcSecret(value)) return unwrap(pulumi.runtime.unwrapRpcSecret(value));
  if (Array.isArray(value)) return value.map(unwrap);
  if (typeof value !== "object" || value === null) return value;
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, unwrap(item)]));
}

/** The engine may be writing the checkpoint at this moment, and a file backend then fails the read. */
async function invokeRead(stackName: string, attemptsLeft = 8): Promise<unknown> {
  try {
    return await pulumi.runtime.invoke("pulumi:pulumi:readStackResourceOutputs", { stackName });
  } catch (error) {
    if (attemptsLeft === 0 || !messageOf(error).includes(UNREADABLE_CHECKPOINT)) throw error;
    await sleep(250);
    return invokeRead(stackName, attemptsLeft - 1);
  }
}

/**
 * The resources of the running program's own stack. A StackReference won't do: after a failed update
 * the stack's outputs list nodes that were never made.
 */
export async function readOwnStack(): Promise<StoredResource[]> {
  const stackName = `${pulumi.getOrganization()}/${pulumi.getProject()}/${pulumi.getStack()}`;
  const result = await invokeRead(stackName);
  const { outputs } = unwrap(result) as { outputs: Record<string, Omit<StoredResource, "urn">> };
  return Object.entries(outputs).map(([urn, resource]) => ({ urn, ...resource }));
}
