import { writeFileSync } from "node:fs";
import { join } from "node:path";
import type { HeldResource } from "../components/held-addons.js";
import { ADDON_PREFIX, CLUSTER_TYPE, COMMAND_TYPE, HELD_ADDONS, NETWORK_READY } from "../state/names.js";
import { nameOf } from "./review/steps.js";
import type { Session } from "./session.js";
import type { StackState } from "./state.js";

/** URN patterns for the add-ons' resources. In Pulumi's patterns, only a double star matches across a colon. */
function patternsFor(prefix: string): string[] {
  return [
    `**${CLUSTER_TYPE}$kubernetes:**::${prefix}${ADDON_PREFIX}**`,
    `**${CLUSTER_TYPE}$${COMMAND_TYPE}::${prefix}${NETWORK_READY}`,
  ];
}

/** Whether it is an add-on's object or release, or the command that awaits their pod network. */
function isOfAddons({ urn, type }: { urn: string; type: string }, prefix: string): boolean {
  const own = `${CLUSTER_TYPE}$${type}::${prefix}`;
  return type === COMMAND_TYPE
    ? urn.endsWith(`${own}${NETWORK_READY}`)
    : type.startsWith("kubernetes:") && urn.includes(`${own}${ADDON_PREFIX}`);
}

/**
 * The environment of a run whose review does not cover the add-ons. The engine leaves them exactly as the state
 * has them, whatever their files say, and does not try a failed one again.
 */
export function holdingAddons(
  { scratch, engine }: Session,
  state: StackState | undefined,
): Record<string, string> {
  const prefix = state?.chosen?.prefix ?? "";
  const held = (state?.resources ?? [])
    .filter((each) => isOfAddons(each, prefix))
    .map(({ urn, type }): [string, HeldResource] => [urn, { type, name: nameOf(urn) }]);
  const file = join(scratch, "held-addons.json");
  // The list is made unique by URN, because a replacement that failed leaves two resources with one URN.
  writeFileSync(file, JSON.stringify([...new Map(held).values()]));
  const own = engine.setup.env.PULUMI_OPTION_EXCLUDE ?? process.env.PULUMI_OPTION_EXCLUDE;
  return {
    [HELD_ADDONS]: file,
    PULUMI_OPTION_EXCLUDE: [...patternsFor(prefix), ...(own ? [own] : [])].join(","),
  };
}
