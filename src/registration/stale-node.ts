/** A Node may describe an earlier machine of the same name, after a restore, or have been made anew with another pod range. */
import { OperationError } from "../model/errors.js";
import type { NodeRecord } from "../model/roster.js";
import type { Peer } from "../model/steps.js";
import { addressAt } from "../render/address.js";
import { CRI_SOCKET } from "../render/kubeadm.js";
import type { Access } from "./access.js";
import { ControlPlane } from "./control-plane.js";
import { wantedNode } from "./describe.js";
import type { Host } from "./host.js";
import type { Job } from "./job.js";
import { report } from "./progress.js";
import { waitFor } from "./wait.js";

/** A provider id never changes, so the Node of an earlier VM goes. The kubelet makes a new one when it starts. */
export async function dropNodeOfEarlierMachine(job: Job): Promise<void> {
  const { name, providerID } = wantedNode(job, false);
  if (!providerID) return;
  const plane = await ControlPlane.find(job.access);
  const present = (await plane.node(name))?.spec?.providerID;
  if (present && present !== providerID) await plane.kubectl(["delete", "node", name, "--ignore-not-found"]);
}

/** kubeadm marks a Node only at the join. Before 1.34 it upgrades no node that lacks the annotation. */
export async function markAsKubeadmDoes(plane: ControlPlane, { name, role }: Peer): Promise<void> {
  const metadata = {
    annotations: { "kubeadm.alpha.kubernetes.io/cri-socket": CRI_SOCKET },
    ...(role === "master" && { labels: { "node.kubernetes.io/exclude-from-external-load-balancers": "" } }),
  };
  await plane.send("PATCH", `/api/v1/nodes/${name}`, { metadata });
}

/**
 * kubeadm leaves a worker's taints among its kubelet's flags, for any Node that the kubelet makes later. This brings them
 * up to date, and takes those that have left the file off the Node.
 */
export async function updateJoinTaints(plane: ControlPlane, host: Host, record: NodeRecord): Promise<void> {
  if (record.role !== "worker") return;
  const TAINTS = record.taints
    .map(({ key, value, effect }) => `${key}${value ? `=${value}` : ""}:${effect}`)
    .join();
  const listed = (await host.script("join-taints", { SET: false })).trim();
  if (listed === TAINTS) return;
  const slotsOf = (taints: { key: string; effect: string }[] = []): string[] =>
    taints.map(({ key, effect }) => `${key}:${effect}`);
  const present = slotsOf((await plane.node(record.name))?.spec?.taints);
  const stale = listed
    .split(",")
    .map((taint) => taint.replace(/=[^:]*/, ""))
    .filter((slot) => present.includes(slot) && !slotsOf(record.taints).includes(slot));
  if (stale.length > 0)
    await plane.kubectl(["taint", "node", record.name, ...stale.map((slot) => `${slot}-`)]);
  await host.script("join-taints", { SET: true, TAINTS });
}

/** A drain needs a Node to cordon. Otherwise the kubelet's first restart would make one that takes pods. */
export async function remakeNode(access: Access, node: Peer): Promise<void> {
  const plane = await ControlPlane.findIfAny(access, { seconds: 10 });
  if (!plane) return;
  await plane.send("POST", "/api/v1/nodes", { metadata: { name: node.name } }, 409);
  await markAsKubeadmDoes(plane, node);
}

/** No new pod starts on a node whose bridge is in another range than its Node, and none reaches a range that has no route. */
export async function followPodRange(plane: ControlPlane, { briefing, record, host }: Job): Promise<void> {
  const { podNetwork, timeouts } = briefing.spec;
  const node = await waitFor(`the pod range of ${record.name}`, timeouts.readySeconds, async () => {
    const found = await plane.node(record.name);
    if (found?.spec?.podCIDR || podNetwork !== "flannel") return found;
    throw new OperationError(
      "the controller manager has given it none.\n  Check that podSubnet has room for it.",
    );
  });
  const range = node?.spec?.podCIDR;
  if (!range) return;
  const [first = "", prefix] = range.split("/");
  const variables = {
    RANGE: range,
    GATEWAY: `${addressAt(first, 1)}/${prefix}`,
    WAIT_SECONDS: !briefing.beforeNetworkEdit.includes(record.role) && timeouts.readySeconds,
  };
  const left = await host.script("pod-range", variables, timeouts.readySeconds + 60);
  if (left.trim())
    report(record.name, "warning", `its pods were restarted, to move them to its Node's range ${range}`);
}
