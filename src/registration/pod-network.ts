/** After a reboot a Node is Ready, and its pods are shown as running, before any of them has started. */
import { OperationError } from "../model/errors.js";
import type { ControlPlane } from "./control-plane.js";
import type { Job } from "./job.js";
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

export async function awaitPodNetwork(plane: ControlPlane, { briefing, record, host }: Job): Promise<void> {
  await waitFor(`the pod network on ${record.name}`, briefing.spec.timeouts.readySeconds, async () => {
    const running = (await host.script("running")).split("\n");
    const reason = whyNoPodNetwork(await podsOn(plane, record.name), running);
    if (reason)
      throw new OperationError(
        `${reason}.\n  See \`drover events --warnings --node ${record.name}\`, and run up again.`,
      );
  });
}
