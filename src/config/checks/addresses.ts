import type { Problem } from "../../model/errors.js";
import { groupBy, groupKey } from "../../model/lookup.js";
import { networksOf, subnetsOf, subnetsOfGroup } from "../../model/networks.js";
import type { Group, Spec } from "../../model/spec.js";
import { blockOf, isIn, type Run, runsOf, subnetHolding, toAddress, toNumber } from "../../plan/addresses.js";
import { siteServers } from "../../plan/site-servers.js";
import { announcedSubnet } from "../../plan/subnets.js";
import { isAddress } from "../schema/network.js";

/** Who holds which addresses. A group's list passes over the single ones that are reserved. */
class Holders {
  readonly reserved = new Map<number, string>();
  readonly #claimed: { run: Run; holder: string }[] = [];

  whyNot([from, to]: Run, subnet: string, passesOver = false): string | undefined {
    const singles = [...this.reserved].map(([address, holder]) => ({
      run: [address, address] as Run,
      holder,
    }));
    const held = [...(passesOver ? [] : singles), ...this.#claimed].find(
      ({ run }) => run[0] <= to && from <= run[1],
    );
    if (held) return `${toAddress(Math.max(from, held.run[0]))} is already ${held.holder}`;
    const { first, last } = blockOf(subnet);
    if (from >= first && to <= last) return undefined;
    return `${toAddress(from < first ? from : Math.max(from, last + 1))} is outside the subnet ${subnet}`;
  }

  /** Says why a run of addresses can't be had, or else notes its holder. */
  claim(run: Run, subnet: string, holder: string, passesOver = false): string | undefined {
    const reason = this.whyNot(run, subnet, passesOver);
    if (!reason) this.#claimed.push({ run, holder });
    return reason;
  }
}

/** Every address that a group may be given has to be a host address of a node subnet that nothing else holds. */
export function* checkAddresses(spec: Spec): Generator<Problem> {
  const holders = new Holders();
  for (const { subnet, gateway } of networksOf(spec)) {
    const { first, last } = blockOf(subnet);
    holders.reserved
      .set(toNumber(gateway), "the gateway")
      .set(first, "the subnet's own address")
      .set(last, "the broadcast address");
  }
  yield* checkEndpoints(spec, holders);
  // Groups with the very same list share it, each new node taking the next free address.
  const sharing = groupBy(spec.groups, ({ name, addressing }) =>
    "addresses" in addressing && addressing.addresses.length > 0 ? addressing.addresses.join() : name,
  );
  // A server of the site is not counted out here, as it may run on a living node.
  for (const groups of sharing.values()) {
    const problem = groups[0] && groupProblem(spec, groups[0], groups, holders);
    if (problem) yield problem;
  }
  yield* checkServiceAddresses(spec, holders);
}

function* checkEndpoints(spec: Spec, holders: Holders): Generator<Problem> {
  const { endpoint, externalEndpoint, groups } = spec;
  const [subnet = spec.environment.network.subnet, ...others] = groups
    .filter(({ role }) => role === "master")
    .flatMap((masters) => subnetsOfGroup(spec, masters));
  if (endpoint && others.length > 0) {
    yield {
      key: "cluster.endpoint",
      message: `can float only within one subnet, and the masters' pools are on ${[subnet, ...others].join(" and ")}`,
      remedy:
        "List the pools of one subnet in master.pools. A new cluster can have externalEndpoint instead.",
    };
  } else if (endpoint) {
    const address = toNumber(endpoint);
    const clash = holders.whyNot([address, address], subnet);
    if (clash)
      yield { key: "cluster.endpoint", message: clash, remedy: `Choose a free address of ${subnet}.` };
    else holders.reserved.set(address, "the endpoint");
  }
  const balancer = externalEndpoint?.split(":")[0] ?? "";
  if (isAddress(balancer)) holders.reserved.set(toNumber(balancer), "the external endpoint");
  if (endpoint && externalEndpoint)
    yield {
      key: "cluster.externalEndpoint",
      message: "is given together with endpoint",
      remedy: "Keep one of them.",
    };
}

/** A node answers for them on layer 2, so they must lie in one node subnet. */
function* checkServiceAddresses(spec: Spec, holders: Holders): Generator<Problem> {
  const runs = runsOf(spec.loadBalancer?.addresses ?? []);
  const subnet = announcedSubnet(spec) ?? spec.environment.network.subnet;
  for (const run of runs) {
    const server = siteServers(spec).find(({ address }) => isIn(run, toNumber(address)));
    const message = server
      ? `${server.address} is already in ${server.key}`
      : holders.claim(run, subnet, "listed here");
    if (message)
      yield { key: "cluster.loadBalancer.addresses", message, remedy: `Choose free addresses of ${subnet}.` };
  }
}

/** A list passes over the reserved addresses. An offset, which ties each address to an index, must avoid them on each subnet. */
function groupProblem(spec: Spec, group: Group, sharers: Group[], holders: Holders): Problem | undefined {
  const { name, addressing } = group;
  const count = sharers.reduce((sum, each) => sum + each.count, 0);
  const holder = `an address of the group ${name}`;
  const subnets = subnetsOfGroup(spec, group);
  const key = groupKey(name, "offset" in addressing ? "networkOffset" : "addresses");
  const misfit = (clashes: (string | undefined)[]): Problem | undefined => {
    const clash = clashes.find(Boolean);
    const remedy = "Give each group a networkOffset or addresses of its own, with room for all its nodes.";
    return clash
      ? { key, message: `the addresses of the group ${name} do not fit: ${clash}`, remedy }
      : undefined;
  };
  if ("offset" in addressing) {
    const claimOn = (subnet: string): string | undefined => {
      const base = blockOf(subnet).first + addressing.offset;
      return holders.claim([base + 1, base + count], subnet, holder);
    };
    return count > 0 ? misfit(subnets.map(claimOn)) : undefined;
  }
  const runs = runsOf(addressing.addresses);
  if (runs.length === 0 && count > 0)
    return {
      key,
      message: `the group ${name} has no addresses`,
      remedy: "Give it a networkOffset, or a list of addresses.",
    };
  const passed = [...holders.reserved.keys()].filter((address) => runs.some((run) => isIn(run, address)));
  const usable = runs.reduce((sum, [from, to]) => sum + to - from + 1, 0) - passed.length;
  if (usable < count) {
    const besides = passed.length > 0 ? `, as ${passed.map(toAddress).join(", ")} can't be a node's` : "";
    const message = `${usable} addresses are too few for the ${count} nodes of ${sharers.map((each) => each.name).join(" and ")}${besides}`;
    return { key, message, remedy: "Add addresses, or lower the count." };
  }
  const subnetOf = ([from]: Run): string =>
    subnetHolding(subnetsOf(spec), from) ?? subnets[0] ?? spec.environment.network.subnet;
  return misfit(runs.map((run) => holders.claim(run, subnetOf(run), holder, true)));
}
