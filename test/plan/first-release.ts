import { parseRoster } from "../../src/config/index.js";
import type { Spec } from "../../src/model/spec.js";
import { bootOf, planCluster } from "../../src/plan/index.js";
import { clusterSettings, restartSettings } from "../../src/plan/settings.js";

/** A roster as release 0.1.0 wrote it, once it is read: it has plain digests, and lacks the `later` settings. */
export function rosterOfFirstRelease(spec: Spec, ...later: string[]) {
  const { cluster, nodes } = planCluster(spec, undefined).roster;
  const { left, config: _config, spent: _spent, ...rest } = cluster;
  const settings = Object.entries(clusterSettings(spec)).filter(([key]) => !later.includes(key));
  return parseRoster({
    format: 1,
    cluster: { ...rest, departed: left, settings: Object.fromEntries(settings) },
    nodes: nodes.map(({ fields: _fields, rendered: _rendered, renewal: _renewal, ...node }) => ({
      ...node,
      epoch: 0,
      boot: bootOf(spec, node),
      settings: restartSettings(spec, node),
    })),
  });
}
