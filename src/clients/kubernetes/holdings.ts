import { groupKindOf, type KubeObject, type LiveObject, onRemovalOf } from "../../model/objects.js";
import { type ObjectApi, UnreadableError } from "./object-api.js";

/** An object that a run is about to delete. */
export interface Deletion {
  object: KubeObject;
  /** What deletes it, as words that follow the object's name. */
  cause: string;
  /** It was there before the add-on that applied it. */
  takenOver?: boolean;
  /** What takes its place, if it is deleted to be made anew. */
  successor?: KubeObject;
}

interface Living extends Deletion {
  object: LiveObject;
}

export interface Loss extends Living {
  /** What would be lost, as a clause such as "it holds ConfigMap a". */
  reason: string;
  /** The API has the object but can't list what it holds, so it is taken to hold data. */
  unread?: boolean;
}

const CLAIM = { apiVersion: "v1", kind: "PersistentVolumeClaim" };
/** Kinds that are no loss, because Kubernetes makes these objects itself and would make them again. */
const NOTES = ["Event", "Event.events.k8s.io", "Endpoints", "Lease.coordination.k8s.io"];
const IN_EVERY_NAMESPACE = ["ServiceAccount default", "ConfigMap kube-root-ca.crt"];
const MAX_NAMED = 3;

export function titleOf({ kind, metadata: { name, namespace } }: KubeObject): string {
  return `${kind} ${namespace ? `${namespace}/` : ""}${name}`;
}

/** The deletions that would take data which no add-on made, and whose loss nobody has asked for. */
export async function lossesOf(api: ObjectApi, deletions: Deletion[]): Promise<Loss[]> {
  const living: Living[] = [];
  for (const each of deletions) {
    const object = await api.get(each.object);
    if (object) living.push({ ...each, object });
  }
  const asked = living.filter(
    ({ object, successor }) => isGivenUp(object) || (successor && isGivenUp(successor)),
  );
  const askedNamespaces = asked.flatMap(({ object }) =>
    groupKindOf(object) === "Namespace" ? object.metadata.name : [],
  );
  const holdings = new Holdings(api, new Set(living.map(({ object }) => object.metadata.uid)));
  const losses: Loss[] = [];
  for (const each of living) {
    if (asked.includes(each) || askedNamespaces.includes(each.object.metadata.namespace ?? "")) continue;
    try {
      const reason = reasonOfItsOwn(each) ?? (await holdings.reasonOf(each.object));
      if (reason) losses.push({ ...each, reason });
    } catch (error) {
      if (!(error instanceof UnreadableError)) throw error;
      losses.push({ ...each, reason: `the API can't say what it holds (${error.message})`, unread: true });
    }
  }
  return losses;
}

function isGivenUp(object: KubeObject): boolean {
  return onRemovalOf(object) === "delete" || Boolean((object as LiveObject).metadata.deletionTimestamp);
}

function reasonOfItsOwn({ object, takenOver, successor }: Living): string | undefined {
  if (onRemovalOf(object) === "keep") return "it is marked to be kept";
  const spec = (object.spec ?? {}) as Record<string, unknown>;
  const kind = groupKindOf(object);
  if (kind === CLAIM.kind && spec.volumeName) return `it is bound to the volume ${spec.volumeName}`;
  if (kind === "PersistentVolume" && spec.claimRef) return "a claim has been bound to it";
  if (kind === "PersistentVolume" && spec.persistentVolumeReclaimPolicy !== "Retain")
    return "its storage is deleted with it";
  if (!takenOver) return undefined;
  if (!successor || (kind !== "ConfigMap" && kind !== "Secret")) return "it was there before the add-on";
  const dropped = keysOf(object).filter((key) => !keysOf(successor).includes(key));
  return dropped.length > 0 ? `it was there before the add-on, and has the keys ${some(dropped)}` : undefined;
}

function keysOf({ data, binaryData, stringData }: KubeObject): string[] {
  return [data, binaryData, stringData].flatMap((values) => Object.keys(values ?? {}));
}

