/** Any Kubernetes object. */
export interface KubeObject {
  apiVersion: string;
  kind: string;
  metadata: {
    name: string;
    namespace?: string;
    labels?: Record<string, string>;
    annotations?: Record<string, string>;
  };
  [field: string]: unknown;
}

/** An object as the API returns it. */
export interface LiveObject extends KubeObject {
  metadata: KubeObject["metadata"] & {
    uid: string;
    creationTimestamp?: string;
    deletionTimestamp?: string;
    ownerReferences?: { apiVersion: string; kind: string; name: string; uid: string }[];
    managedFields?: { manager: string; time?: string; subresource?: string }[];
  };
}

/** What makes two objects the same one. The API's version is no part of it. */
export function identityOf(object: KubeObject): string {
  const { name, namespace = "default" } = object.metadata;
  return `${groupKindOf(object)}/${namespace === "default" ? "" : `${namespace}/`}${name}`;
}

/** The annotation that says what becomes of an add-on's object when an edit would delete it. */
export const ON_REMOVAL = "drover/on-removal";

/** The annotation on the objects of drover's own policy controller, MetalLB and metrics-server. */
export const OWN_SERVICE = "drover/service";

export function onRemovalOf({ metadata }: KubeObject): string | undefined {
  return metadata.annotations?.[ON_REMOVAL];
}

/** Such as `Secret` or `StatefulSet.apps`. A custom resource may bear the name of a built-in kind. */
export function groupKindOf({ apiVersion, kind }: Pick<KubeObject, "apiVersion" | "kind">): string {
  return apiVersion.includes("/") ? `${kind}.${apiVersion.split("/")[0]}` : kind;
}
