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

async function* pagesOf<T>(api: ApiReader, path: string): AsyncGenerator<T[]> {
  let page = await api.get<Page<T>>(path);
  yield page.items;
  while (page.metadata?.continue) {
    page = await api.get(`${path}&continue=${encodeURIComponent(page.metadata.continue)}`);
    yield page.items;
  }
}

/** All items of a list. If `path` has a `limit`, they are fetched in pages of that size. */
export async function listOf<T>(api: ApiReader, path: string): Promise<T[]> {
  const pages: T[][] = [];
  for await (const items of pagesOf<T>(api, path)) pages.push(items);
  return pages.flat();
}

/** Whether any item of a list fits. No page after that item's is fetched. */
export async function anyOf<T>(api: ApiReader, path: string, fits: (item: T) => boolean): Promise<boolean> {
  for await (const items of pagesOf<T>(api, path)) if (items.some(fits)) return true;
  return false;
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
