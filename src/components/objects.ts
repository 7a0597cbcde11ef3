import * as pulumi from "@pulumi/pulumi";
import { digestOf } from "../model/digest.js";
import { identityOf, type KubeObject, onRemovalOf } from "../model/objects.js";
import { inUse } from "../plan/fingerprint.js";
import { asStored, isWorkload, operandsIn, tiersOf } from "../render/objects.js";
import type { AppliedAddons } from "../state/addons.js";
import { withoutNulls } from "./chart-checks.js";
import type { Context } from "./context.js";
import type { Wait } from "./order.js";

export interface ObjectsArgs {
  provider: pulumi.ProviderResource;
  dependsOn: pulumi.Input<pulumi.Resource[]>;
  /** How long to wait for each workload. Left out, nothing is waited for. */
  waitSeconds?: number;
  /** Put before each resource's name. */
  prefix: string;
  /** The objects as they were last applied, by identity. */
  applied?: AppliedAddons["objects"];
  /** An edited DaemonSet is not waited for. */
  passesDeadNodes?: boolean;
  /** Gives the `dependsOn` of the custom objects whose CRD is among the objects. */
  beforeOperands?: (operands: KubeObject[], edges: pulumi.CustomResource[]) => Wait;
}

const SKIP_AWAIT = "pulumi.com/skipAwait";
const TIMEOUT = "pulumi.com/timeoutSeconds";
const FORCE = "pulumi.com/patchForce";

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
  { provider, dependsOn, waitSeconds, prefix, applied, passesDeadNodes, beforeOperands }: ObjectsArgs,
): pulumi.CustomResource[] {
  const created: pulumi.CustomResource[] = [];
  let before = dependsOn;
  const [operand] = operandsIn(objects);
  for (const tier of tiersOf(objects)) {
    if (beforeOperands && tier[0] === operand)
      before = beforeOperands(tier, before as pulumi.CustomResource[]);
    const resources = tier.map((object) => {
      const name = nameOf(`${prefix}${identityOf(object)}`);
      const type = previous.children.get(name);
      const aliases = type ? [{ type }] : [];
      const retainOnDelete = onRemovalOf(object) === "keep" || undefined;
      const opts = { parent, provider, dependsOn: before, deletedWith: lifetime, aliases, retainOnDelete };
      const written = applied?.get(identityOf(object))?.written;
      const wanted = awaited(object, waitSeconds);
      return new KubernetesObject(name, written ? updated(wanted, written, passesDeadNodes) : wanted, opts);
    });
    created.push(...resources);
    before = resources;
  }
  return created;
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
function withAnnotations(object: KubeObject, ours: Record<string, string | false | undefined>): KubeObject {
  const annotations = { ...inUse(ours), ...object.metadata.annotations };
  return { ...object, metadata: { ...object.metadata, annotations } };
}

/**
 * An edit is applied over what was changed by hand, on which a preview would otherwise fail. An object that is not
 * edited keeps the annotations that it was applied with, so that they cause no update of their own.
 */
function updated(wanted: KubeObject, written: KubeObject, passesDeadNodes = false): KubeObject {
  const former = written.metadata.annotations ?? {};
  const kept = withAnnotations(wanted, {
    [FORCE]: former[FORCE],
    [SKIP_AWAIT]: former[TIMEOUT] && former[SKIP_AWAIT],
  });
  // The provider fills the namespace in, and drops nulls.
  const digest = (object: KubeObject): string =>
    digestOf(withoutNulls({ ...asStored(object), metadata: { ...object.metadata, namespace: null } }));
  if (digest(kept) === digest(written)) return kept;
  return withAnnotations(wanted, {
    [FORCE]: "true",
    [SKIP_AWAIT]: passesDeadNodes && wanted.kind === "DaemonSet" && "true",
  });
}