function some(names: string[]): string {
  const more = names.length > MAX_NAMED ? ` and ${names.length - MAX_NAMED} more` : "";
  return `${names.slice(0, MAX_NAMED).join(", ")}${more}`;
}

/** What Kubernetes deletes along with an object. */
class Holdings {
  private readonly ownersByUid = new Map<string, LiveObject | undefined>();
  private claims?: LiveObject[];

  /**
   * `deletedUids` are the objects that the run deletes. Each is judged on its own, and does not count against what
   * holds it.
   */
  constructor(
    private readonly api: ObjectApi,
    private readonly deletedUids: Set<string>,
  ) {}

  async reasonOf(object: LiveObject): Promise<string | undefined> {
    const held: LiveObject[] = [];
    for (const each of await this.contentsOf(object)) {
      if (!(await this.lineOf(each)).some((uid) => this.deletedUids.has(uid))) held.push(each);
    }
    // Objects with no owner are named first, because they tell the user best whose data this is.
    const rank = ({ metadata }: LiveObject): number => (metadata.ownerReferences ? 1 : 0);
    if (held.length > 0) return `it holds ${some(held.sort((a, b) => rank(a) - rank(b)).map(titleOf))}`;
    const owned = await this.claimsOwnedBy(object);
    return owned.length > 0 ? `it owns ${some(owned.map(titleOf))}` : undefined;
  }

  private async contentsOf(object: LiveObject): Promise<LiveObject[]> {
    const kind = groupKindOf(object);
    if (kind === "CustomResourceDefinition.apiextensions.k8s.io") return this.instancesOf(object);
    if (kind !== "Namespace") return [];
    const kinds = (await this.api.namespacedKinds()).filter((each) => !NOTES.includes(groupKindOf(each)));
    const contents: LiveObject[] = [];
    for (const each of kinds)
      contents.push(...(await this.api.list(each, { namespace: object.metadata.name })));
    return contents.filter(
      (each) =>
        !isGivenUp(each) && !IN_EVERY_NAMESPACE.includes(`${groupKindOf(each)} ${each.metadata.name}`),
    );
  }

  private instancesOf(definition: LiveObject): Promise<LiveObject[]> {
    const { group, names, versions } = definition.spec as {
      group: string;
      names: { kind: string };
      versions: { name: string; served: boolean }[];
    };
    const version = versions.find(({ served }) => served);
    if (!version) throw new UnreadableError(`it serves no version of ${definition.metadata.name}`);
    return this.api.list({ apiVersion: `${group}/${version.name}`, kind: names.kind });
  }

  /** The volume claims that an object owns. A pod's own claims are left out, as they are only its scratch space. */
  private async claimsOwnedBy({ metadata: { uid } }: LiveObject): Promise<LiveObject[]> {
    this.claims ??= (await this.api.list(CLAIM, { whole: true })).filter(
      (claim) =>
        (claim.spec as { volumeName?: string }).volumeName &&
        claim.metadata.ownerReferences?.some(({ kind }) => kind !== "Pod") &&
        !isGivenUp(claim),
    );
    const owned: LiveObject[] = [];
    for (const claim of this.claims) if ((await this.lineOf(claim)).includes(uid)) owned.push(claim);
    return owned;
  }

  /** The UIDs of an object, its owners, their owners, and so on. */
  private async lineOf(object: LiveObject, line: string[] = []): Promise<string[]> {
    const { uid, namespace, ownerReferences = [] } = object.metadata;
    line.push(uid);
    for (const { name, uid: ownerUid, ...kind } of ownerReferences) {
      if (!this.ownersByUid.has(ownerUid))
        this.ownersByUid.set(ownerUid, await this.api.get({ ...kind, metadata: { name, namespace } }));
      const owner = this.ownersByUid.get(ownerUid);
      if (owner && !line.includes(owner.metadata.uid)) await this.lineOf(owner, line);
    }
    return line;
  }
}
