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

/** The objects in the order in which to apply them: what holds others, what pods need, then the rest. */
export function tiersOf(objects: KubeObject[]): KubeObject[][] {
  const tierOf = ({ kind }: KubeObject): number =>
    FOUNDATIONS.includes(kind) ? 0 : SUPPORTS.includes(kind) ? 1 : 2;
  return [0, 1, 2]
    .map((tier) => objects.filter((object) => tierOf(object) === tier))
    .filter((tier) => tier.length > 0);
}

interface Webhook {
  rules?: { apiGroups?: string[] }[];
  clientConfig?: { service?: { name: string; namespace: string } };
}

/** The workloads whose pods a Service leads to. */
function behind(
  service: { name: string; namespace: string } | undefined,
  objects: KubeObject[],
): KubeObject[] {
  const near = objects.filter(({ metadata }) => (metadata.namespace ?? "default") === service?.namespace);
  const found = near.find(({ kind, metadata }) => kind === "Service" && metadata.name === service?.name);
  const selector = Object.entries((found?.spec as { selector?: object } | undefined)?.selector ?? {});
  return near.filter(isWorkload).filter((workload) => {
    const pod = (workload.spec as { template?: Partial<KubeObject> } | undefined)?.template ?? workload;
    return selector.length > 0 && selector.every(([key, value]) => pod.metadata?.labels?.[key] === value);
  });
}

/**
 * Each custom object that a webhook among the objects judges, with that webhook's configuration and workloads. It can't wait
 * for other workloads too, as they may need it: a Deployment may mount the Secret of a Certificate.
 */
export function judgedIn(objects: KubeObject[]): Map<KubeObject, KubeObject[]> {
  const webhooks = objects
    .filter(({ kind }) => kind.endsWith("WebhookConfiguration"))
    .flatMap((owner) => ((owner.webhooks ?? []) as Webhook[]).map((webhook) => ({ owner, ...webhook })));
  const entries = objects.flatMap((object): [KubeObject, KubeObject[]][] => {
    const group = object.apiVersion.split("/")[0] ?? "";
    const isCustom = group.includes(".") && !/^[^.]+\.k8s\.io$|^rbac\./.test(group);
    const judges = webhooks.filter(
      ({ rules }) => isCustom && rules?.some(({ apiGroups }) => apiGroups?.includes(group)),
    );
    const guards = judges.flatMap(({ owner, clientConfig }) => [
      owner,
      ...behind(clientConfig?.service, objects),
    ]);
    return guards.length > 0 ? [[object, [...new Set(guards)]]] : [];
  });
  return new Map(entries);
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
