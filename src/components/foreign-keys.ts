import type { ObjectApi } from "../clients/kubernetes/object-api.js";
import { digestOf } from "../model/digest.js";
import { groupKindOf, identityOf, type KubeObject } from "../model/objects.js";
import type { AppliedAddons } from "../state/addons.js";

/** The taken-over ConfigMaps and Secrets, as last applied, that `objects` would have updated in place. */
export function sharedAndEdited({ objects: applied }: AppliedAddons, objects: KubeObject[]): KubeObject[] {
  return objects.flatMap((object) => {
    const { written, takenOver } = applied.get(identityOf(object)) ?? {};
    const hasKeys = ["ConfigMap", "Secret"].includes(groupKindOf(object));
    return written && takenOver && hasKeys && editableOf(written) !== editableOf(object) ? [written] : [];
  });
}

/** A digest of what can change without a new object, less the annotations that drover adds for the provider. */
function editableOf({ metadata, immutable }: KubeObject): string {
  const { labels, annotations, finalizers, ownerReferences } = metadata as Record<string, unknown>;
  const own = Object.entries(annotations ?? {}).filter(([key]) => !key.startsWith("pulumi.com/"));
  return digestOf([
    labels ?? {},
    Object.fromEntries(own),
    finalizers ?? [],
    ownerReferences ?? [],
    immutable,
  ]);
}

/**
 * The provider's update takes over every field that kubectl wrote, and then drops those that the manifest lacks.
 * So the keys that others put there get a second owner, which the provider leaves alone.
 */
export async function spareForeignKeys(api: ObjectApi, written: KubeObject): Promise<void> {
  const live = await api.get(written);
  if (!live) return;
  const foreign = (field: string): object =>
    Object.fromEntries(
      Object.entries(live[field] ?? {}).filter(([key]) => !Object.hasOwn(written[field] ?? {}, key)),
    );
  const { name, namespace } = live.metadata;
  await api.apply({
    apiVersion: live.apiVersion,
    kind: live.kind,
    metadata: { name, namespace },
    data: foreign("data"),
    ...(live.binaryData !== undefined && { binaryData: foreign("binaryData") }),
  });
}
