import type { JsonObject, Spec } from "../model/spec.js";
import { type Fingerprints, inUse } from "./fingerprint.js";

const DEFAULT_ETCD_FOLDER = "/var/lib/etcd";

interface Component {
  dataDir?: string;
  extraArgs?: { name: string; value: string }[];
}

function componentsOf(kubeadm: JsonObject): { etcd: Component; apiServer: Component } {
  const { etcd, apiServer } = kubeadm as { etcd?: { local?: Component }; apiServer?: Component };
  return { etcd: etcd?.local ?? {}, apiServer: apiServer ?? {} };
}

function flagOf({ extraArgs }: Component, flag: string): string | undefined {
  return extraArgs?.findLast(({ name }) => name === flag)?.value;
}

function folderOf({ dataDir }: Component): string {
  return String(dataDir || DEFAULT_ETCD_FOLDER).replace(/\/+$/, "");
}

/** Where a master's etcd keeps its `member` folder. */
export function etcdFolderOf({ kubeadm }: Pick<Spec, "kubeadm">): string {
  const { etcd } = componentsOf(kubeadm);
  return flagOf(etcd, "data-dir")?.replace(/\/+$/, "") ?? folderOf(etcd);
}

/**
 * The settings that say where the cluster's data lies, by their key under `kubeadm`. Defaults are left out.
 * After a change of any, the control plane would look for its data where there is none.
 */
export function dataPlaceOf({ kubeadm }: Pick<Spec, "kubeadm">): Fingerprints {
  const { etcd, apiServer } = componentsOf(kubeadm);
  const flags = (path: string, component: Component, names: string[]): Record<string, string | undefined> =>
    Object.fromEntries(names.map((name) => [`${path}.extraArgs.${name}`, flagOf(component, name)]));
  return inUse({
    "etcd.local.dataDir": folderOf(etcd) !== DEFAULT_ETCD_FOLDER && folderOf(etcd),
    ...flags("etcd.local", etcd, ["data-dir", "wal-dir"]),
    ...flags("apiServer", apiServer, ["etcd-prefix", "etcd-servers", "etcd-servers-overrides"]),
  });
}
