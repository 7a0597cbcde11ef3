import type { Problem } from "../../model/errors.js";
import { subnetsOf } from "../../model/networks.js";
import type { Spec } from "../../model/spec.js";
import { blockOf, overlaps } from "../../plan/addresses.js";
import { podRoomOf } from "../../plan/limits.js";
import { nodeCount } from "./shape.js";

/** The API server refuses a larger service range before Kubernetes 1.33, and kubeadm a smaller one. */
const SERVICE_BITS = { min: 12, max: 28 };

export function* checkRanges(spec: Spec): Generator<Problem> {
  const nodeRanges = subnetsOf(spec).map((cidr) => ({ name: "the node subnet", cidr }));
  const pods = { name: "podSubnet", cidr: spec.podSubnet };
  const services = { name: "serviceSubnet", cidr: spec.serviceSubnet };
  for (const [range, other] of [
    ...[pods, services].flatMap((range) => nodeRanges.map((other) => [range, other] as const)),
    [services, pods] as const,
  ]) {
    if (!overlaps(blockOf(range.cidr), blockOf(other.cidr))) continue;
    const message = `${range.cidr} overlaps ${other.name}, ${other.cidr}`;
    yield {
      key: `cluster.${range.name}`,
      message,
      remedy: "Choose ranges for nodes, pods and Services that are apart.",
    };
  }
  const { bits } = blockOf(spec.serviceSubnet);
  if (bits < SERVICE_BITS.min || bits > SERVICE_BITS.max) {
    const remedy = `Choose a range from /${SERVICE_BITS.min} to /${SERVICE_BITS.max}.`;
    yield { key: "cluster.serviceSubnet", message: `a /${bits} can't be a service range`, remedy };
  }
}

export function* checkPodRoom(spec: Spec): Generator<Problem> {
  const { bits: perNode, nodes: room } = podRoomOf(spec);
  const nodes = nodeCount(spec);
  if (room >= nodes) return;
  yield {
    key: "cluster.podSubnet",
    message: `${spec.podSubnet} has a /${perNode} for ${room} nodes, and the cluster has ${nodes}`,
    remedy: `Use a /${perNode - Math.ceil(Math.log2(nodes))} or larger. It can't be changed once the cluster exists.`,
  };
}

export function* checkPodOverrides({ overrides, podSubnet }: Spec): Generator<Problem> {
  const whole = blockOf(podSubnet);
  const ranges = Object.entries(overrides)
    .flatMap(([name, { podCIDR }]) => (podCIDR ? [{ name, podCIDR, ...blockOf(podCIDR) }] : []))
    .sort((a, b) => a.first - b.first);
  for (const [place, range] of ranges.entries()) {
    const key = `cluster.overrides.${range.name}.podCIDR`;
    const before = ranges[place - 1];
    if (range.first < whole.first || range.last > whole.last) {
      yield {
        key,
        message: `${range.podCIDR} is not inside podSubnet`,
        remedy: `Choose a part of ${podSubnet}.`,
      };
    } else if (before && overlaps(before, range)) {
      yield {
        key,
        message: `${range.podCIDR} overlaps the range of ${before.name}`,
        remedy: "Give each node its own.",
      };
    }
  }
}
