/** Reads from an object's `managedFields` what others than kubeadm have set in it. */
import type { Json, JsonObject } from "../model/spec.js";

/** Kubernetes' FieldsV1. A key is `f:` and a field, `k:` and a list item's keys, `v:` and a value, or `.` for the parent itself. */
type Fields = { [key: string]: Fields };

export interface ManagedObject {
  apiVersion: string;
  kind: string;
  metadata: {
    name: string;
    namespace?: string;
    managedFields?: { manager: string; operation: string; subresource?: string; fieldsV1: Fields }[];
  };
}

export interface OwnedPart {
  manager: string;
  operation: string;
  /** Ready for a server-side apply. */
  object: JsonObject;
  /** It had also set the image of one of kubeadm's containers. That is left out: it must follow the version. */
  setsImage: boolean;
}

const KUBERNETES_OWN = ["kubeadm", "kube-controller-manager"];

/** kube-proxy's settings are one text, and are merged before kubeadm writes them. */
const PROXY_SETTINGS = "f:config.conf";

export function othersFields(live: ManagedObject): OwnedPart[] {
  const { apiVersion, kind, metadata } = live;
  const { name, namespace, managedFields = [] } = metadata;
  return managedFields
    .filter(({ manager, subresource }) => !subresource && !KUBERNETES_OWN.includes(manager))
    .map(({ manager, operation, fieldsV1 }) => {
      const left = new Set<string>();
      const part = pick(live as unknown as Json, fieldsV1, left) as JsonObject;
      const identity = { ...(part.metadata as JsonObject), name, ...(namespace && { namespace }) };
      const object = { ...part, apiVersion, kind, metadata: identity };
      return { manager, operation, object, setsImage: left.has("f:image") };
    });
}

/** The part of `value` that `fields` names. The keys that it leaves out are added to `left`. */
function pick(value: Json, fields: Fields, left: Set<string>): Json {
  const entries = Object.entries(fields);
  if (entries.length === 0) return value;
  const children = entries.filter(([key]) => key !== ".");
  if (Array.isArray(value)) {
    return value.flatMap((item) => {
      const [key, inner] = children.find(([each]) => names(each, item)) ?? [];
      if (!key || !inner) return [];
      if (key.startsWith("v:")) return [item];
      return [{ ...JSON.parse(key.slice(2)), ...(pick(item, inner, left) as JsonObject) }];
    });
  }
  const isAdded = "." in fields;
  const picked = children.flatMap(([key, inner]) => {
    const child = (value as JsonObject)[key.slice(2)];
    const isLeft = key === PROXY_SETTINGS || (key === "f:image" && !isAdded);
    if (isLeft) left.add(key);
    return isLeft || child === undefined ? [] : [[key.slice(2), pick(child, inner, left)]];
  });
  return Object.fromEntries(picked);
}

function names(key: string, item: Json): boolean {
  const wanted: Json = JSON.parse(key.slice(2));
  if (key.startsWith("v:")) return wanted === item;
  return Object.entries(wanted as JsonObject).every(([field, each]) => (item as JsonObject)[field] === each);
}
