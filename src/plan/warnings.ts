import type { History } from "../model/history.js";
import { section } from "../model/json.js";
import { aliasesOf, groupBy, namesOf, networkOf } from "../model/lookup.js";
import { portGroupOf, subnetsOf } from "../model/networks.js";
import type { Plan } from "../model/plan.js";
import type { NodeRecord, Roster } from "../model/roster.js";
import type { Group, Spec } from "../model/spec.js";
import { getsNewVm, restartsNode } from "../model/work.js";
import { addressAt } from "../render/address.js";
import { loginFlagsOf } from "../render/api-server.js";
import { isTunnelled } from "../render/flannel.js";
import { addressesIn, isIn, runsOf, toNumber } from "./addresses.js";
import { holdsSealed } from "./fingerprint.js";
import { smallMasterFaults } from "./limits.js";
import { nameAt } from "./seats.js";
import { quorumOf } from "./spread.js";

type Draft = Omit<Plan, "warnings" | "edits">;

const NO_RESOLVER =
  "network.dnsServers is empty, and a static address brings no resolver. Unless the template or cloudInit has one, new " +
  "nodes find no host by name, and CoreDNS does not start.";

export function warningsOf(spec: Spec, history: History, plan: Draft): string[] {
  const previous = history.roster;
  const byGroup = groupBy(plan.roster.nodes, ({ group }) => group);
  return [
    ...shapeWarnings(spec),
    ...(previous?.nodes.length
      ? [...outageWarnings(history, plan), ...quorumWarnings(previous, plan), ...editWarnings(spec, previous)]
      : []),
    ...spec.groups.flatMap((group) => [...layoutWarnings(spec, group, byGroup.get(group.name) ?? [])]),
    ...strayWarnings(spec, plan.roster),
    ...lookalikeWarnings(spec),
    ...(spec.environment.network.dnsServers.length === 0 && plan.work.some(getsNewVm) ? [NO_RESOLVER] : []),
    ...plan.roster.nodes
      .filter(({ address }) => spec.environment.network.dnsServers.includes(address))
      .map(({ name, address }) => `${name} has the address ${address}, which is also a DNS server's.`),
    ...plan.roster.cluster.abandoned.map(
      ({ name, pool, address }) =>
        `${name} (${address}) is abandoned in the pool ${pool}. Delete its VM there, then list it in release.`,
    ),
  ];
}

/** What a plan that has only the roster can't see. */
export function blindWarnings(spec: Spec, previous: Roster | undefined): string[] {
  if (!previous?.nodes.length || previous.cluster.config) return [];
  const sealed = holdsSealed(spec) ? ", nor of any setting that holds an encrypted value" : "";
  return [
    `The roster is from drover 0.1.0, so this plan shows no edit of hooks, drain, add-ons and the like${sealed}. ` +
      "Export the roster again after the next up.",
  ];
}

function* shapeWarnings(spec: Spec): Generator<string> {
  const masters = spec.groups.find(({ role }) => role === "master");
  if (!masters) return;
  if (masters.count % 2 === 0) {
    yield `${masters.count} masters is an even number: it survives no more failures than ${masters.count - 1}.`;
  }
  if (spec.bootstrap === "none") return;
  if (masters.count === 1 && !spec.endpoint && !spec.externalEndpoint) {
    yield "A cluster made with one master and no endpoint can never get a second master.";
  }
  const [flag] = loginFlagsOf(section(spec.kubeadm, "apiServer"));
  if (flag) {
    yield `With the flag ${flag}, drover can't limit anonymous callers, so they read the API's version and cluster-info. Use the key oidc instead.`;
  }
  for (const { message } of smallMasterFaults(spec))
    yield `${message}. None could be added, replaced or restored.`;
}

/** A master whose first registration failed may be in etcd or not. So its restart counts, and its vote does not. */
function* outageWarnings({ nodes }: History, { roster, work }: Draft): Generator<string> {
  const names = new Set(roster.nodes.flatMap(({ name, role }) => (role === "master" ? [name] : [])));
  const masters = work.filter(({ node }) => names.has(node));
  const members = masters.filter(({ node }) => nodes.get(node)?.furthest === "member");
  const disrupted = masters.filter((each) =>
    members.includes(each)
      ? restartsNode(each) || each.vm === "replace"
      : restartsNode(each) && nodes.get(each.node)?.stage === "trusted",
  );
  if (members.length === 0 || members.length > 2 || disrupted.length === 0) return;
  const size = members.length === 1 ? "one master" : "two masters";
  const away = [...names].filter((name) => disrupted.some(({ node }) => node === name));
  yield `Outage: with ${size}, the API is down while ${away.join(" or ")} is away.`;
}

function* quorumWarnings(previous: Roster, { roster }: Draft): Generator<string> {
  const masters = previous.nodes.filter(({ role }) => role === "master");
  const abandoned = new Set(roster.cluster.abandoned.map(({ serial }) => serial));
  const lost = masters.filter(({ serial }) => abandoned.has(serial));
  if (lost.length > 0 && masters.length - lost.length < quorumOf(masters.length)) {
    yield `Without ${namesOf(lost)}, etcd has no quorum. If they are dead, only drover restore brings it back.`;
  }
}

