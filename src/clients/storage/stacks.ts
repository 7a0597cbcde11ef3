import { gunzipSync } from "node:zlib";
import type { Store } from "./store.js";

export interface StoredStack {
  /** `project/stack`. */
  name: string;
  /** How many resources and pending operations the stack has. Undefined if its checkpoint can't be read. */
  resources?: number;
}

export const STACKS = ".pulumi/stacks/";
const CHECKPOINT = /\.json(\.gz|\.zst)?$/;

export async function allStacks(store: Store): Promise<StoredStack[]> {
  const stacks: StoredStack[] = [];
  for (const key of (await store.list(STACKS)).filter((key) => CHECKPOINT.test(key))) {
    const content = await store.get(key);
    const name = key.slice(STACKS.length).replace(CHECKPOINT, "");
    if (content) stacks.push({ name, resources: countResources(key, content) });
  }
  return stacks;
}

/** Undefined where the checkpoint can't be read. */
export function countResources(key: string, content: Buffer): number | undefined {
  try {
    const { checkpoint } = JSON.parse((/\.gz(\.bak)?$/.test(key) ? gunzipSync(content) : content).toString());
    const { resources, pending_operations } = checkpoint.latest ?? {};
    return (resources?.length ?? 0) + (pending_operations?.length ?? 0);
  } catch {
    return undefined;
  }
}
