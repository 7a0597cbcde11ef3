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

/**
 * The files for the registries' mirrors and logins. containerd reads them at every pull, so a change needs no restart.
 * From 2.1 it also sends a host's header to that host's token service.
 */
export function mirrorFiles(spec: Spec): NodeFile[] {
  const { registryMirrors, registryLogins = {} } = spec.environment.supply;
  const loginAt = (host: string): string[] => {
    if (!Object.hasOwn(registryLogins, host)) return [];
    const { user, password } = registryLogins[host] ?? {};
    return [`header = {Authorization = "Basic ${Buffer.from(`${user}:${password}`).toString("base64")}"}`];
  };
  return Object.keys({ ...registryMirrors, ...registryLogins })
    .toSorted()
    .map((registry) => {
      // A registry's own file hides the one for all registries.
      const urls = registryMirrors[Object.hasOwn(registryMirrors, registry) ? registry : "_default"] ?? [];
      const mirrors = urls.flatMap((url) => [...hostTable(url), ...loginAt(hostIn(url))]);
      return {
        path: `${MIRRORS_FOLDER}/${registry}/hosts.toml`,
        content: lines("# Written by drover", ...loginAt(registry), ...mirrors),
      };
    });
}

function hostIn(url: string): string {
  return url.split("/")[2]?.split("@").at(-1)?.toLowerCase() ?? "";
}
