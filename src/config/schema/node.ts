import { z } from "zod";
import { disk, integer, memory } from "./amounts.js";
import { extraDisk, extraNetwork, networkOffset, ownNetwork } from "./devices.js";
import { key, words } from "./kit.js";
import { annotations, choice, labels, taint, text } from "./names.js";
import { addressRange } from "./network.js";
import { cloudConfig, kubeletFields } from "./passthrough.js";
import { autoscaleSchema, repairSchema } from "./watch.js";

export const MAX_NODES = 5000;
export const NODE_DEFAULTS = { cpus: 2, memoryMiB: 4096 };

export const count = integer(0, MAX_NODES);

/** Every key is optional here, since a group inherits what it leaves out. */
export const nodeSchema = z.object({
  name: key(
    text.optional(),
    "Pattern for the names of new nodes, from `{cluster}`, `{env}`, `{group}` and `{index}`, which has two digits; " +
      "`{index:3}` has three, and `{index:1}` no padding. By default " +
      "`{cluster}-m{index}`, `{cluster}-w{index}` or `{cluster}-{group}{index}`. A living node keeps its name.",
  ),
  networkOffset: key(
    networkOffset.optional(),
    "A new node's address is the subnet's, plus this, plus its index. A living node keeps its address.",
  ),
  addresses: key(
    words(addressRange).optional(),
    "In place of `networkOffset`: a new node takes the next free one. The gateway, the endpoint and the site's " +
      "servers are passed over. A living node keeps its address.",
  ),
  pools: key(
    z.array(text).optional(),
    "Names of the pools that take new nodes. By default all. A living node keeps its pool.",
  ),
  min: key(count.optional(), "A count below this is refused."),
  max: key(count.optional(), "A count above this is refused."),
  autoscale: key(
    autoscaleSchema.optional(),
    "Lets `drover watch` size a worker group between `min` and `max`.",
  ),
  repair: key(
    repairSchema.optional(),
    "Lets `drover watch` replace workers that stay NotReady, or one such master of three or more.",
  ),
  cpus: key(integer(1, 960).optional(), `Virtual CPUs. By default ${NODE_DEFAULTS.cpus}.`),
  memory: key(memory.optional(), `A bare number is MiB. By default ${NODE_DEFAULTS.memoryMiB}.`),
  disk: key(
    disk.optional(),
    "Size of the first disk, which can only grow. A bare number is GiB. By default the template's, and for a new master at least 40.",
  ),
  extraDisks: key(z.array(extraDisk).optional(), "Further disks. They are deleted with the VM."),
  extraNetworks: key(z.array(extraNetwork).optional(), "Further cards."),
  cpuReservation: key(integer(1, 10_000_000).optional(), "The MHz that the host sets aside for each VM."),
  memoryReservation: key(memory.optional(), "How much of `memory` the host sets aside for each VM."),
  storagePolicy: key(text.optional(), "A vSphere storage policy for the VM and its disks."),
  localVolumes: key(
    choice("keep", "discard").optional(),
    "By default `keep`: a node that holds a claim's local volume is neither removed nor replaced.",
  ),
  template: key(text.optional(), "In place of the pool's and the environment's template."),
  network: key(ownNetwork.optional(), "In place of the pool's and the environment's network."),
  labels: key(labels.optional(), "Labels of the Node, added to inherited ones."),
  annotations: key(annotations.optional(), "Annotations of the Node, added to inherited ones."),
  taints: key(words(taint).optional(), "Taints of the Node, each `key=value:Effect` or `key:Effect`."),
  kubelet: key(kubeletFields.optional(), "KubeletConfiguration fields, merged over the cluster's."),
  cloudInit: key(cloudConfig.optional(), "Extra cloud-config, merged over the cluster's. Lists are joined."),
});

export const groupSchema = z.object({
  count: key(count, "How many nodes the group has."),
  ...nodeSchema.shape,
});

export type NodeKeys = z.output<typeof nodeSchema>;
