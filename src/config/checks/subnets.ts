import type { Problem } from "../../model/errors.js";
import { groupKey } from "../../model/lookup.js";
import { subnetsOf } from "../../model/networks.js";
import type { Spec } from "../../model/spec.js";
import { blockOf, isHostOf, overlaps } from "../../plan/addresses.js";

/** The subnets that pools and groups have of their own. */
export function* checkSubnets(spec: Spec): Generator<Problem> {
  const owners = [
    ...spec.environment.pools.map(({ network }, at) => ({ network, key: `env.pools.${at}.network` })),
    ...spec.groups.map(({ network, name }) => ({ network, key: groupKey(name, "network") })),
  ];
  const all = subnetsOf(spec);
  for (const { network, key } of owners) {
    if (typeof network !== "object") continue;
    const { subnet, gateway } = network;
    if (!isHostOf(subnet, gateway)) {
      const message = `${gateway} is not a host address of ${subnet}`;
      yield { key: `${key}.gateway`, message, remedy: "Give the router's address on that subnet." };
    }
    const other = all.slice(0, all.indexOf(subnet)).find((each) => overlaps(blockOf(each), blockOf(subnet)));
    if (other) {
      const remedy = "Write the very same range, or one that is apart.";
      yield { key: `${key}.subnet`, message: `${subnet} overlaps the node subnet ${other}`, remedy };
    }
  }
}
