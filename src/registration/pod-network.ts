/**
 * A new Node is Ready before its pod network runs, and a pod that comes then waits out a back-off. After a reboot its pods are
 * even shown as running before any of them has started.
 */
import { OperationError } from "../model/errors.js";
import type { Peer } from "../model/steps.js";
import type { Access } from "./access.js";
import type { ControlPlane, LiveNode } from "./control-plane.js";
import type { Host } from "./host.js";
import { type Pod, podsOn, staysOnNode } from "./pods.js";
import { waitFor } from "./wait.js";

const CNI_FOLDER = "/etc/cni/net.d";
const FLANNEL_FOLDER = "/run/flannel";

function mounts({ spec }: Pod, folder: string): boolean {
  return spec?.volumes?.some(({ hostPath }) => hostPath?.path.replace(/\/$/, "") === folder) ?? false;
}

/** Whatever the pod network is, its DaemonSet writes the node's CNI configuration. */
function carriesTraffic(pod: Pod): boolean {
  const isOurs = pod.metadata.labels?.["k8s-app"] === "kube-proxy" || mounts(pod, CNI_FOLDER);
  return isOurs && staysOnNode(pod) && pod.metadata.deletionTimestamp === undefined;
}

/** `running` is what node/running.sh prints. */
export function whyNoPodNetwork(pods: Pod[], running: string[]): string | undefined {
  const late = pods.filter(carriesTraffic).find((pod) => {
    const containers = pod.status?.containerStatuses ?? [];
    const isUp = containers.every(
      ({ ready, containerID = "" }) => ready && running.includes(containerID.replace(/^.*\/\//, "")),
    );
    return containers.length === 0 || !isUp || (mounts(pod, FLANNEL_FOLDER) && !running.includes("flannel"));
  });
  return late && `the pod ${late.metadata.namespace}/${late.metadata.name} is not up`;
}

export async function awaitPodNetwork(plane: ControlPlane, host: Host, seconds: number): Promise<void> {
  const { name } = host.peer;
  await waitFor(`the pod network on ${name}`, seconds, async () => {
    const running = (await host.script("running")).split("\n");
    const reason = whyNoPodNetwork(await podsOn(plane, name), running);
    if (reason)
      throw new OperationError(
        `${reason}.\n  See \`drover events --warnings --node ${name}\`, and run up again.`,
      );
  });
}

/** flannel, Calico and Cilium say so on the Node once they have set it up. */
function hasAnnouncedNetwork({ status }: LiveNode): boolean {
  return (
    status?.conditions?.some(({ type, status }) => type === "NetworkUnavailable" && status === "False") ??
    false
  );
}

/** For the Ready nodes of a new cluster. It logs in only to those whose pod network has not announced itself. */
export async function awaitFirstPodNetwork(
  access: Access,
  plane: ControlPlane,
  nodes: Peer[],
  seconds: number,
): Promise<void> {
  const { items } = await plane.get<{ items: LiveNode[] }>("/api/v1/nodes");
  const announced = new Set(items.filter(hasAnnouncedNetwork).map(({ metadata }) => metadata.name));
  for (const node of nodes.filter(({ name }) => !announced.has(name)))
    await awaitPodNetwork(plane, await access.awaitBoot(node, seconds), seconds);
}
