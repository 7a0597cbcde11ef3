import { isDeepStrictEqual } from "node:util";
import { digestOf } from "../model/digest.js";
import { OperationError } from "../model/errors.js";
import type { JsonObject } from "../model/spec.js";
import { kubeProxySettings } from "../render/kube-proxy.js";
import { kubeadmConfig } from "../render/kubeadm.js";
import { BUILTINS, missingBuiltins, wantedBuiltins } from "./builtin-objects.js";
import { type ControlPlane, isReady, type LiveNode } from "./control-plane.js";
import { keepingHandSet } from "./hand-set.js";
import {
  clusterVersion,
  type Job,
  kubeadmPhase,
  markShared,
  type SharedMarks,
  sharedMarks,
  storeConfiguration,
  wantedMarks,
} from "./job.js";
import { isApplied } from "./parts/marks.js";
import { report } from "./progress.js";
import { whyNotReady } from "./ready.js";
import { waitFor } from "./wait.js";

interface ProxyPod {
  status: { containerStatuses?: { state: { running?: { startedAt: string } } }[] };
}

/** kube-proxy has no probe, and exits at once on a bad setting. */
const STEADY_MS = 2000;

/** Apart from the master's own kubeadm.yaml, which holds what its control plane runs with. */
const BUILTINS_CONFIG = "/etc/drover/builtins.yaml";

export function addonMarks({ briefing: { spec }, record }: Job): SharedMarks {
  return {
    addons: digestOf([record.kubernetesVersion, spec.imageRepository, spec.kubeadm.dns, spec.kubeadm.proxy]),
    "kube-proxy": digestOf(spec.kubeProxy),
    "kube-proxy-given": JSON.stringify([spec.kubeProxy]),
  };
}

async function liveProxySettings(plane: ControlPlane): Promise<JsonObject> {
  type ConfigMap = { data?: Record<string, string> };
  const found = await plane.getIfAny<ConfigMap>("/api/v1/namespaces/kube-system/configmaps/kube-proxy");
  const { parse } = await import("yaml");
  const { clusterCIDR: _fromPodSubnet, ...settings } = parse(found?.data?.["config.conf"] ?? "{}");
  return settings;
}

/** Has kubeadm write kube-proxy and CoreDNS, and keeps what was set in them by hand. */
export async function writeBuiltins(plane: ControlPlane, job: Job): Promise<void> {
  const { briefing, record, host } = job;
  const { spec, formerKubeProxy } = briefing;
  const recorded = (await sharedMarks(plane))["kube-proxy-given"];
  const given: JsonObject[] = recorded ? JSON.parse(recorded) : [formerKubeProxy];
  // Recorded first, so that a setting which fails can be taken back.
  if (!given.some((each) => isDeepStrictEqual(each, spec.kubeProxy))) given.push(spec.kubeProxy);
  await markShared(plane, { "kube-proxy-given": JSON.stringify(given) });
  const kubeProxy = kubeProxySettings(await liveProxySettings(plane), spec.kubeProxy, given);
  const content = kubeadmConfig({ ...spec, kubeProxy }, record, record.kubernetesVersion);
  await host.script("files", { FILES: [{ path: BUILTINS_CONFIG, content }] });
  // The phase `addon all` would install those that are disabled too.
  await keepingHandSet(plane, async () => {
    for (const name of wantedBuiltins(spec))
      await kubeadmPhase(job, BUILTINS_CONFIG, "addon", BUILTINS[name].phase);
  });
}

/** A master that has gone since may have stored another version or other settings for later joins and upgrades. */
export async function mendStoredConfiguration(plane: ControlPlane, job: Job): Promise<void> {
  const { briefing, record, host } = job;
  if (!(["version", "controlPlane", "etcd"] as const).every((part) => isApplied(job, part))) return;
  const { "control-plane": controlPlane, etcd } = wantedMarks(job);
  const [shared, version] = [await sharedMarks(plane), await clusterVersion(plane)];
  const isCurrent = shared["control-plane"] === controlPlane && shared.etcd === etcd;
  if (isCurrent && version === record.kubernetesVersion) return;
  const content = kubeadmConfig(briefing.spec, record, record.kubernetesVersion);
  await host.script("files", { FILES: [{ path: BUILTINS_CONFIG, content }] });
  await storeConfiguration(plane, job, BUILTINS_CONFIG);
}

/** Keeps kubeadm's own add-ons, kube-proxy and CoreDNS, current. They must not be newer than any master. */
export async function updateBuiltins(plane: ControlPlane, job: Job): Promise<void> {
  const { briefing, record } = job;
  const [wanted, applied] = [addonMarks(job), await sharedMarks(plane)];
  const proxyChanged = wanted["kube-proxy"] !== applied["kube-proxy"];
  const isCurrent = !proxyChanged && wanted.addons === applied.addons;
  // In a new cluster, kubeadm may not have come to them yet.
  if (isCurrent && (!briefing.settled || (await missingBuiltins(plane, briefing.spec)).length === 0)) return;
  const { items } = await plane.get<{ items: LiveNode[] }>("/api/v1/nodes");
  const live = new Map(items.map((node) => [node.metadata.name, node]));
  const joined = briefing.roster.nodes.filter(({ name }) => live.has(name));
  if (joined.some((node) => node.role === "master" && whyNotReady(live.get(node.name), node, false))) return;

  report(record.name, "reconfiguring", "kube-proxy and CoreDNS");
  await markShared(plane, { addons: "changing", ...(proxyChanged && { "kube-proxy": "changing" }) });
  await writeBuiltins(plane, job);
  // A DaemonSet's own rollout would stop for good at a dead node.
  for (const { name } of proxyChanged ? joined : []) {
    if (isReady(live.get(name))) await restartProxy(plane, name, briefing.spec.timeouts.readySeconds);
  }
  await markShared(plane, wanted);
}

async function restartProxy(plane: ControlPlane, node: string, seconds: number): Promise<void> {
  const pods = [
    "pods",
    "--namespace=kube-system",
    "--selector=k8s-app=kube-proxy",
    `--field-selector=spec.nodeName=${node}`,
  ];
  if (!(await plane.kubectl(["delete", ...pods, "--output=name"], seconds)).startsWith("pod/")) return;
  let seen: { startedAt?: string; at: number } | undefined;
  await waitFor(`kube-proxy on ${node}`, seconds, async () => {
    const { items }: { items: ProxyPod[] } = JSON.parse(
      await plane.kubectl(["get", ...pods, "--output=json"]),
    );
    const startedAt = items[0]?.status.containerStatuses?.[0]?.state.running?.startedAt;
    if (seen === undefined || seen.startedAt !== startedAt) seen = { startedAt, at: Date.now() };
    if (startedAt && Date.now() - seen.at >= STEADY_MS) return;
    throw new OperationError("it does not stay up.\n  Mend or undo the kubeProxy setting, and run up again.");
  });
}
