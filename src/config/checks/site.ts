import type { Environment } from "../../model/environment.js";
import type { Problem } from "../../model/errors.js";
import { isHostOf } from "../../plan/addresses.js";

export function* checkSite({
  pools,
  network,
  vault,
  linkedClone,
  contentLibrary,
}: Environment): Generator<Problem> {
  if (pools.length === 0) {
    yield {
      key: "env.pools",
      message: "has no pool",
      remedy: "Add one, such as {type: cluster, name: Rack A, datastore: vsan}.",
    };
  }
  const names = new Set<string>();
  for (const [place, { name, datastore, datastoreCluster }] of pools.entries()) {
    const key = `env.pools.${place}`;
    if (names.has(name)) {
      yield {
        key: `${key}.name`,
        message: `two pools are named ${name}`,
        remedy: "List each compute cluster or host once.",
      };
    }
    names.add(name);
    if ((datastore === undefined) === (datastoreCluster === undefined)) {
      const has = datastore ? "both datastore and" : "neither datastore nor";
      yield {
        key,
        message: `the pool ${name} has ${has} datastoreCluster`,
        remedy: "Give exactly one of them.",
      };
    }
  }
  if (!isHostOf(network.subnet, network.gateway)) {
    const message = `${network.gateway} is not a host address of ${network.subnet}`;
    yield { key: "env.network.gateway", message, remedy: "Give the router's address on the nodes' subnet." };
  }
  if (vault.userMount === vault.hostMount) {
    const message = "is the same as userMount, so one CA would sign both logins and hosts";
    yield { key: "env.vault.hostMount", message, remedy: "Use two mounts." };
  }
  if (linkedClone && contentLibrary) {
    const message = "needs a template with a snapshot, which an item of a content library is not";
    yield { key: "env.linkedClone", message, remedy: "Take out linkedClone or contentLibrary." };
  }
}
