import * as pulumi from "@pulumi/pulumi";
import retry from "p-retry";
import { UNREADABLE_CHECKPOINT } from "../clients/pulumi-errors.js";
import type { StoredResource } from "../state/resources.js";

function unwrap(value: unknown): unknown {
  if (pulumi.runtime.isRpcSecret(value)) return unwrap(pulumi.runtime.unwrapRpcSecret(value));
  if (Array.isArray(value)) return value.map(unwrap);
  if (typeof value !== "object" || value === null) return value;
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, unwrap(item)]));
}

/** The engine may be writing the checkpoint at this moment, and a file backend then fails the read. */
function invokeRead(stackName: string): Promise<unknown> {
  return retry(() => pulumi.runtime.invoke("pulumi:pulumi:readStackResourceOutputs", { stackName }), {
    retries: 8,
    minTimeout: 250,
    factor: 1,
    shouldRetry: ({ error }) => error.message.includes(UNREADABLE_CHECKPOINT),
  });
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
