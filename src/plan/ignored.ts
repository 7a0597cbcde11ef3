/** Settings that the cluster's version of Kubernetes would ignore. They are refused, and deleting them restarts nothing. */
import type { Problem } from "../model/errors.js";
import { isObject, section } from "../model/json.js";
import { KNOWN_MINORS, KUBERNETES_TYPES } from "../model/kubernetes-types.js";
import { groupKey } from "../model/lookup.js";
import { nearest } from "../model/nearest.js";
import { fieldOf, type PassedOn, type SettingType, type Struct } from "../model/passed-on.js";
import type { Json, JsonObject, Spec } from "../model/spec.js";
import { loginFlagsOf } from "../render/api-server.js";

type OnIgnored = (path: string, name: string, owner: Struct) => void;

function minorOf(version: string): number {
  return Number(version.split(".")[1]);
}

function namesIn({ fields, minors }: Struct, minor: number): string[] {
  return Object.keys(fields).filter((name) => minors?.[name]?.includes(minor) ?? true);
}

/** The value without the fields that this minor version lacks, or nothing if it held only such fields. */
function heeded(
  value: Json,
  type: SettingType,
  minor: number,
  at: string,
  tell: OnIgnored,
): Json | undefined {
  if (typeof type === "string" || "map" in type) return value;
  if ("list" in type) {
    if (!Array.isArray(value)) return value;
    return value.flatMap((item, place) => heeded(item, type.list, minor, `${at}.${place}`, tell) ?? []);
  }
  if (!isObject(value) || Object.keys(value).length === 0) return value;
  const known = namesIn(type, minor);
  const entries = Object.entries(value).flatMap(([name, item]) => {
    const field = known.includes(name) ? fieldOf(type, name) : undefined;
    // A key that starts with "x-" is a place for YAML anchors.
    if (name.startsWith("x-")) return [[name, item]];
    if (!field) tell(`${at}.${name}`, name, type);
    const kept = field && heeded(item, field, minor, `${at}.${name}`, tell);
    return kept === undefined ? [] : [[name, kept]];
  });
  return entries.length > 0 ? Object.fromEntries(entries) : undefined;
}

/** The spec less what `version` ignores. Of a version that is newer than the types, every field is taken on trust. */
export function withoutIgnored(spec: Spec, version: string, tell: OnIgnored = () => {}): Spec {
  const minor = minorOf(version);
  if (spec.bootstrap === "none" || !KNOWN_MINORS.includes(minor)) return spec;
  const clean = (kind: PassedOn, value: JsonObject, key = `cluster.${kind}`): JsonObject =>
    (heeded(value, KUBERNETES_TYPES[kind], minor, key, tell) ?? {}) as JsonObject;
  return {
    ...spec,
    kubeadm: clean("kubeadm", spec.kubeadm),
    kubeProxy: clean("kubeProxy", spec.kubeProxy),
    groups: spec.groups.map((group) => ({
      ...group,
      kubelet: clean("kubelet", group.kubelet, groupKey(group.name, "kubelet")),
    })),
    oidc: loginFlagsOf(section(spec.kubeadm, "apiServer")).length > 0 ? undefined : spec.oidc,
  };
}

export function ignoredRefusals(spec: Spec, version: string): Problem[] {
  const problems: Problem[] = [];
  const minor = minorOf(version);
  withoutIgnored(spec, version, (key, name, owner) => {
    const known = namesIn(owner, minor);
    const since = fieldOf(owner, name) && owner.minors?.[name]?.find((each) => each > minor);
    const meant = nearest(name, known);
    const hint = meant
      ? `Did you mean ${meant}?`
      : known.length <= 20 && `The fields here are ${known.join(", ")}.`;
    problems.push({
      key,
      message: `is not a field in Kubernetes 1.${minor}, so it would do nothing`,
      remedy: `${since ? `It needs 1.${since} or later.` : hint || "Take it out."} Deleting it restarts no node.`,
    });
  });
  return problems;
}
