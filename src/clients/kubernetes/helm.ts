import { gunzipSync } from "node:zlib";
import { isMap, isSeq, parseAllDocuments } from "yaml";
import { identityOf, type KubeObject, type LiveObject } from "../../model/objects.js";
import type { ObjectApi } from "./object-api.js";

/** With the value `keep`, Helm does not delete the object. An uninstall heeds it only in the chart itself. */
export const HELM_POLICY = "helm.sh/resource-policy";

/**
 * The Secrets in which Helm keeps a release's revisions, and the names of the objects that it may delete: those
 * of the deployed revision and of any that failed since.
 */
export async function readRelease(
  api: ObjectApi,
  { name, namespace }: { name: string; namespace: string },
): Promise<{ revisions: LiveObject[]; objects: KubeObject[] }> {
  const search = { namespace, labels: `owner=helm,name=${name}`, whole: true };
  const revisions = await api.list({ apiVersion: "v1", kind: "Secret" }, search);
  const numberOf = ({ metadata }: LiveObject): number => Number(metadata.labels?.version);
  revisions.sort((a, b) => numberOf(a) - numberOf(b));
  const deployed = revisions.findLastIndex(({ metadata }) => metadata.labels?.status === "deployed");
  const objects = revisions
    .slice(Math.max(deployed, 0))
    .flatMap((revision) => parseAllDocuments(manifestOf(revision), { schema: "failsafe", uniqueKeys: false }))
    .flatMap(({ contents }) => deletableIn(contents, namespace));
  return { revisions, objects: [...new Map(objects.map((object) => [identityOf(object), object])).values()] };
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

/**
 * Deletes the revisions that a killed run has left, over which Helm would refuse every later one: those that are pending,
 * and with `isUnrecorded` those of a release that Pulumi installed and never wrote down. Helm then adopts their objects.
 */
export async function freeRelease(
  api: ObjectApi,
  release: { name: string; namespace: string },
  isUnrecorded: boolean,
): Promise<void> {
  const { revisions } = await readRelease(api, release);
  for (const revision of revisions) {
    const { labels, managedFields = [] } = revision.metadata;
    const isLeft =
      isUnrecorded &&
      revisions.length === 1 &&
      managedFields.some(({ manager }) => manager.startsWith("pulumi"));
    if (labels?.status?.startsWith("pending-") || isLeft) await api.delete(revision);
  }
}
