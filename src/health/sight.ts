/** Reads the Nodes and kubeadm's add-ons, and says what is wrong with them. */
import { type ApiReader, listOf } from "../clients/kubernetes/reader.js";
import type { Problem } from "../model/errors.js";
import { namesOf } from "../model/lookup.js";
import type { NodeRecord } from "../model/roster.js";
import type { ClusterSight, NodeSight } from "../model/sight.js";
import type { Spec } from "../model/spec.js";
import { isAvoided } from "../registration/avoided.js";
import { missingBuiltins } from "../registration/builtin-objects.js";
import { isReady, type LiveNode } from "../registration/control-plane.js";
import { isCordonedByDrover } from "../registration/drain.js";

const RUN_UP = "Run `drover up`.";

export function nodeSightOf(node: LiveNode): NodeSight {
  const { metadata, spec, status } = node;
  return {
    name: metadata.name,
    ready: isReady(node),
    cordoned: spec?.unschedulable ?? false,
    cordonedByDrover: isCordonedByDrover(node),
    avoided: isAvoided(node),
    hasRole: Object.keys(metadata.labels ?? {}).some((key) => key.startsWith("node-role.kubernetes.io/")),
    version: status?.nodeInfo?.kubeletVersion.replace(/^v/, ""),
    podRange: spec?.podCIDR,
  };
}

export async function readSight(api: ApiReader, spec: Spec): Promise<ClusterSight> {
  const [nodes, missing, policies] = await Promise.all([
    listOf<LiveNode>(api, "/api/v1/nodes"),
    missingBuiltins(api, spec),
    api.get<{ items: object[] }>("/apis/networking.k8s.io/v1/networkpolicies?limit=1"),
  ]);
  return {
    nodes: new Map(nodes.map((node) => [node.metadata.name, nodeSightOf(node)])),
    missingBuiltins: missing,
    hasPolicies: policies.items.length > 0,
  };
}

/** No run mends these: whether a node comes back or needs a new VM is for a person, or `watch`, to say. */
export function notReadyProblems(sight: ClusterSight, nodes: NodeRecord[]): Problem[] {
  return nodes
    .filter(({ name }) => sight.nodes.get(name)?.ready === false)
    .map(({ name }) => ({
      message: `${name} is NotReady`,
      remedy: `Power it on, or see \`drover logs ${name}\`. If it is beyond repair, run \`drover replace ${name}\`.`,
    }));
}

/** What the next `up` has work for. */
export function mendableProblems(sight: ClusterSight, nodes: NodeRecord[]): Problem[] {
  const ofNodes = nodes.flatMap(({ name }): Problem[] => {
    const live = sight.nodes.get(name);
    if (!live) {
      const remedy = `${RUN_UP} If its VM is down for good, run \`drover replace ${name}\`.`;
      return [{ message: `${name} is missing from the cluster`, remedy }];
    }
    if (!live.hasRole)
      return [{ message: `${name} has a new Node, without its labels and taints`, remedy: RUN_UP }];
    return live.cordonedByDrover
      ? [{ message: `${name} is still cordoned from a drain`, remedy: RUN_UP }]
      : [];
  });
  const gone = sight.missingBuiltins.map((name) => ({ name }));
  return [
    ...ofNodes,
    ...(gone.length > 0 ? [{ message: `the cluster lacks ${namesOf(gone)}`, remedy: RUN_UP }] : []),
  ];
}

/** A problem on one line, for a list of warnings. */
export function sentenceOf({ message, remedy }: Problem): string {
  return `${message.replace(/^(the|a|no) /, (word) => word.charAt(0).toUpperCase() + word.slice(1))}. ${remedy}`;
}
