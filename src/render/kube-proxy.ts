import { isObject, section } from "../model/json.js";
import type { JsonObject } from "../model/spec.js";

/**
 * kube-proxy's settings: the cluster's own, which may have been edited by hand, with the stack file's over
 * them. What only an earlier stack file had set goes back to its default.
 */
export function kubeProxySettings(live: JsonObject, wanted: JsonObject, former: JsonObject[]): JsonObject {
  const keys = new Set([...Object.keys(live), ...Object.keys(wanted)]);
  const entries = [...keys].flatMap((key) => {
    const [present, asked] = [live[key], wanted[key]];
    if (isObject(present) && (asked === undefined || isObject(asked))) {
      const inner = former.map((each) => section(each, key));
      return [[key, kubeProxySettings(present, section(wanted, key), inner)]];
    }
    if (asked !== undefined) return [[key, asked]];
    return former.some((each) => key in each) ? [] : [[key, present]];
  });
  return Object.fromEntries(entries);
}
