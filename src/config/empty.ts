import { InputError, type Problem } from "../model/errors.js";
import type { Plan } from "../model/plan.js";
import type { NodeRecord, Roster } from "../model/roster.js";
import type { Spec } from "../model/spec.js";
import { GROUP, OVERRIDE } from "../plan/keys/nodes.js";
import { KEYS, type ListedKey } from "../plan/keys.js";
import { originOf } from "./origin.js";
import type { ClusterKeys } from "./schema/cluster.js";

// A key with no value counts as left out. It is as often a variable that was not set or an edit that was not
// finished, so it is refused wherever the default would take something away.

const isNodeKey = ({ table }: ListedKey): boolean => table === GROUP || table === OVERRIDE;

/** Settings that a running cluster relies on, although no node changes without them. */
const RELIED_ON = KEYS.filter((key) => key.whenEmpty === "harmful" && !isNodeKey(key)).map(
  ({ name }) => name,
);

/** Of the settings that a group or an override holds, those whose loss disturbs a node. */
const DISTURBING = KEYS.filter(isNodeKey)
  .flatMap((key) => [key, ...(key.besides ?? [])])
  .filter((each) => each.change === "restart" || ("whenEmpty" in each && each.whenEmpty === "harmful"))
  .map(({ name }) => name);

/** Taking out the last of these leaves their key empty, and disturbs no pod. */
const HARMLESS = KEYS.filter(({ whenEmpty }) => whenEmpty === "harmless").map(({ name }) => name);

export function emptyCounts(empty: string[], { nodes, groups }: ClusterKeys): Problem[] {
  const counts = nodes === undefined && groups === undefined ? ["masters", "nodes", "groups"] : ["masters"];
  return counts
    .filter((name) => empty.includes(`cluster.${name}`))
    .map((name) => ({
      key: `cluster.${name}`,
      message: `is empty, which would mean ${name === "masters" ? "one master" : "no workers"}`,
      remedy: "Give it its value, or take the line out if that is what you want.",
    }));
}

/** Whether a key is one of the node's own, or one that it inherits. */
function bearsOn(key: string, { name, role, group }: NodeRecord): boolean {
  const [, layer, owner] =
    /^(?:cluster|env\.node)\.(master|worker|groups|overrides)(?:\.([^.]+))?/.exec(key) ?? [];
  if (layer === "groups") return owner === group;
  if (layer === "overrides") return owner === undefined || owner === name;
  return layer === undefined || layer === role;
}

/** The settings that an empty key may have changed. One that holds node keys stands for all of them. */
function covers(key: string, setting: string): boolean {
  const holdsNodeKeys = /^(cluster\.(master|worker|overrides(\.[^.]+)?)|env\.node(\.\w+)?)$/.test(key);
  if (holdsNodeKeys) return DISTURBING.includes(setting);
  return !HARMLESS.includes(setting) && key.split(".").slice(1).includes(setting);
}

function harmOf(
  key: string,
  spec: Spec,
  previous: Roster,
  { changes, edits, roster }: Plan,
): string | undefined {
  const last = key.split(".").at(-1) ?? "";
  const nodes = new Map(previous.nodes.map((node) => [node.name, node]));
  for (const { node, action, values = {}, reason } of changes) {
    const record = nodes.get(node);
    if (!record || !bearsOn(key, record)) continue;
    const settings = Object.keys(values).map((setting) => setting.split(".")[0] ?? "");
    const wasScaled = previous.cluster.scaling?.[record.group] && !roster.cluster.scaling?.[record.group];
    const isHarmed =
      action === "delete"
        ? wasScaled && covers(key, "autoscale")
        : settings.some((setting) => covers(key, setting));
    if (isHarmed) return `${action} ${node} (${reason})`;
  }
  const setting = key
    .replace(/^cluster\./, "")
    .replace(/^addons\.(\d+)\..*/, (_, place) => `addons.${spec.addons[place]?.name}`);
  const edit = edits.find((each) => each.key === setting || each.key.startsWith(`${setting}.`));
  return edit && RELIED_ON.includes(last) ? `change the cluster (${edit.reason})` : undefined;
}

/** Throws if the plan disturbs a living cluster over a key that the spec's files leave empty. */
export function refuseEmptyKeys(spec: Spec, previous: Roster | undefined, plan: Plan): void {
  const problems = (originOf(spec)?.empty ?? []).flatMap((key) => {
    const harm = previous && harmOf(key, spec, previous, plan);
    const remedy = "Give it its value back, or take the line out if that is what you want.";
    return harm ? [{ key, message: `is empty, and this run would ${harm}`, remedy }] : [];
  });
  if (problems.length > 0) throw new InputError(problems);
}
