import { writeFileSync } from "node:fs";
import { join } from "node:path";
import type { HeldResource } from "../components/held-addons.js";
import { ADDON_PREFIX, CLUSTER_TYPE, COMMAND_TYPE, HELD_ADDONS, NETWORK_READY } from "../state/names.js";
import { nameOf } from "./review/steps.js";
import type { Session } from "./session.js";
import type { StackState } from "./state.js";

/** URN patterns for the add-ons' resources. In Pulumi's patterns, only a double star matches across a colon. */
const EXCLUDED = [
  `**${CLUSTER_TYPE}$kubernetes:**::${ADDON_PREFIX}**`,
  `**${CLUSTER_TYPE}$${COMMAND_TYPE}::${NETWORK_READY}`,
];

/** Whether it is an add-on's object or release. */
function isAddon({ urn, type }: { urn: string; type: string }): boolean {
  return type.startsWith("kubernetes:") && urn.includes(`${CLUSTER_TYPE}$${type}::${ADDON_PREFIX}`);
}

/**
 * The environment of a run whose review does not cover the add-ons. The engine leaves them exactly as the state
 * has them, whatever their files say, and does not try a failed one again.
 */
export function holdingAddons(
  { scratch, engine }: Session,
  state: StackState | undefined,
): Record<string, string> {
  const held = (state?.resources ?? [])
    .filter((each) => isAddon(each) || each.urn.endsWith(`${CLUSTER_TYPE}$${COMMAND_TYPE}::${NETWORK_READY}`))
    .map(({ urn, type }): [string, HeldResource] => [urn, { type, name: nameOf(urn) }]);
  const file = join(scratch, "held-addons.json");
  // The list is made unique by URN, because a replacement that failed leaves two resources with one URN.
  writeFileSync(file, JSON.stringify([...new Map(held).values()]));
  const own = engine.setup.env.PULUMI_OPTION_EXCLUDE ?? process.env.PULUMI_OPTION_EXCLUDE;
  return { [HELD_ADDONS]: file, PULUMI_OPTION_EXCLUDE: [...EXCLUDED, ...(own ? [own] : [])].join(",") };
}
