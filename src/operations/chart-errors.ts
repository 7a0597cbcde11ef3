import { gunzipSync, gzipSync } from "node:zlib";
import { isSelfManaged, openStore } from "../clients/storage/index.js";
import { backendUrl } from "./locks.js";
import { type Deployment, failedReleases, withholdReleaseErrors } from "./recovery/release-errors.js";
import { rewriteState } from "./recovery/rewrite.js";
import type { Session } from "./session.js";
import type { StackState } from "./state.js";

export function holdsChartErrors(state: StackState | undefined): boolean {
  return failedReleases(state?.exported.deployment ?? {}).length > 0;
}

/**
 * Pulumi stores a failed release's error unencrypted, and the error may quote the chart's values. This takes it
 * out of the state, and out of the copies that a self-managed backend keeps. `before` is the state before a run.
 */
export async function forgetChartErrors(session: Session, before: StackState | undefined): Promise<void> {
  const state = await session.readState();
  if (state && holdsChartErrors(state)) {
    const mended = structuredClone(state.exported);
    withholdReleaseErrors(mended.deployment);
    await rewriteState(session, state, mended);
  } else if (!holdsChartErrors(before)) return;
  await cleanCopies(session);
}

async function cleanCopies(session: Session): Promise<void> {
  const { project, stack } = session.source;
  const url = await backendUrl(session);
  if (!isSelfManaged(url)) return;
  const store = await openStore(url, { cwd: session.engine.setup.folder });
  try {
    const name = `${project}/${stack.split("/").at(-1)}`;
    const lists = [`stacks/${name}.json`, `history/${name}/`, `backups/${name}/`].map((start) =>
      store.list(`.pulumi/${start}`),
    );
    for (const key of (await Promise.all(lists)).flat()) {
      // The checkpoint itself is the engine's to write, under its lock.
      if ([".json", ".json.gz"].some((ending) => key === `.pulumi/stacks/${name}${ending}`)) continue;
      const copy = withoutErrors(await store.get(key));
      if (copy) await store.put(key, copy);
    }
  } finally {
    await store.close();
  }
}

/** Undefined if the file needs no change. */
export function withoutErrors(content: Buffer | undefined): Buffer | undefined {
  const isZipped = content?.[0] === 0x1f;
  const text = String(content && isZipped ? gunzipSync(content) : content);
  const firstError = text.indexOf('"initErrors"');
  if (firstError < 0) return undefined;
  let stored: { checkpoint?: { latest?: Deployment } };
  try {
    stored = JSON.parse(text);
  } catch {
    // A full disk has cut this copy short, so it can't be parsed. It is cut off before the first error that it may
    // hold.
    return Buffer.from(text.slice(0, firstError));
  }
  if (!withholdReleaseErrors(stored.checkpoint?.latest ?? {})) return undefined;
  const mended = Buffer.from(JSON.stringify(stored));
  return isZipped ? gzipSync(mended) : mended;
}
