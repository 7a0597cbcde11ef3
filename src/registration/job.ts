import { digestOf } from "../model/digest.js";
import { section } from "../model/json.js";
import type { NodeRecord } from "../model/roster.js";
import type { Spec } from "../model/spec.js";
import { apiServerDefaults } from "../render/api-server.js";
import { clusterConfiguration } from "../render/kubeadm.js";
import { kubeletFiles } from "../render/kubelet.js";
import type { Access } from "./access.js";
import type { Briefing } from "./briefing.js";
import type { ControlPlane } from "./control-plane.js";
import type { Host } from "./host.js";
import type { HostState, Mark } from "./inspect.js";
import { runtimeMark } from "./parts/runtime.js";

/** One node's registration at work. */
export interface Job {
  access: Access;
  briefing: Briefing;
  record: NodeRecord;
  host: Host;
  state: HostState;
}

export type Marks = Record<
  Extract<Mark, "version" | "runtime" | "kubelet" | "control-plane" | "etcd" | "renew" | "disk">,
  string | undefined
>;

/** `certSANs` gives the API server's names in another order than the one that is rendered. */
export function controlPlaneMark(spec: Spec, version: string, certSANs?: string[]): string {
  const { kubernetesVersion: _, ...cluster } = clusterConfiguration(spec, version);
  const apiServer = { ...section(cluster, "apiServer"), ...(certSANs && { certSANs }) };
  return digestOf([{ ...cluster, apiServer }, apiServerDefaults(spec, version).restartFiles]);
}

/** The marks that the node will bear once it is as the stack file says. */
export function wantedMarks({ briefing: { spec }, record, state }: Job): Marks {
  const version = record.kubernetesVersion;
  const isMaster = record.role === "master";
  return {
    version,
    runtime: runtimeMark(spec, version),
    kubelet: digestOf(kubeletFiles(spec, record, state.memoryKiB)),
    "control-plane": isMaster ? controlPlaneMark(spec, version) : undefined,
    etcd: isMaster ? digestOf([clusterConfiguration(spec, version).etcd, spec.imageRepository]) : undefined,
    renew: record.renewal && digestOf(record.renewal),
    disk: record.diskGiB?.toString(),
  };
}

export interface SharedMarks {
  /** Digests of what the cluster as a whole was last configured with. A joining master gets that, not today's. */
  "control-plane"?: string;
  etcd?: string;
  addons?: string;
  "kube-proxy"?: string;
  /** The values of `kubeProxy` that may be in kube-proxy's settings, as a JSON list. */
  "kube-proxy-given"?: string;
  /** The version from which an unfinished upgrade started, once its backup has been taken. */
  "upgrading-from"?: string;
}

export async function sharedMarks(plane: ControlPlane): Promise<SharedMarks> {
  const { metadata } = await plane.get<{ metadata: { annotations?: Record<string, string> } }>(
    "/api/v1/namespaces/kube-system",
  );
  const ours = Object.entries(metadata.annotations ?? {}).filter(([key]) => key.startsWith("drover/"));
  return Object.fromEntries(ours.map(([key, value]) => [key.slice("drover/".length), value]));
}

/** An undefined value takes the mark away. */
export async function markShared(plane: ControlPlane, marks: SharedMarks): Promise<void> {
  const annotations = Object.fromEntries(
    Object.entries(marks).map(([key, value]) => [`drover/${key}`, value ?? null]),
  );
  await plane.send("PATCH", "/api/v1/namespaces/kube-system", { metadata: { annotations } });
}

/** The version that kubeadm has on record, which the first master's upgrade raises. */
export async function clusterVersion(plane: ControlPlane): Promise<string> {
  const { data } = await plane.get<{ data: { ClusterConfiguration: string } }>(
    "/api/v1/namespaces/kube-system/configmaps/kubeadm-config",
  );
  return /^kubernetesVersion: v?(\S+)/m.exec(data.ClusterConfiguration)?.[1] ?? "";
}

export async function kubeadmPhase({ host }: Job, config: string, ...phase: string[]): Promise<void> {
  const argv = ["kubeadm", "init", "phase", ...phase, "--config", config];
  await host.run(`kubeadm's ${phase[0]} phase`, argv, { seconds: 180 });
}

/** Makes kubeadm's configuration in that file on this master the one that later joins and upgrades use. */
export async function storeConfiguration(plane: ControlPlane, job: Job, file: string): Promise<void> {
  await kubeadmPhase(job, file, "upload-config", "kubeadm");
  const wanted = wantedMarks(job);
  await markShared(plane, { "control-plane": wanted["control-plane"], etcd: wanted.etcd });
}
