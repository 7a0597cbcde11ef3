import { groupOf, overrideOf, poolOf } from "../model/lookup.js";
import type { NodeRecord } from "../model/roster.js";
import type { Spec, Taint } from "../model/spec.js";
import { fieldsOf } from "./fields.js";
import { digest, type Fingerprints, inUse, unsealed } from "./fingerprint.js";
import type { Identity } from "./membership.js";
import { ETCD, etcdSettings, liveSettings, restartSettings } from "./settings.js";

const CONTROL_PLANE = "node-role.kubernetes.io/control-plane";

/** What a node carries over from run to run. */
export type Carried = Pick<
  NodeRecord,
  "generation" | "boot" | "kubernetesVersion" | "rendered" | "renewal" | "chores"
>;

type Settings = { settings: Fingerprints; fields: Fingerprints };

const known = new WeakMap<Spec, Map<string, Settings>>();

/** A group's nodes share their settings unless they have an override, and there may be thousands. */
function settingsFor(spec: Spec, node: Identity): Settings {
  const ofSpec = known.get(spec) ?? new Map<string, Settings>();
  const key = `${node.group} ${Object.hasOwn(spec.overrides, node.name) ? node.name : ""}`;
  const found = ofSpec.get(key) ?? {
    settings: {
      ...restartSettings(spec, node),
      ...inUse({ [ETCD]: node.role === "master" && etcdSettings(spec) }),
      ...liveSettings(spec, node),
    },
    fields: fieldsOf(spec, node),
  };
  known.set(spec, ofSpec.set(key, found));
  return found;
}

/** A node's record under today's spec. `sameVm` is its last record, unless the VM is cloned in this run. */
export function recordOf(spec: Spec, node: Identity, carried: Carried, sameVm?: NodeRecord): NodeRecord {
  const group = groupOf(spec, node);
  const { zone } = poolOf(spec, node);
  const override = overrideOf(spec, node);
  const diskGiB = group.diskGiB ?? sameVm?.diskGiB;
  const { renewal, chores, ...rest } = carried;
  const { settings, fields } = settingsFor(spec, node);
  return {
    name: node.name,
    fqdn: node.fqdn,
    role: node.role,
    group: node.group,
    pool: node.pool,
    ...(zone !== undefined && { zone }),
    address: node.address,
    cpus: group.cpus,
    memoryMiB: group.memoryMiB,
    ...(diskGiB !== undefined && { diskGiB }),
    index: node.index,
    serial: node.serial,
    ...rest,
    ...(renewal !== undefined && { renewal }),
    ...(chores && { chores }),
    settings: unsealed(settings, sameVm?.settings),
    ...(Object.keys(fields).length > 0 && { fields }),
    labels: {
      [node.role === "master" ? CONTROL_PLANE : "node-role.kubernetes.io/worker"]: "",
      "drover/group": node.group,
      "drover/pool": labelValueOf(node.pool),
      ...(zone !== undefined && { "topology.kubernetes.io/zone": labelValueOf(zone) }),
      ...group.labels,
      ...override.labels,
    },
    annotations: { ...group.annotations, ...override.annotations },
    taints: node.role === "master" ? masterTaints(spec, group.taints) : group.taints,
  };
}

/** With no workers, masters take workloads. Not so where a pending pod is what brings a worker. */
function masterTaints(spec: Spec, own: Taint[]): Taint[] {
  const hasWorkers = spec.groups.some(
    ({ role, count, autoscale }) => role === "worker" && (count > 0 || autoscale),
  );
  const listed = own.some(({ key, effect }) => key === CONTROL_PLANE && effect === "NoSchedule");
  return hasWorkers && !listed ? [...own, { key: CONTROL_PLANE, effect: "NoSchedule" }] : own;
}

/** "Rack A" gives "Rack-A". A name that is too long, or has letters with no ASCII form, ends in a hash. */
export function labelValueOf(name: string): string {
  const unaccented = name.normalize("NFKD").replace(/\p{M}/gu, "");
  const plain = unaccented.replace(/[^\w.-]+/g, "-").replace(/^[_.-]+|[_.-]+$/g, "");
  if (plain !== "" && plain.length <= 63 && !/[^\P{L}a-zA-Z]/u.test(unaccented)) return plain;
  const hash = digest([...name])?.slice(-8);
  return [plain.slice(0, 54), hash].filter(Boolean).join("-");
}
