import { groupKindOf, type KubeObject } from "../model/objects.js";

const RBAC = "rbac.authorization.k8s.io";
const WORKLOADS = ["Deployment", "StatefulSet", "DaemonSet", "Job", "Pod"];
const FOUNDATIONS = ["Namespace", "CustomResourceDefinition"];
const SUPPORTS = [
  ...["ServiceAccount", "Role", "RoleBinding", "ClusterRole", "ClusterRoleBinding"],
  ...[
    "Secret",
    "ConfigMap",
    "Service",
    "PriorityClass",
    "CSIDriver",
    "StorageClass",
    "PersistentVolumeClaim",
  ],
];

export function isWorkload({ kind }: KubeObject): boolean {
  return WORKLOADS.includes(kind);
}

/** Those whose CRD is among the objects. Its operator, and perhaps its webhook, are likely to be there too. */
export function operandsIn(objects: KubeObject[]): KubeObject[] {
  const defined = objects.flatMap(({ kind, spec }) => {
    const { group, names } = (spec ?? {}) as { group?: string; names?: { kind?: string } };
    return kind === "CustomResourceDefinition" ? [`${names?.kind}.${group}`] : [];
  });
  return objects.filter((object) => defined.includes(groupKindOf(object)));
}

/** The objects in the order in which to apply them: what holds others, what pods need, the rest, and last the operands. */
export function tiersOf(objects: KubeObject[]): KubeObject[][] {
  const operands = new Set(operandsIn(objects));
  const tierOf = (object: KubeObject): number => {
    if (operands.has(object)) return 3;
    return FOUNDATIONS.includes(object.kind) ? 0 : SUPPORTS.includes(object.kind) ? 1 : 2;
  };
  return [0, 1, 2, 3]
    .map((tier) => objects.filter((object) => tierOf(object) === tier))
    .filter((tier) => tier.length > 0);
}

/** The images of every container that the value describes, at any depth. */
export function imagesIn(value: unknown): string[] {
  if (typeof value !== "object" || value === null) return [];
  return Object.entries(value).flatMap(([key, item]) =>
    ["containers", "initContainers"].includes(key) && Array.isArray(item)
      ? item.flatMap((container) => (typeof container?.image === "string" ? [container.image] : []))
      : imagesIn(item),
  );
}

/** Verbs by resource, by API group. Both are lists of words. */
export type Rights = Record<string, Record<string, string>>;

/** A service account with these rights throughout the cluster. */
export function accountWith(metadata: { name: string; namespace: string }, rights: Rights): KubeObject[] {
  const { name } = metadata;
  return [
    { apiVersion: "v1", kind: "ServiceAccount", metadata },
    { apiVersion: `${RBAC}/v1`, kind: "ClusterRole", metadata: { name }, rules: rulesOf(rights) },
    binding(metadata, "ClusterRole", name),
  ];
}

/** A Role of the account's name and namespace, bound to it. */
export function roleWith(metadata: { name: string; namespace: string }, rights: Rights): KubeObject[] {
  return [
    { apiVersion: `${RBAC}/v1`, kind: "Role", metadata, rules: rulesOf(rights) },
    binding(metadata, "Role", metadata.name),
  ];
}

export function binding(
  account: { name: string; namespace: string },
  kind: "Role" | "ClusterRole",
  role: string,
): KubeObject {
  return {
    apiVersion: `${RBAC}/v1`,
    kind: `${kind}Binding`,
    metadata: kind === "Role" ? account : { name: account.name },
    roleRef: { apiGroup: RBAC, kind, name: role },
    subjects: [{ kind: "ServiceAccount", ...account }],
  };
}

function rulesOf(rights: Rights): object[] {
  return Object.entries(rights).flatMap(([group, verbsByResource]) =>
    Object.entries(verbsByResource).map(([resources, verbs]) => ({
      apiGroups: [group],
      resources: resources.split(" "),
      verbs: verbs.split(" "),
    })),
  );
}

/** The API reads a key with no value as empty text. */
export function encoded(values: Record<string, string | null>): Record<string, string> {
  return Object.fromEntries(
    Object.entries(values).map(([key, value]) => [key, Buffer.from(value ?? "").toString("base64")]),
  );
}

/** The object as the API stores it: a Secret has all its values in `data`. */
export function asStored(object: KubeObject): KubeObject {
  if (groupKindOf(object) !== "Secret") return object;
  const { stringData, data, ...rest } = object;
  const all = { ...(data as object), ...encoded((stringData ?? {}) as Record<string, string>) };
  return Object.keys(all).length > 0 ? { ...rest, data: all } : rest;
}

export function secret(metadata: KubeObject["metadata"], values: Record<string, string>): KubeObject {
  return { apiVersion: "v1", kind: "Secret", metadata, data: encoded(values) };
}
