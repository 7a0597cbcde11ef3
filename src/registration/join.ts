import { registerNode } from "../clients/kubernetes/node.js";
import { OperationError } from "../model/errors.js";
import { overridesAddresses } from "../model/lookup.js";
import { subnetsOf } from "../model/networks.js";
import { etcdFolderOf } from "../plan/data-place.js";
import { joinConfiguration, masterFiles } from "../render/kubeadm.js";
import { kubeletFiles } from "../render/kubelet.js";
import { workOf } from "./briefing.js";
import { ControlPlane, type LiveNode } from "./control-plane.js";
import { wantedNode } from "./describe.js";
import { dropDeadMembers } from "./disruption.js";
import { awaitQuorum, isMember, removeMember } from "./etcd.js";
import { mark, whyForeign } from "./inspect.js";
import { clusterVersion, type Job, sharedMarks, wantedMarks } from "./job.js";
import { runKubeadmScript } from "./kubeadm.js";
import { applyFirewall } from "./parts/live.js";
import { report } from "./progress.js";
import { installPrograms } from "./provision.js";
import { whyNotJoin } from "./quorum.js";
import { withJoinToken } from "./token.js";

/** Throws for a node that has joined another cluster. */
export async function hasJoined({ access, record, state }: Job): Promise<boolean> {
  if (!state.applied.joined) return false;
  const foreign = whyForeign(state, access.contact);
  if (foreign) {
    throw new OperationError(
      `It ${foreign}.\n  Replace it, or remove it. If no master is left, use \`drover restore\`.`,
    );
  }
  if (record.role === "worker" || state.apiReady) return true;
  // It may have been taken out of etcd while it was down.
  const plane = await ControlPlane.findIfAny(access, { except: record.name, seconds: 0 });
  return !plane || isMember(plane.host, record.address);
}

/** Joins through any healthy master, at the cluster's present version. An upgrade that is due comes after. */
export async function join(job: Job): Promise<void> {
  const { access, briefing, record, host, state } = job;
  const { spec } = briefing;
  const isMaster = record.role === "master";
  const plane = await ControlPlane.find(access, { except: record.name });
  report(record.name, "joining", `through ${plane.host.peer.name}`);
  const version = await clusterVersion(plane);
  await installPrograms(host, spec, version);
  if (isMaster && subnetsOf(spec).length > 1) await openFirewalls(job);
  if (isMaster) await makeRoomInEtcd(plane, job);
  const ETCD_FOLDER = etcdFolderOf(spec);
  await host.script("reset", { ETCD_FOLDER }, spec.timeouts.joinSeconds);
  await claimNode(plane, job);

  const shared = isMaster ? await sharedMarks(plane) : {};
  const SHARED = isMaster && (await plane.host.script("share"));
  const FILES = [
    ...kubeletFiles(spec, record, state.memoryKiB),
    ...(isMaster ? masterFiles(spec, record, version) : []),
  ];
  const JOIN_CONFIG = joinConfiguration(record);
  await withJoinToken(plane, briefing, (DISCOVERY) =>
    runKubeadmScript(host, spec, "join", { FILES, JOIN_CONFIG, DISCOVERY, SHARED, ETCD_FOLDER }),
  );
  const { kubelet, renew } = wantedMarks(job);
  await mark(host, {
    version,
    kubelet,
    renew,
    "control-plane": shared["control-plane"],
    etcd: shared.etcd,
    data: isMaster ? plane.dataId : undefined,
    joined: "yes",
  });
}

/** A master joins before the others have their turn, and may be the first on its subnet. */
async function openFirewalls({ access, briefing, record }: Job): Promise<void> {
  for (const peer of access.contact.masters.filter(({ name }) => name !== record.name)) {
    const { parts, joins } = workOf(briefing, peer.name);
    const host = parts.includes("firewall") && !joins && (await access.connectIfUp(peer));
    if (host) await applyFirewall(host, briefing.spec);
  }
}

/** A failed join may have left a member at this node's address. */
async function makeRoomInEtcd(plane: ControlPlane, { access, record }: Job): Promise<void> {
  await removeMember(plane.host, record.address);
  await dropDeadMembers(access, plane);
  await awaitQuorum(plane.host, `${record.name} to join`, whyNotJoin);
}

/**
 * A kubelet that finds a Node of its name adopts it as it is. So a stale one goes first, and what can
 * only be set at a Node's birth is written before the kubelet comes.
 */
async function claimNode(plane: ControlPlane, job: Job): Promise<void> {
  const { briefing, record, state } = job;
  const override = briefing.spec.overrides[record.name];
  const { items } = await plane.get<{ items: LiveNode[] }>("/api/v1/nodes");
  for (const node of items) {
    const [name, machineId, podCIDR] = [
      node.metadata.name,
      node.status?.nodeInfo?.machineID,
      node.spec?.podCIDR,
    ];
    if (name === record.name) {
      await plane.kubectl(["delete", "node", name, "--ignore-not-found"]);
    } else if (machineId === state.machineId) {
      throw new OperationError(
        `It has the same machine-id as ${name}.\n  Empty /etc/machine-id in the template, and replace it.`,
      );
    } else if (podCIDR && podCIDR === override?.podCIDR) {
      throw new OperationError(
        `${name} already has the pod range ${podCIDR}.\n  Change overrides.${record.name}.podCIDR.`,
      );
    }
  }
  if (override?.podCIDR || overridesAddresses(override)) {
    await registerNode(plane.nodes, { ...wantedNode(job, true), podCIDR: override?.podCIDR });
  }
}
