import { isSelfManaged } from "../clients/storage/index.js";
import { backendUrl } from "./locks.js";
import type { Session } from "./session.js";

/**
 * With each new VM the engine encrypts all of the stack's secrets anew, and its cache keeps every version of each until the
 * run ends. That is gigabytes for some hundred VMs. The cache only pays on Pulumi Cloud, where encrypting is a request.
 */
export async function dropSecretCache(session: Session): Promise<void> {
  if (!isSelfManaged(await backendUrl(session))) return;
  session.engine.setup.env.PULUMI_DISABLE_SECRET_CACHE ??= process.env.PULUMI_DISABLE_SECRET_CACHE ?? "true";
}
