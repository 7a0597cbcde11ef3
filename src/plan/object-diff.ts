/** The fields in which two versions of a Kubernetes object differ, in words that are fit for a pull request. */
import type { KubeObject } from "../model/objects.js";
import type { Risk } from "../model/plan.js";

const MOST_FIELDS = 8;

/** Any other text may be a password. */
const PUBLIC_VALUE = /^(true|false|\d{1,4}(\.\d)?([smh%]|ms|[KMGT]i?)?)$/;
const NOT_THE_USERS = /^(status\.|metadata\.(namespace$|annotations\.pulumi\.com\/))/;

/** An item of a list goes by its name, if it has one. */
function* leavesOf(value: unknown, path: string[] = []): Generator<[string, string]> {
  if (value === null || value === undefined) return;
  if (typeof value !== "object") {
    yield [path.join("."), String(value)];
    return;
  }
  for (const [key, item] of Object.entries(value)) {
    const isUnique = Array.isArray(value) && value.filter((other) => other?.name === item?.name).length === 1;
    yield* leavesOf(item, [...path, (isUnique && item?.name) || key]);
  }
}

export function objectDiff(before: KubeObject, after: KubeObject): { fields: string[]; risk: Risk } {
  const [old, next] = [new Map(leavesOf(before)), new Map(leavesOf(after))];
  const paths = [...new Set([...old.keys(), ...next.keys()])].filter(
    (path) => old.get(path) !== next.get(path) && !NOT_THE_USERS.test(path),
  );
  const describe = (path: string): string => {
    const values = [old.get(path), next.get(path)];
    const isShown =
      after.kind !== "Secret" &&
      (/ontainers\.[^.]+\.image$/.test(path) || values.every((value) => !value || PUBLIC_VALUE.test(value)));
    if (isShown) return `${path} ${values.map((value) => value ?? "(none)").join(" -> ")}`;
    return `${path} ${old.has(path) ? (next.has(path) ? "changes" : "goes") : "is added"}`;
  };
  const stops = paths.includes("spec.replicas") && next.get("spec.replicas") === "0";
  // What makes the risk must not be among the fields that are left out.
  paths.sort((a, b) => Number(b === "spec.replicas") - Number(a === "spec.replicas"));
  const more = paths.length > MOST_FIELDS ? [`${paths.length - MOST_FIELDS} more`] : [];
  return { fields: [...paths.slice(0, MOST_FIELDS).map(describe), ...more], risk: stops ? "high" : "low" };
}
