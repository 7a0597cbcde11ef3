import { gunzipSync } from "node:zlib";
import { isMap, isSeq, parseAllDocuments } from "yaml";
import { digestOf } from "../../model/digest.js";
import { identityOf, type KubeObject, type LiveObject } from "../../model/objects.js";
import type { ObjectApi } from "./object-api.js";

/** With the value `keep`, Helm does not delete the object. An uninstall heeds it only in the chart itself. */
export const HELM_POLICY = "helm.sh/resource-policy";

/** The name under which the provider's Helm writes objects. */
export const HELM_MANAGER = "pulumi-resource-kubernetes";

type Release = { name: string; namespace: string };

const SYSTEM = { apiVersion: "v1", kind: "Namespace", metadata: { name: "kube-system" } };

/**
 * The Secrets in which Helm keeps a release's revisions, and the names of the objects that it may delete: those
 * of the deployed revision and of any that failed since. `manifest` is the deployed one's.
 */
export async function readRelease(
  api: ObjectApi,
  { name, namespace }: Release,
): Promise<{ revisions: LiveObject[]; objects: KubeObject[]; manifest: string }> {
  const search = { namespace, labels: `owner=helm,name=${name}`, whole: true };
  const revisions = await api.list({ apiVersion: "v1", kind: "Secret" }, search);
  const numberOf = ({ metadata }: LiveObject): number => Number(metadata.labels?.version);
  revisions.sort((a, b) => numberOf(a) - numberOf(b));
  const deployed = revisions.findLastIndex(({ metadata }) => metadata.labels?.status === "deployed");
  const manifests = revisions.slice(Math.max(deployed, 0)).map(manifestOf);
  const objects = manifests
    .flatMap((manifest) => parseAllDocuments(manifest, { schema: "failsafe", uniqueKeys: false }))
    .flatMap(({ contents }) => deletableIn(contents, namespace));
  return {
    revisions,
    manifest: manifests[0] ?? "",
    objects: [...new Map(objects.map((object) => [identityOf(object), object])).values()],
  };
}

/** Helm zips a revision and encodes it in base64, and the Secret encodes that again. */
function manifestOf({ data }: LiveObject): string {
  const encoded = Buffer.from((data as { release: string }).release, "base64").toString();
  return JSON.parse(gunzipSync(Buffer.from(encoded, "base64")).toString()).manifest ?? "";
}

/** Only the names are read, since Helm takes some YAML in an object's body that this parser would not. */
function deletableIn(node: unknown, namespace: string): KubeObject[] {
  if (!isMap(node) || node.getIn(["metadata", "annotations", HELM_POLICY]) === "keep") return [];
  const items = node.get("items");
  if (isSeq(items)) return items.items.flatMap((item) => deletableIn(item, namespace));
  const text = (...path: string[]): string => String(node.getIn(path) ?? "");
  const metadata = { name: text("metadata", "name"), namespace: text("metadata", "namespace") || namespace };
  return metadata.name ? [{ apiVersion: text("apiVersion"), kind: text("kind"), metadata }] : [];
}

function markOf({ name, namespace }: Release): string {
  return `drover/installing-${digestOf([namespace, name])}`;
}

/** The mark tells a release whose install was killed from someone else's of the same name. Null takes it off. */
export function markInstall(api: ObjectApi, release: Release, value: string | null): Promise<void> {
  return api.annotate(SYSTEM, markOf(release), value);
}

/**
 * Deletes the revisions that a killed run has left, over which Helm would refuse every later one. Helm then adopts their
 * objects. `isRecorded` says that the state has the release.
 */
export async function freeRelease(api: ObjectApi, release: Release, isRecorded: boolean): Promise<void> {
  const { revisions } = await readRelease(api, release);
  if (!isRecorded && revisions.length === 0) return markInstall(api, release, release.name);
  const isMarked =
    !isRecorded && (await api.get(SYSTEM))?.metadata.annotations?.[markOf(release)] !== undefined;
  for (const revision of revisions) {
    const isPending = revision.metadata.labels?.status?.startsWith("pending-");
    if (isRecorded ? isPending : isMarked && revisions.length === 1) await api.delete(revision);
  }
}
