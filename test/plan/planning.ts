import type { Facts, Plan } from "../../src/model/plan.js";
import type { Roster } from "../../src/model/roster.js";
import { planCluster } from "../../src/plan/index.js";
import { SITE, specWith } from "../support/specs.js";

export type Keys = Record<string, unknown>;

export function plan(previous: Roster | undefined, cluster: Keys = {}, env: Keys = {}, facts?: Facts) {
  return planCluster(specWith(cluster, env), previous, facts);
}

/** Pools named A, B, C and so on, each from its weight or its keys. */
export function pools(...each: (number | Keys)[]) {
  return {
    pools: each.map((keys, place) => ({
      type: "cluster",
      name: "ABCDEFGH"[place],
      datastore: "ds",
      ...(typeof keys === "number" ? { weight: keys } : keys),
    })),
  };
}

export const network = (keys: Keys) => ({ network: { ...SITE.network, ...keys } });
export const actions = ({ changes }: Plan) => changes.map(({ node, action }) => `${action} ${node}`);
export const nodeOf = ({ roster }: Plan, name: string) => roster.nodes.find((node) => node.name === name);
export const workOf = ({ work }: Plan, name: string) => work.find(({ node }) => node === name);
export const seats = ({ nodes }: Roster) =>
  nodes.map(({ name, address, pool }) => `${name} ${address} ${pool}`);

export function layout({ roster }: Plan, group: string) {
  return roster.nodes.flatMap((node) => (node.group === group ? node.pool : [])).join("");
}
