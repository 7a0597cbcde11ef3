import type { Call } from "../plugin.js";
import { type Difference, differences, isObject, isUnknown, type Properties, rootOf } from "../values.js";
import type { DiskRecord } from "./records.js";

/** What the provider sets where an input is left out, even over a template's own setting. */
export const DEFAULTS: Properties = {
  numCpus: 1,
  numCoresPerSocket: 1,
  memory: 1024,
  firmware: "bios",
  scsiType: "pvscsi",
  folder: "",
  efiSecureBootEnabled: false,
  enableDiskUuid: false,
  cpuHotAddEnabled: false,
  memoryHotAddEnabled: false,
  extraConfigRebootRequired: true,
};

/** Properties that keep whatever value the VM has when the inputs leave them out. */
const COMPUTED = [
  "id",
  "uuid",
  "moid",
  "powerState",
  "vappTransports",
  "hostSystemId",
  "datastoreId",
  "guestId",
  "hardwareVersion",
  "annotation",
];

const RESTARTING = [
  "numCoresPerSocket",
  "firmware",
  "efiSecureBootEnabled",
  "guestId",
  "enableDiskUuid",
  "scsiType",
  "cpuHotAddEnabled",
  "memoryHotAddEnabled",
  "nestedHvEnabled",
];

/** An empty list or map is the same as none. */
function normal(value: unknown): unknown {
  return typeof value === "object" && value !== null && Object.keys(value).length === 0 ? undefined : value;
}

/** A device keeps the fields that its inputs leave out. */
function overlay(before: unknown, after: unknown): unknown {
  if (!Array.isArray(before) || !Array.isArray(after)) return after;
  return after.map((entry, at) => (isObject(entry) ? { ...before[at], ...entry } : entry));
}

/** The settings that an update aims at. As in the bridge, an ignored property keeps its value in state. */
export function desired({ olds, news, ignoreChanges }: Call): Properties {
  const wanted = { ...DEFAULTS, ...news };
  for (const key of Object.keys(olds)) {
    wanted[key] = COMPUTED.includes(key) ? (wanted[key] ?? olds[key]) : overlay(olds[key], wanted[key]);
  }
  for (const path of ignoreChanges) {
    if (path !== rootOf(path)) throw new Error(`the stand-in ignores only whole properties, not ${path}`);
    wanted[path] = olds[path];
  }
  return wanted;
}

export function changes(call: Call): Difference[] {
  const wanted = desired(call);
  checkNoShrink(call.olds.disks, wanted.disks);
  return Object.keys({ ...call.olds, ...wanted })
    .flatMap((key) => differences(normal(call.olds[key]), normal(wanted[key]), key))
    .map((change) => {
      const root = rootOf(change.path);
      return {
        ...change,
        replaces: root === "replaceTrigger" || (root === "clone" && change.path !== "clone.timeout"),
      };
    });
}

function checkNoShrink(before: unknown, after: unknown): void {
  if (!Array.isArray(before) || !Array.isArray(after)) return;
  for (const { label, size } of after as DiskRecord[]) {
    const old = (before as DiskRecord[]).find((disk) => disk.label === label);
    if (old && !isUnknown(size) && size < old.size) {
      throw new Error(
        `virtual disk "${label}": virtual disks cannot be shrunk (old: ${old.size} new: ${size})`,
      );
    }
  }
}

export function needsRestart(olds: Properties, wanted: Properties, changed: string[]): boolean {
  const cold = (key: string, hotAdd: string) =>
    changed.includes(key) && (!olds[hotAdd] || Number(wanted[key]) < Number(olds[key]));
  return (
    changed.some((key) => RESTARTING.includes(key)) ||
    (changed.includes("extraConfig") && wanted.extraConfigRebootRequired === true) ||
    cold("numCpus", "cpuHotAddEnabled") ||
    cold("memory", "memoryHotAddEnabled")
  );
}

/** As the provider: it removes what the state has and the inputs lack, and leaves what the state does not know. */
export function retagged(live: Properties, olds: Properties, wanted: Properties): Properties {
  const tagsOf = ({ tags }: Properties): string[] => (tags ?? []) as string[];
  const attributesOf = ({ customAttributes }: Properties): Properties =>
    (customAttributes ?? {}) as Properties;
  const tags = [
    ...tagsOf(live).filter((id) => !tagsOf(olds).includes(id) || tagsOf(wanted).includes(id)),
    ...tagsOf(wanted).filter((id) => !tagsOf(olds).includes(id)),
  ];
  const unknown = Object.entries(attributesOf(live)).filter(([id]) => !(id in attributesOf(olds)));
  return {
    tags: [...new Set(tags)],
    customAttributes: { ...Object.fromEntries(unknown), ...attributesOf(wanted) },
  };
}
