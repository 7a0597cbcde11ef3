/** What Pulumi's resource options mean for a Cluster. */
import * as pulumi from "@pulumi/pulumi";
import { InputError } from "../model/errors.js";
import { splitUrn } from "../state/resources.js";

/** Parts of a resource that the SDK's types hide. It has no other way to tell what a parent hands down. */
interface Hidden {
  __protect?: boolean;
  __name?: string;
  __aliases?: pulumi.Input<string>[];
  __parentResource?: pulumi.Resource;
}

function hidden(resource: pulumi.Resource | undefined): Hidden {
  return (resource ?? {}) as Hidden;
}

export function isProtected({ protect, parent }: pulumi.ComponentResourceOptions): boolean {
  return protect ?? hidden(parent).__protect ?? false;
}

/**
 * Handed down, `protect` would stop every replacement of a node, and `retainOnDelete` would leave a replaced VM in its
 * successor's way. The Cluster gives both their meaning for the whole instead. It also depends on its arguments' sources.
 */
export function componentOptions(
  opts: pulumi.ComponentResourceOptions,
  args: object,
): pulumi.ComponentResourceOptions {
  const sources = pulumi.output(args).apply((): pulumi.Resource[] => []);
  return pulumi.mergeOptions(opts, { protect: false, retainOnDelete: false, dependsOn: sources });
}

/** The URNs under which the engine looks for a resource's past: by its own aliases, and by those of its parents. */
export async function formerUrns(resource: pulumi.Resource): Promise<string[]> {
  const { __aliases: aliases = [], __parentResource: parent } = hidden(resource);
  const settled = (urn: pulumi.Input<string>): Promise<string> =>
    new Promise((resolve) => pulumi.output(urn).apply(resolve));
  const own = await Promise.all([resource.urn, ...aliases].map(settled));
  const parentName = hidden(parent).__name ?? "";
  const inherited = (parent ? await formerUrns(parent) : []).flatMap((parentUrn) => {
    const former = splitUrn(parentUrn);
    return own.flatMap((urn) => {
      const { chain, name } = splitUrn(urn);
      const type = chain.split(/::|\$/).at(-1);
      // The engine takes a name that starts with its parent's to have been renamed along with that.
      const renamed = name.startsWith(parentName) ? former.name + name.slice(parentName.length) : name;
      return `${former.chain}$${type}::${renamed}`;
    });
  });
  return [...own, ...inherited];
}

/** Without an alias, the engine would take a Cluster that has moved for a new one, and delete the old. */
export async function refuseMove(cluster: pulumi.Resource, storedUrn: string | undefined): Promise<void> {
  if (!storedUrn || (await formerUrns(cluster)).includes(storedUrn)) return;
  throw new InputError([
    {
      message: `this cluster is in the stack under another name or parent, as ${splitUrn(storedUrn).name}`,
      remedy: `Give the Cluster the option aliases: [${JSON.stringify(storedUrn)}], or put its name and parent back.`,
    },
  ]);
}