function* editWarnings(spec: Spec, { cluster }: Roster): Generator<string> {
  if (cluster.settings.podNetwork === "flannel" && spec.podNetwork === "none" && spec.bootstrap !== "none") {
    yield "High risk: flannel is removed from a running cluster. Pods have no network until another is installed.";
  }
  if (isTunnelled(spec) && spec.bootstrap !== "none" && !cluster.settings.subnets) {
    yield "With a second subnet flannel restarts with a tunnel, which takes 50 bytes of each packet. Pods that run keep their MTU until they restart.";
  }
  const { hostMount, trustedHostMounts } = spec.environment.vault;
  const signer = cluster.settings["vault.hostMount"];
  if (signer && signer !== hostMount && !trustedHostMounts.includes(signer)) {
    yield `The nodes' host certificates are from ${signer}. Keep it in trustedHostMounts until they are renewed.`;
  }
}

/** Edits that living nodes do not follow. */
function* layoutWarnings(spec: Spec, group: Group, nodes: NodeRecord[]): Generator<string> {
  const { addressing } = group;
  const listed = runsOf("addresses" in addressing ? addressing.addresses : []);
  const pools = new Set(group.pools);
  const fits: Record<string, (node: NodeRecord) => boolean> = {
    name: ({ name, index }) => name === nameAt(group, index),
    address: (node) =>
      "offset" in addressing
        ? node.address === addressAt(networkOf(spec, node).subnet, addressing.offset + node.index)
        : listed.some((run) => isIn(run, toNumber(node.address))),
    pool: ({ pool }) => pools.has(pool),
    disk: ({ diskGiB }) => diskGiB === group.diskGiB,
  };
  for (const [what, follows] of Object.entries(fits)) {
    const others = nodes.filter((node) => !follows(node));
    if (others.length === 0) continue;
    yield `The ${what} settings of the group ${group.name} apply to new nodes only; no change to ${namesOf(others)}.`;
  }
}

/** vCenter looks names up to the letter. One of its names may really be spelled so, and so this is no refusal. */
function* lookalikeWarnings({ environment, groups }: Spec): Generator<string> {
  const { datacenter, template, contentLibrary, folder, network, pools, tags } = environment;
  const names = [
    [datacenter, template, contentLibrary, folder, network.name],
    ...Object.entries(tags).map((entry) => entry.flat()),
    ...pools.map((pool) => Object.values({ ...pool, network: portGroupOf(pool) })),
    ...groups.map((group) => [
      group.template,
      group.storagePolicy,
      portGroupOf(group),
      ...group.extraNetworks.map(({ name }) => name),
    ]),
  ];
  for (const name of new Set(names.flat())) {
    if (typeof name !== "string") continue;
    const blank = /[^\S ]|[\u00AD\u200B\u2060]/.test(name) && "a no-break space or an invisible character";
    const oddity = blank || (name !== name.normalize() && "an accent that is a character of its own");
    if (oddity)
      yield `The name "${name}" holds ${oddity}. If it was pasted, type it again: vCenter may not find it.`;
  }
}

/** Entries that name no node. */
function* strayWarnings(spec: Spec, { cluster, nodes }: Roster): Generator<string> {
  const gone = [...cluster.left, ...cluster.abandoned];
  const known = new Set([...nodes, ...gone].flatMap(aliasesOf));
  for (const name of Object.keys(spec.overrides)) {
    if (!known.has(name)) yield `overrides names ${name}, which is not a node.`;
  }
  const born = cluster.nextSerial - 1;
  const someForgotten = born > nodes.length + new Set(gone.map(({ serial }) => serial)).size;
  const unknown = spec.remove.filter((entry) => !known.has(entry));
  const plausible = someForgotten && unknown.length > 0 ? seatsUpTo(spec, born) : new Set();
  for (const entry of unknown) {
    if (!plausible.has(entry))
      yield `remove lists ${entry}, which matches no node. Nothing goes because of it.`;
  }
}

/** The roster remembers only the nodes that left last, so any of these may once have been a node. */
function seatsUpTo(spec: Spec, born: number): Set<string> {
  const { groups, environment } = spec;
  const subnets = subnetsOf(spec);
  const seats = new Set<string>();
  for (const group of groups) {
    const { addressing } = group;
    const listed = addressesIn("addresses" in addressing ? addressing.addresses : []);
    for (let index = 1; index <= born; index++) {
      const name = nameAt(group, index);
      const addresses =
        "offset" in addressing
          ? subnets.map((subnet) => addressAt(subnet, addressing.offset + index))
          : [listed.next().value ?? name];
      for (const alias of [name, `${name}.${environment.domain}`, ...addresses]) seats.add(alias);
    }
  }
  return seats;
}
