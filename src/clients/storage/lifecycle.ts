import { randomUUID } from "node:crypto";
import { InputError, OperationError, type Problem } from "../../model/errors.js";
import { allLocks, LOCKS, type StoredLock } from "./locks.js";
import { type OpenOptions, printableUrl, withBackend } from "./open.js";
import { allStacks, STACKS, type StoredStack } from "./stacks.js";
import { type Backend, DROVER_FOLDER, type Safeguards } from "./store.js";

export interface CheckedState {
  container: string;
  safeguards: Safeguards;
  stacks: StoredStack[];
  locks: StoredLock[];
}

export interface DeletedState {
  container: string;
  /** `emptied`: the state is gone, and the container stays because it holds, or may hold, other things. */
  result: "absent" | "emptied" | "removed";
}

const META = ".pulumi/meta.yaml";
/**
 * What a delete removes. It is not all of `.pulumi/`, because under `file://~` that also holds Pulumi's plugins and
 * logins.
 */
const STATE = [".pulumi/history/", ".pulumi/backups/", DROVER_FOLDER, STACKS, LOCKS, META];

/** Makes the backend if it is missing. The settings of a container that holds anything are left alone. */
export function createState(
  url: string,
  options: OpenOptions = {},
): Promise<CheckedState & { created: boolean }> {
  return withBackend(url, options, async (backend) => {
    if (!(await backend.exists())) {
      await backend.create();
      await backend.harden();
    } else if (await backend.isEmpty()) {
      // An admin may have made the container for a login that can't change its settings. The report shows which
      // safeguards are on.
      await backend.harden().catch(() => {});
    }
    // Stacks without this file are in Pulumi's older layout, and writing it would hide them.
    const created = !(await backend.get(META)) && (await backend.list(STACKS)).length === 0;
    if (created) await backend.put(META, "version: 1\n");
    return { created, ...(await examine(backend)) };
  });
}

/** Proves that this login can write, read, list and delete, and reports what the backend holds. */
export function checkState(url: string, options: OpenOptions = {}): Promise<CheckedState> {
  return withBackend(url, options, async (backend) => {
    if (await backend.exists()) return examine(backend);
    throw new OperationError(
      `The ${backend.container} does not exist.\n  Run: drover state create '${printableUrl(url)}'`,
    );
  });
}

/** Deletes all state and its history, unless a stack has resources or is locked. `confirm` throws to decline. */
export function deleteState(
  url: string,
  confirm: (stacks: StoredStack[]) => Promise<void>,
  options: OpenOptions = {},
): Promise<DeletedState> {
  return withBackend(url, options, async (backend) => {
    const { container } = backend;
    if (!(await backend.exists())) return { container, result: "absent" };
    await confirm(await unusedStacks(backend));
    // The stacks are checked again, because one may have come into use while the user was being asked.
    await unusedStacks(backend);
    for (const prefix of STATE) await backend.purge(prefix);
    if (backend.shared || !(await backend.isEmpty())) return { container, result: "emptied" };
    await backend.remove();
    return { container, result: "removed" };
  });
}

async function examine(backend: Backend): Promise<CheckedState> {
  const token = randomUUID();
  const key = `${DROVER_FOLDER}check-${token}`;
  await backend.put(key, token);
  try {
    if ((await backend.get(key))?.toString() !== token || !(await backend.list(key)).includes(key)) {
      throw new OperationError(
        `The ${backend.container} did not return what was just written.\n  Pulumi's locks need a strongly consistent store.`,
      );
    }
  } finally {
    await backend.delete(key);
  }
  return {
    container: backend.container,
    safeguards: await backend.safeguards(),
    stacks: await allStacks(backend),
    locks: await allLocks(backend),
  };
}

async function unusedStacks(backend: Backend): Promise<StoredStack[]> {
  const stacks = await allStacks(backend);
  const problems: Problem[] = [
    ...stacks.filter(({ resources }) => resources !== 0).map(stackInUse),
    ...(await allLocks(backend)).map(({ stack, holder, host }) => ({
      message: `The stack ${stack} is locked by ${holder} on ${host}.`,
      remedy: "Wait for that run to end, or clear a stale lock with `drover unlock`.",
    })),
  ];
  if (problems.length > 0) throw new InputError(problems);
  return stacks;
}

function stackInUse({ name, resources }: StoredStack): Problem {
  if (resources === undefined) {
    const remedy = "Look at it with Pulumi, and remove it with `pulumi stack rm` if it is empty.";
    return { message: `The stack ${name} can't be read, so it may have resources.`, remedy };
  }
  const message = `The stack ${name} still has ${resources} ${resources === 1 ? "resource" : "resources"}.`;
  return { message, remedy: "Destroy it first, or move it to another backend." };
}
