import type { Spec } from "../model/spec.js";
import { lines, type NodeFile } from "./files.js";

export const MIRRORS_FOLDER = "/etc/containerd/certs.d";

/** containerd adds /v2 to a mirror's path, unless it is told that the path, such as Harbor's /v2/PROJECT, has it. */
export function namesApiRoot(url: string): boolean {
  return /^\w+:\/\/[^/]+(\/.*)?\/v2\/./.test(url) && !url.endsWith("/v2");
}

/** One mirror's lines in a hosts.toml. */
export function hostTable(url: string): string[] {
  const path = namesApiRoot(url) ? ["override_path = true"] : [];
  return [`[host.${JSON.stringify(url)}]`, 'capabilities = ["pull", "resolve"]', ...path];
}

/** The registry mirrors' files. containerd reads them at every pull, so a change needs no restart. */
export function mirrorFiles(spec: Spec): NodeFile[] {
  const mirrors = Object.entries(spec.environment.supply.registryMirrors).toSorted(([a], [b]) =>
    a < b ? -1 : 1,
  );
  return mirrors.map(([registry, urls]) => ({
    path: `${MIRRORS_FOLDER}/${registry}/hosts.toml`,
    content: lines("# Written by drover", ...urls.flatMap(hostTable)),
  }));
}
