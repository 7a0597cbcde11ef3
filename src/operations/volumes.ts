import { DISK_DETACHED } from "../clients/pulumi-errors.js";
import { EngineError } from "./errors.js";
import type { Session } from "./session.js";

/**
 * Any update of a VM puts its volumes into the state. When the node goes they are detached, and then the
 * provider fails to delete the VM until a refresh has taken them out again.
 */
export async function upPastDetachedVolumes(
  session: Session,
  env: Record<string, string> = {},
): Promise<void> {
  const refreshed = new Set<string>();
  for (;;) {
    try {
      await session.engine.up(env);
      return;
    } catch (error) {
      const failures = error instanceof EngineError ? error.failures : [];
      const stale = failures.flatMap(({ resource, message }) =>
        resource && DISK_DETACHED.test(message) && !refreshed.has(resource) ? [resource] : [],
      );
      // A restore is never run again here, because that would replace the masters a second time.
      if (stale.length === 0 || env.DROVER_RESTORE) throw error;
      session.announce(`Refreshing ${stale.join(", ")}, whose volumes have left`);
      await session.engine.refresh(stale.map((name) => `**:VirtualMachine::${name}`));
      for (const name of stale) refreshed.add(name);
    }
  }
}
