import type { Problem } from "../../model/errors.js";
import type { Spec } from "../../model/spec.js";
import { endpointRefusals } from "../../plan/refusals.js";
import type { ClusterKeys } from "../schema/cluster.js";
import { MAX_NODES } from "../schema/node.js";
import { checkDataPlace } from "../secrets.js";
import {
  checkAddons,
  checkCloudProvider,
  checkLoadBalancer,
  checkMetrics,
  checkNetworkPolicy,
} from "./addons.js";
import { checkAddresses } from "./addresses.js";
import { checkBackups } from "./backups.js";
import { checkDevices } from "./devices.js";
import { checkPassedOn } from "./passed-on.js";
import { checkPodOverrides, checkPodRoom, checkRanges } from "./ranges.js";
import { checkCounts, checkGroups, checkNames, nodeCount } from "./shape.js";
import { checkSubnets } from "./subnets.js";

interface Check {
  /** The keys that the check reads. It is skipped when one of them was bad, since it would blame that key's default. */
  reads: string[];
  /** The check looks at every node, so it is skipped for a cluster with more nodes than the limit. */
  perNode?: boolean;
  run(spec: Spec, keys: ClusterKeys): Iterable<Problem>;
}

const COUNTS = ["masters", "nodes", "groups", "groups\\.[^.]+"];
const LAYERS = ["node", "master", "worker"];

const CHECKS: Check[] = [
  { reads: COUNTS, run: checkCounts },
  { reads: [], run: checkGroups },
  { reads: ["endpoint", "externalEndpoint", "bootstrap"], run: endpointRefusals },
  { reads: [...LAYERS, "name"], perNode: true, run: checkNames },
  {
    reads: [...COUNTS, ...LAYERS, "networkOffset", "addresses", "gateway", "network(\\..*)?"],
    perNode: true,
    run: checkAddresses,
  },
  { reads: ["podSubnet", "serviceSubnet"], run: checkRanges },
  { reads: ["podSubnet", "kubeadm.*"], perNode: true, run: checkPodRoom },
  { reads: ["podSubnet"], run: checkPodOverrides },
  { reads: ["podNetwork"], run: checkAddons },
  { reads: [], run: checkDataPlace },
  { reads: ["podNetwork", "kubeadm.*"], run: checkPassedOn },
  { reads: ["backups\\..*"], run: checkBackups },
  { reads: ["loadBalancer\\..*", "kubeProxy.*"], run: checkLoadBalancer },
  { reads: [], run: checkMetrics },
  { reads: ["podNetwork", "bootstrap"], run: checkNetworkPolicy },
  { reads: ["memory"], run: checkDevices },
  { reads: [], run: checkSubnets },
  { reads: ["csi"], run: checkCloudProvider },
];

/** Finds the problems that lie between keys. `dropped` are the keys whose own values were bad. */
export function checkSpec(spec: Spec, keys: ClusterKeys, dropped: string[]): Problem[] {
  const withinLimit = nodeCount(spec) <= MAX_NODES;
  return CHECKS.filter(({ perNode }) => withinLimit || !perNode)
    .filter(({ reads }) => !reads.some((read) => dropped.some((key) => new RegExp(`\\.${read}$`).test(key))))
    .flatMap(({ run }) => [...run(spec, keys)]);
}
