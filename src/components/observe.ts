/** The look-ups in vCenter that a plan rests on. */
import { templateOf } from "../model/lookup.js";
import type { Plan } from "../model/plan.js";
import type { Spec } from "../model/spec.js";
import type { Template } from "../state/machine.js";
import { SEEK_VANISHED } from "../state/names.js";
import type { Previous } from "../state/previous.js";
import type { Site } from "./vsphere/index.js";

/** Each template that a node of the plan has, by name. One that vCenter lacks is left out. */
export async function findTemplates(
  spec: Spec,
  { roster }: Plan,
  site: Site,
): Promise<Map<string, Template>> {
  const names = [...new Set(roster.nodes.map((node) => templateOf(spec, node)))];
  const found = await Promise.all(names.map(async (name) => [name, await site.template(name)] as const));
  return new Map(found.flatMap(([name, template]) => (template ? [[name, template]] : [])));
}

/**
 * The nodes whose VM is in the state and not in vCenter. Each costs a look-up, so only drover's own preview asks for all.
 * Any other run asks for those that it would delete, and those that a failed run may have deleted or left half made.
 */
export async function findGone({ work }: Plan, previous: Previous, site: Site): Promise<string[]> {
  const verdicts = work.map(async ({ node, vm, joins, begun }) => {
    const machine = previous.nodes.get(node)?.machine;
    const isSought = process.env[SEEK_VANISHED] || vm === "delete" || joins || begun?.leaving;
    return machine && isSought && !(await site.hasMachine(machine.state.id)) ? [node] : [];
  });
  return (await Promise.all(verdicts)).flat();
}

/** What `drover up` sees to by itself, and plain Pulumi does not. */
export function plainRunWarnings({ vanished = [] }: Plan, refreshing: boolean): string[] {
  if (process.env[SEEK_VANISHED] || refreshing) return [];
  return vanished.map(
    (name) => `The VM of ${name} is gone. If its delete fails for that, run again with --refresh.`,
  );
}
