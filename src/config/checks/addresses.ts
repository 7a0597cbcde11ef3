import type { Problem } from "../../model/errors.js";
import { groupBy, groupKey } from "../../model/lookup.js";
import type { Group, Spec } from "../../model/spec.js";
import { blockOf, isIn, type Run, runsOf, toAddress, toNumber } from "../../plan/addresses.js";
import { siteServers } from "../../plan/site-servers.js";
import { isAddress } from "../schema/network.js";

/** Says why a run of addresses can't be had, or else notes its holder. */
type Claim = (run: Run, holder: string, passesOver?: boolean) => string | undefined;

/** Every address that a group may be given has to be a host address of the subnet that nothing else holds. */
export function* checkAddresses(spec: Spec): Generator<Problem> {
  const { subnet, gateway } = spec.environment.network;
  const { first, last } = blockOf(subnet);
  const single = (address: number, holder: string) => ({
    run: [address, address] as Run,
    holder,
    isGroup: false,
  });
  const holders = [
    single(toNumber(gateway), "the gateway"),
    single(first, "the subnet's own address"),
    single(last, "the broadcast address"),
  ];
  const whyNot = ([from, to]: Run, passesOver = false): string | undefined => {
    const held = holders.find(
      ({ run, isGroup }) => (isGroup || !passesOver) && run[0] <= to && from <= run[1],
    );
    if (held) return `${toAddress(Math.max(from, held.run[0]))} is already ${held.holder}`;
    if (from >= first && to <= last) return undefined;
    return `${toAddress(from < first ? from : Math.max(from, last + 1))} is outside the subnet ${subnet}`;
  };
  const claim: Claim = (run, holder, passesOver) => {
    const reason = whyNot(run, passesOver);
    if (!reason) holders.push({ run, holder, isGroup: true });
    return reason;
  };

  if (spec.endpoint) {
    const endpoint = single(toNumber(spec.endpoint), "the endpoint");
    const clash = whyNot(endpoint.run);
    if (clash)
      yield { key: "cluster.endpoint", message: clash, remedy: `Choose a free address of ${subnet}.` };
    else holders.push(endpoint);
  }
  const balancer = spec.externalEndpoint?.split(":")[0] ?? "";
  if (isAddress(balancer)) holders.push(single(toNumber(balancer), "the external endpoint"));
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
  // A server of the site is not counted out here, as it may run on a living node.
  const reserved = holders.map(({ run }) => run[0]);
  for (const groups of sharing.values()) {
    const problem = groups[0] && groupProblem(groups[0], groups, { base: first, reserved }, claim);
    if (problem) yield problem;
  }
  for (const run of runsOf(spec.loadBalancer?.addresses ?? [])) {
    const server = siteServers(spec).find(({ address }) => isIn(run, toNumber(address)));
    const message = server ? `${server.address} is already in ${server.key}` : claim(run, "listed here");
    if (message)
      yield { key: "cluster.loadBalancer.addresses", message, remedy: `Choose free addresses of ${subnet}.` };
  }
}

/** A list passes over the `reserved` addresses. An offset, which ties each address to an index, must avoid the gateway and the endpoint. */
function groupProblem(
  { name, addressing }: Group,
  sharers: Group[],
  { base, reserved }: { base: number; reserved: number[] },
  claim: Claim,
): Problem | undefined {
  const count = sharers.reduce((sum, group) => sum + group.count, 0);
  const isList = "addresses" in addressing;
  const key = groupKey(name, isList ? "addresses" : "networkOffset");
  if (!isList && count === 0) return undefined;
  const runs: Run[] = isList
    ? runsOf(addressing.addresses)
    : [[base + addressing.offset + 1, base + addressing.offset + count]];
  if (runs.length === 0 && count > 0) {
    return {
      key,
      message: `the group ${name} has no addresses`,
      remedy: "Give it a networkOffset, or a list of addresses.",
    };
  }
  const passed = isList ? reserved.filter((address) => runs.some((run) => isIn(run, address))) : [];
  const usable = runs.reduce((sum, [from, to]) => sum + to - from + 1, 0) - passed.length;
  if (usable < count) {
    const besides = passed.length > 0 ? `, as ${passed.map(toAddress).join(", ")} can't be a node's` : "";
    const message = `${usable} addresses are too few for the ${count} nodes of ${sharers.map((group) => group.name).join(" and ")}${besides}`;
    return { key, message, remedy: "Add addresses, or lower the count." };
  }
  const clash = runs.map((run) => claim(run, `an address of the group ${name}`, isList)).find(Boolean);
  if (!clash) return undefined;
  const remedy = "Give each group a networkOffset or addresses of its own, with room for all its nodes.";
  return { key, message: `the addresses of the group ${name} do not fit: ${clash}`, remedy };
}
