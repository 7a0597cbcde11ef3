import { KubeClient } from "./client.js";
import { routeIn } from "./entries.js";

/** Reads from a cluster's API, directly or through a master. */
export interface ApiReader {
  get<T>(path: string): Promise<T>;
}

interface Page<T> {
  items: T[];
  metadata?: { continue?: string };
}

/** All items of a list. If `path` has a `limit`, they are fetched in pages of that size. */
export async function listOf<T>(api: ApiReader, path: string): Promise<T[]> {
  const pages = [await api.get<Page<T>>(path)];
  for (let token = pages[0]?.metadata?.continue; token; token = pages.at(-1)?.metadata?.continue) {
    pages.push(await api.get(`${path}&continue=${encodeURIComponent(token)}`));
  }
  return pages.flatMap(({ items }) => items);
}

/** The object at that path, if there is one. It is asked for in a list, where its absence is no error. */
export async function findIn<T>(api: ApiReader, path: string): Promise<T | undefined> {
  const cut = path.lastIndexOf("/");
  const query = new URLSearchParams({ fieldSelector: `metadata.name=${path.slice(cut + 1)}` });
  return (await listOf<T>(api, `${path.slice(0, cut)}?${query}`))[0];
}

const PATIENCE_SECONDS = 10;

/** Reads with the stack's own kubeconfig, so it needs neither Vault nor SSH. */
export function readerOf(kubeconfig: string): ApiReader {
  return {
    get: async (path) => new KubeClient(await routeIn(kubeconfig), { seconds: PATIENCE_SECONDS }).get(path),
  };
}
