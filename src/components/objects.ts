import * as pulumi from "@pulumi/pulumi";
import { identityOf, type KubeObject, onRemovalOf } from "../model/objects.js";
import { asStored, isWorkload, tiersOf } from "../render/objects.js";
import type { Context } from "./context.js";

export interface ObjectsArgs {
  provider: pulumi.ProviderResource;
  dependsOn: pulumi.Input<pulumi.Resource[]>;
  /** How long to wait for each workload. Left out, nothing is waited for. */
  waitSeconds?: number;
  /** Put before each resource's name. */
  prefix: string;
}

function sealed(secret: KubeObject): pulumi.Inputs {
  const { data, ...rest } = asStored(secret);
  return data ? { ...rest, data: pulumi.secret(data) } : rest;
}

/** The provider's own `ConfigGroup` asks the API what it holds, so it fails a preview during an outage. */
class KubernetesObject extends pulumi.CustomResource {
  constructor(name: string, object: KubeObject, opts: pulumi.CustomResourceOptions) {
    const { apiVersion, kind } = object;
    const type = `kubernetes:${apiVersion.includes("/") ? apiVersion : `core/${apiVersion}`}:${kind}`;
    const isSecret = type === "kubernetes:core/v1:Secret";
    super(type, name, isSecret ? sealed(object) : object, {
      ...opts,
      additionalSecretOutputs: isSecret ? ["data"] : [],
    });
  }
}

/**
 * One resource for each object, named after the object alone. Under a new name or type the engine would
 * apply it, and then delete it as the old one: so it keeps both when it moves to another file or API version.
 */
export function createObjects(
  { parent, lifetime, nameOf, previous }: Context,
  objects: KubeObject[],
  { provider, dependsOn, waitSeconds, prefix }: ObjectsArgs,
): pulumi.CustomResource[] {
  const created: pulumi.CustomResource[] = [];
  let before = dependsOn;
  for (const tier of tiersOf(objects)) {
    const resources = tier.map((object) => {
      const name = nameOf(`${prefix}${identityOf(object)}`);
      const type = previous.children.get(name);
      const aliases = type ? [{ type }] : [];
      const retainOnDelete = onRemovalOf(object) === "keep" || undefined;
      const opts = { parent, provider, dependsOn: before, deletedWith: lifetime, aliases, retainOnDelete };
      return new KubernetesObject(name, awaited(object, waitSeconds), opts);
    });
    created.push(...resources);
    before = resources;
  }
  return created;
}

/** Only workloads are awaited. The provider would also wait for a Service's pods, which come after it. */
function awaited(object: KubeObject, seconds: number | undefined): KubeObject {
  const ours: Record<string, string> =
    seconds && isWorkload(object)
      ? { "pulumi.com/timeoutSeconds": String(seconds) }
      : { "pulumi.com/skipAwait": "true" };
  const { annotations } = object.metadata;
  const hasOwn = Object.keys(annotations ?? {}).some((key) => /^pulumi\.com\/(waitFor|skipAwait)$/.test(key));
  return hasOwn
    ? object
    : { ...object, metadata: { ...object.metadata, annotations: { ...ours, ...annotations } } };
}
