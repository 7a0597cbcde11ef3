import isNewer from "semver/functions/gt.js";
import type { Part } from "../../model/parts.js";
import { kubeadmConfig } from "../../render/kubeadm.js";
import { kubeletFiles } from "../../render/kubelet.js";
import { mirrorFiles } from "../../render/mirrors.js";
import { sandboxImage } from "../../render/runtime.js";
import { workOf } from "../briefing.js";
import type { Job } from "../job.js";
import { downloadUpdates } from "./chores.js";
import { refuseToMoveEtcd } from "./control-plane.js";
import { checkFitness } from "./fitness.js";
import { workerConfig } from "./kubelet.js";
import { installPrograms, siteVariables } from "./programs.js";
import { containerdVariables, stageRuntime } from "./runtime.js";
import { refuseToDowngrade } from "./version.js";

const CONTROL_PLANE = ["kube-apiserver", "kube-controller-manager", "kube-scheduler"];

/** Which of kubeadm's images a part has a node run. */
const IMAGES: Record<"master" | "worker", Partial<Record<Part, string[]>>> = {
  master: {
    version: [...CONTROL_PLANE, "etcd", "kube-proxy", "coredns", "pause"],
    runtime: ["kube-proxy"],
    controlPlane: CONTROL_PLANE,
    etcd: ["etcd"],
    builtins: ["kube-proxy", "coredns"],
  },
  worker: { version: ["kube-proxy"], runtime: ["kube-proxy"], builtins: ["kube-proxy"] },
};

/**
 * Checks and fetches all that these parts need, before the first drain. It changes nothing that is in service and
 * needs no API, so it can run on all nodes at once.
 */
export async function checkParts(job: Job, parts: Part[]): Promise<void> {
  const { briefing, record, host, state } = job;
  const { spec } = briefing;
  const VERSION = record.kubernetesVersion;
  const seconds = spec.timeouts.joinSeconds;
  const isMaster = record.role === "master";
  const has = (...some: Part[]): boolean => some.some((part) => parts.includes(part));
  // A node that has not joined serves nothing, and may still lack the programs that would do the checking.
  if (!state.applied.joined) return;

  if (has("etcd")) refuseToMoveEtcd(job);
  if (has("version")) {
    refuseToDowngrade(job);
    // An upgrade that has begun on this node must be finished or taken back, whatever else is amiss.
    const begins = state.applied.version && isNewer(VERSION, state.applied.version);
    if (begins && workOf(briefing, record.name).vm !== "replace") await checkFitness(job);
    await installPrograms(host, spec, VERSION, { stageOnly: true });
  }
  const KUBEADM_CONFIG = isMaster ? kubeadmConfig(spec, record, VERSION) : workerConfig(job);
  if (isMaster && has("version", "controlPlane", "etcd", "builtins")) {
    const MANIFESTS = has("controlPlane", "etcd");
    await host.script("check-kubeadm", { VERSION, KUBEADM_CONFIG, MANIFESTS }, seconds);
  }
  if (has("version", "kubelet")) {
    const FILES = kubeletFiles(spec, record, state.memoryKiB);
    await host.script("check-kubelet", { VERSION, KUBEADM_CONFIG: workerConfig(job), FILES }, seconds);
  }
  if (has("patch")) await downloadUpdates(job);
  if (has("runtime")) await stageRuntime(host, spec, VERSION);

  const images = parts.flatMap((part) => IMAGES[record.role][part] ?? []);
  if (images.length === 0) return;
  const variables = {
    ...(await containerdVariables(host, spec, VERSION)),
    ...siteVariables(spec),
    VERSION,
    KUBEADM_CONFIG,
    MIRROR_FILES: mirrorFiles(spec),
    NAMES: images.join(" "),
    SANDBOX: has("version", "runtime") && sandboxImage(spec, VERSION),
    UPGRADE: isMaster && has("version"),
  };
  await host.script("check-images", variables, seconds);
}
