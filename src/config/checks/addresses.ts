import type { Problem } from "../../model/errors.js";
import { groupBy, groupKey } from "../../model/lookup.js";
import type { Group, Spec } from "../../model/spec.js";
import { blockOf, toAddress, toNumber } from "../../plan/addresses.js";
import { isAddress } from "../schema/network.js";

/** Every address that a group may be given has to be a host address of the subnet that nothing else holds. */
export function* checkAddresses(spec: Spec): Generator<Problem> {
  const { subnet, gateway } = spec.environment.network;
  const { first, last } = blockOf(subnet);
  const holders = new Map<number, string>([
    [toNumber(gateway), "the gateway"],
    [first, "the subnet's own address"],
    [last, "the broadcast address"],
  ]);
  const claim = (address: number, holder: string): string | undefined => {
    if (address < first || address > last) return `${toAddress(address)} is outside the subnet ${subnet}`;
    if (holders.has(address)) return `${toAddress(address)} is already ${holders.get(address)}`;
    holders.set(address, holder);
    return undefined;
  };

  const clash = spec.endpoint && claim(toNumber(spec.endpoint), "the endpoint");
  if (clash) yield { key: "cluster.endpoint", message: clash, remedy: `Choose a free address of ${subnet}.` };
  const balancer = spec.externalEndpoint?.split(":")[0] ?? "";
  if (isAddress(balancer)) claim(toNumber(balancer), "the external endpoint");
  if (spec.endpoint && spec.externalEndpoint) {
    yield {
      key: "cluster.externalEndpoint",
      message: "is given together with endpoint",
      remedy: "Keep one of them.",
    };
  }

  // Groups with the very same list share it, each new node taking the next free address.
  const sharing = groupBy(spec.groups, ({ name, addressing }) =>
    "addresses" in addressing && addressing.addresses.length > 0 ? addressing.addresses.join() : name,
  );
  for (const groups of sharing.values()) {
    const problem = groups[0] && groupProblem(groups[0], groups, first, claim);
    if (problem) yield problem;
  }
}

function groupProblem(
  { name, addressing }: Group,
  sharers: Group[],
  base: number,
  claim: (address: number, holder: string) => string | undefined,
): Problem | undefined {
  const count = sharers.reduce((sum, group) => sum + group.count, 0);
  const key = groupKey(name, "offset" in addressing ? "networkOffset" : "addresses");
  const wanted =
    "offset" in addressing
      ? Array.from({ length: count }, (_, step) => base + addressing.offset + step + 1)
      : addressing.addresses.map(toNumber);
  if (wanted.length === 0 && count > 0) {
    return {
      key,
      message: `the group ${name} has no addresses`,
      remedy: "Give it a networkOffset, or a list of addresses.",
    };
  }
  if (wanted.length < count) {
    const message = `${wanted.length} addresses are too few for the ${count} nodes of ${sharers.map((group) => group.name).join(" and ")}`;
    return { key, message, remedy: "Add addresses, or lower the count." };
  }
  const clash = wanted.map((address) => claim(address, `an address of the group ${name}`)).find(Boolean);
  if (!clash) return undefined;
  const remedy = "Give each group a networkOffset or addresses of its own, with room for all its nodes.";
  return { key, message: `the addresses of the group ${name} do not fit: ${clash}`, remedy };
}
