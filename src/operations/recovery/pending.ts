import { NODE_TYPE } from "../../state/names.js";
import type { Attempt } from "../../state/outputs.js";
import { isMachine, isRule } from "../review/steps.js";
import type { ExportedResource, StackExport } from "../state.js";

/**
 * Turns the pending operations of a killed run into a state that can be worked on. A VM that was cloned
 * (`found`: ids by URN) is taken in. Every other step is dropped, as it can be run again. `doubtful`
 * lists the VMs and rules that only a refresh can tell the truth about.
 */
export function settlePending(
  stack: StackExport,
  found: ReadonlyMap<string, string>,
): { exported: StackExport; doubtful: string[] } {
  const { pending_operations: pending = [], resources = [], ...rest } = stack.deployment;
  const adopted = pending.flatMap(({ type, resource }): ExportedResource[] => {
    const id = type === "creating" ? found.get(resource.urn) : undefined;
    return id ? [{ ...resource, id, outputs: { ...resource.inputs, id, uuid: id } }] : [];
  });
  // An interrupted replacement has left the deleted VM's entry, which gives way to the new one.
  const byUrn = new Map(adopted.map((resource) => [resource.urn, resource]));
  const settled = inDependencyOrder([
    ...resources.filter(({ urn }) => !byUrn.has(urn)).map(asKilled),
    ...adopted,
  ]);
  const known = new Set(settled.map(({ urn }) => urn));
  const doubtful = pending
    .filter(
      ({ type, resource }) =>
        (isMachine(resource) || isRule(resource)) &&
        known.has(resource.urn) &&
        (type !== "creating" || byUrn.has(resource.urn)),
    )
    .map(({ resource }) => resource.urn);
  return { exported: { ...stack, deployment: { ...rest, resources: settled } }, doubtful };
}

/** A VM that was never trusted is made again, unless it is known that its run was killed. */
function asKilled(resource: ExportedResource): ExportedResource {
  const attempt = resource.type === NODE_TYPE && (resource.outputs?.attempt as Attempt | undefined);
  return attempt
    ? { ...resource, outputs: { ...resource.outputs, attempt: { ...attempt, killed: true } } }
    : resource;
}

/** Pulumi takes a state only if each resource comes after all that it refers to. */
export function inDependencyOrder(resources: ExportedResource[]): ExportedResource[] {
  const byUrn = new Map(resources.toReversed().map((resource) => [resource.urn, resource]));
  const seen = new Set<ExportedResource>();
  const ordered: ExportedResource[] = [];
  const visit = (resource: ExportedResource | undefined): void => {
    if (!resource || seen.has(resource)) return;
    seen.add(resource);
    const {
      parent,
      provider,
      dependencies = [],
      deletedWith,
      replaceWith = [],
      propertyDependencies = {},
    } = resource;
    const providerUrn = provider?.slice(0, provider.lastIndexOf("::"));
    const needed = [
      parent,
      providerUrn,
      deletedWith,
      ...dependencies,
      ...replaceWith,
      ...Object.values(propertyDependencies).flat(),
    ];
    for (const urn of needed) visit(byUrn.get(urn ?? ""));
    ordered.push(resource);
  };
  for (const resource of resources) visit(resource);
  return ordered;
}
