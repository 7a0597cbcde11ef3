import * as pulumi from "@pulumi/pulumi";
import { identityOf, type KubeObject, onRemovalOf } from "../model/objects.js";
import { inUse } from "../plan/fingerprint.js";
import { asStored, isWorkload, judgedIn, tiersOf } from "../render/objects.js";
import type { Context } from "./context.js";
import type { Wait } from "./order.js";
import { untraced } from "./untraced.js";

export interface ObjectsArgs {
  provider: pulumi.ProviderResource;
  dependsOn: pulumi.Input<pulumi.Resource[]>;
  /** How long to wait for each workload. Left out, nothing is waited for. */
  waitSeconds?: number;
  /** Put before each resource's name. */
  prefix: string;
  /** An edited DaemonSet is not waited for. */
  passesDeadNodes?: boolean;
  /** Gives the `dependsOn` of an object that a webhook among the objects judges. `guards` are the resources of that webhook. */
  beforeJudged?: (object: KubeObject, guards: pulumi.CustomResource[]) => Wait;
}

const SKIP_AWAIT = "pulumi.com/skipAwait";
const TIMEOUT = "pulumi.com/timeoutSeconds";
export const FORCE = "pulumi.com/patchForce";

/** Restored objects' fields belong to the lost stack's field managers, with which an apply would conflict. */
export function forcedIfInherited({ plan }: Context): Record<string, string> {
  return plan.roster.cluster.isInherited ? { [FORCE]: "true" } : {};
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
  context: Context,
  objects: KubeObject[],
  { provider, dependsOn, waitSeconds, prefix, passesDeadNodes = false, beforeJudged }: ObjectsArgs,
): pulumi.CustomResource[] {
  const { parent, lifetime, nameOf, previous } = context;
  const created = new Map<KubeObject, pulumi.CustomResource>();
  const create = (object: KubeObject, before: ObjectsArgs["dependsOn"]): pulumi.CustomResource => {
    const name = nameOf(`${prefix}${identityOf(object)}`);
    const type = previous.children.get(name);
    const aliases = type ? [{ type }] : [];
    const retainOnDelete = onRemovalOf(object) === "keep" || undefined;
    const opts = { parent, provider, dependsOn: before, deletedWith: lifetime, aliases, retainOnDelete };
    const edited = asEdited(context, awaited(object, waitSeconds), passesDeadNodes);
    const annotated = withAnnotations(edited, forcedIfInherited(context));
    const resource = untraced(() => new KubernetesObject(name, annotated, opts));
    created.set(object, resource);
    return resource;
  };
  const judged = beforeJudged ? judgedIn(objects) : new Map<KubeObject, KubeObject[]>();
  let before = dependsOn;
  for (const tier of tiersOf(objects.filter((object) => !judged.has(object))))
    before = tier.map((object) => create(object, before));
  for (const [object, guards] of judged)
    create(
      object,
      beforeJudged?.(
        object,
        guards.flatMap((guard) => created.get(guard) ?? []),
      ) ?? before,
    );
  return [...created.values()];
}

/** Only workloads are awaited. The provider would also wait for a Service's pods, which come after it. */
function awaited(object: KubeObject, seconds: number | undefined): KubeObject {
  const ours: Record<string, string> =
    seconds && isWorkload(object) ? { [TIMEOUT]: String(seconds) } : { [SKIP_AWAIT]: "true" };
  const { annotations } = object.metadata;
  const hasOwn = Object.keys(annotations ?? {}).some((key) => /^pulumi\.com\/(waitFor|skipAwait)$/.test(key));
  return hasOwn ? object : withAnnotations(object, ours);
}

/** The manifest's own annotations win. */
export function withAnnotations(
  object: KubeObject,
  ours: Record<string, string | false | undefined>,
): KubeObject {
  const annotations = { ...inUse(ours), ...object.metadata.annotations };
  return { ...object, metadata: { ...object.metadata, annotations } };
}

/**
 * An edited manifest is applied over what was changed by hand, on which a preview would otherwise fail. Until its next edit
 * the object keeps the annotations that it got, so that they cause no update of their own.
 */
function asEdited({ previous, sources }: Context, object: KubeObject, passesDeadNodes: boolean): KubeObject {
  const identity = identityOf(object);
  if (!sources[identity]?.wasEdited) return object;
  const former = previous.addons.objects.get(identity)?.written.metadata.annotations ?? {};
  const isDue = !previous.finished || sources[identity].digest !== previous.addons.sources[identity]?.digest;
  const skipsWait = isDue
    ? passesDeadNodes && object.kind === "DaemonSet"
    : former[TIMEOUT] && former[SKIP_AWAIT];
  return withAnnotations(object, { [FORCE]: "true", [SKIP_AWAIT]: Boolean(skipsWait) && "true" });
}
