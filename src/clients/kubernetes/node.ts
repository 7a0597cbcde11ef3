import { isDeepStrictEqual } from "node:util";
import retry from "p-retry";
import { OperationError } from "../../model/errors.js";
import {
  type KubeNode,
  type NodeOwner,
  reconcileNode,
  reconcileStatus,
  type WantedNode,
} from "./reconcile.js";

export {
  FixedFieldError,
  type KubeNode,
  type NodeOwner,
  reconcileNode,
  type WantedNode,
} from "./reconcile.js";

/** The API server answered 409: the Node changed, or came to exist, since it was read. */
export class ConflictError extends OperationError {}

/** Each write returns the Node as the server stored it, and throws ConflictError on 409. */
export interface NodeApi {
  get(name: string): Promise<KubeNode | undefined>;
  create(node: KubeNode): Promise<KubeNode>;
  replace(node: KubeNode): Promise<KubeNode>;
  replaceStatus(node: KubeNode): Promise<KubeNode>;
}

export interface RegisterOptions {
  /** Write nothing, and return the Node as it would be. */
  check?: boolean;
  /** @default "cluster" */
  owner?: NodeOwner;
}

export interface Registered {
  changed: boolean;
  node: KubeNode;
}

const ATTEMPTS = 8;

/** Creates or updates the Node of exactly that name, by read-modify-write. */
export async function registerNode(
  api: NodeApi,
  wanted: WantedNode,
  { check = false, owner = "cluster" }: RegisterOptions = {},
): Promise<Registered> {
  let changed = false;
  const attempt = async (): Promise<Registered> => {
    let node = await api.get(wanted.name);
    // The whole goal is worked out before any write, so that a refusal changes nothing.
    const goal = reconcileNode(node, wanted, owner);
    if (check) return { changed: !isDeepStrictEqual(goal, node), node: goal };
    if (!node) return { changed: true, node: await api.create(goal) };
    const writes = [
      [reconcileStatus, (next: KubeNode) => api.replaceStatus(next)],
      [reconcileNode, (next: KubeNode) => api.replace(next)],
    ] as const;
    for (const [reconcile, write] of writes) {
      const next: KubeNode = reconcile(node, wanted, owner);
      if (isDeepStrictEqual(next, node)) continue;
      node = await write(next);
      changed = true;
    }
    return { changed, node };
  };
  try {
    return await retry(attempt, {
      retries: ATTEMPTS - 1,
      minTimeout: 15,
      factor: 1.5,
      randomize: true,
      shouldRetry: ({ error }) => error instanceof ConflictError,
    });
  } catch (error) {
    if (!(error instanceof ConflictError)) throw error;
    throw new ConflictError(
      `Node ${wanted.name} changed under each of ${ATTEMPTS} attempts to update it.\n  Look for a controller that keeps rewriting it, then run again.`,
    );
  }
}
