import { describe, expect, test } from "vitest";
import { keysOf } from "../../src/config/from-spec.js";
import { resolveSpec } from "../../src/config/index.js";
import { groupOf } from "../../src/model/lookup.js";
import { reviewPlan } from "../../src/operations/review/review.js";
import { announcersOf } from "../../src/plan/subnets.js";
import { ufwRules } from "../../src/render/firewall.js";
import { flannelConfig } from "../../src/render/flannel.js";
import { metadata } from "../../src/render/guestinfo.js";
import { rosterWith, specWith } from "../support/specs.js";
import { actions, nodeOf, plan, pools, seats } from "./planning.js";

const FAR = { name: "VLAN 21", subnet: "10.21.0.0/24" };
const racks = (network: unknown = FAR, keys = {}) => pools(1, { network, ...keys });
const ON_A = { master: { pools: ["A"] } };
const BALANCED = { endpoint: undefined, externalEndpoint: "api.test" };
const farGroup = (count: number) => ({ groups: { worker: { count: 1 }, far: { count, network: FAR } } });

describe("a pool with a subnet of its own", () => {
  test("gives its nodes the offset's addresses there, with that gateway", () => {
    const [spec, roster] = [specWith(BALANCED, racks()), rosterWith(BALANCED, racks())];
    expect(seats(roster)).toEqual([
      ...["prod-m01 10.20.0.21 A", "prod-m02 10.21.0.22 B", "prod-m03 10.20.0.23 A"],
      ...["prod-w01 10.20.0.41 A", "prod-w02 10.21.0.42 B", "prod-w03 10.20.0.43 A"],
    ]);
    const record = roster.nodes[4];
    const { network } = metadata({ environment: spec.environment, group: groupOf(spec, record), record });
    expect(network.ethernets.ens192).toMatchObject({ addresses: ["10.21.0.42/24"], gateway4: "10.21.0.1" });
  });

  test("takes from a list the addresses that lie there, and says when there is none", () => {
    const listed = (addresses: string) => ({ ...ON_A, worker: { addresses } });
    const workers = rosterWith(listed("10.21.0.1-9 10.20.0.50-59"), racks()).nodes.slice(3);
    expect(workers.map(({ address }) => address)).toEqual(["10.20.0.50", "10.21.0.2", "10.20.0.51"]);
    expect(() => rosterWith(listed("10.20.0.50-59"), racks())).toThrow("no free address in 10.21.0.0/24");
  });

  test("has pod traffic tunnelled, and let through the firewall", () => {
    const backendOf = (spec) => JSON.parse(flannelConfig(spec)["net-conf.json"]).Backend;
    expect(backendOf(specWith({}, racks("VLAN 21")))).toEqual({ Type: "host-gw" });
    const spec = specWith(BALANCED, racks());
    expect(backendOf(spec)).toMatchObject({ Type: "vxlan", DirectRouting: true });
    const fromFar = ufwRules(spec, "master").filter((rule) => rule.includes(FAR.subnet));
    expect(fromFar.map((rule) => rule.split(" ").at(-1))).toEqual(["10250", "2379:2380", "8472"]);
  });

  test("comes to a living cluster at high risk, with no drain", () => {
    const next = plan(rosterWith({}, pools(1)), { ...ON_A, nodes: 7 }, racks());
    expect([reviewPlan(next).risk, next.work.filter(({ before }) => before)]).toEqual(["high", []]);
    expect([nodeOf(next, "prod-w04").address, next.behind]).toEqual(["10.21.0.44", []]);
    expect(next.warnings).toContainEqual(expect.stringContaining("flannel restarts with a tunnel"));
  });

  test("can't get another subnet under its nodes, but a gateway comes on a roll", () => {
    const living = rosterWith(ON_A, racks());
    for (const network of ["VLAN 21", { ...FAR, subnet: "10.22.0.0/24" }])
      expect(() => plan(living, ON_A, racks(network))).toThrow(
        "that of prod-w02 would lie outside its subnet",
      );
    const { behind } = plan(living, ON_A, racks({ ...FAR, gateway: "10.21.0.254" }));
    expect(behind).toEqual([{ node: "prod-w02", keys: ["gateway"] }]);
  });

  test("has only its own nodes answer for a loadBalancer there", () => {
    const spec = specWith({ ...ON_A, loadBalancer: { addresses: "10.21.0.200" } }, racks());
    expect(announcersOf(spec)).toEqual(
      ["master", "worker"].map((group) => ({ "drover/group": group, "drover/pool": "B" })),
    );
  });

  test.each([
    [{}, racks(), "can float only within one subnet"],
    [{ master: { pools: ["B"] } }, racks(), "10.20.0.10 is outside the subnet 10.21.0.0/24"],
    [ON_A, racks({ ...FAR, subnet: "10.20.0.0/16" }), "overlaps the node subnet 10.20.0.0/24"],
    [ON_A, racks({ ...FAR, subnet: "10.244.1.0/24" }), "overlaps the node subnet, 10.244.1.0/24"],
    [ON_A, racks({ ...FAR, gateway: "10.20.0.1" }), "is not a host address of 10.21.0.0/24"],
    [ON_A, racks({ ...FAR, gateway: "10.21.0.42" }), "10.21.0.42 is already the gateway"],
    [ON_A, racks({ name: "VLAN 21", gateway: "10.21.0.1" }), "needs subnet"],
    [
      { ...ON_A, loadBalancer: { addresses: "10.20.0.200 10.21.0.200" } },
      racks(),
      "outside the subnet 10.20.0.0/24",
    ],
  ])("is refused: %#", (cluster, env, message) => {
    expect(() => specWith(cluster, env)).toThrow(message);
  });
});

test("a group on its own subnet may share an offset, and is warned of if it goes along with the tunnel", () => {
  const living = rosterWith(farGroup(1));
  expect(living.nodes.slice(3).map(({ address }) => address)).toEqual(["10.20.0.41", "10.21.0.41"]);
  const cutOff = expect.stringContaining("The tunnel ends before the drain of prod-far01");
  expect(plan(living, { groups: { worker: { count: 1 } } }).warnings).toContainEqual(cutOff);
  const emptied = plan(living, farGroup(0));
  expect(actions(emptied)).toEqual(["delete prod-far01"]);
  expect(emptied.warnings).not.toContainEqual(cutOff);
  expect(plan(emptied.roster, { groups: { worker: { count: 1 } } }).leaving).toEqual([]);
});

test("the keys of a spec with subnets, cards, disks and logins give it back", () => {
  const worker = {
    extraDisks: [10, { size: "1Ti", mount: "/var/lib/data/" }],
    extraNetworks: ["A", { name: "B", subnet: "10.30.0.0/24", networkOffset: 50 }],
    memoryReservation: "1Gi",
  };
  const spec = specWith(
    { ...ON_A, worker, networkPolicy: false },
    { ...racks(), registryLogins: { "r.test": { user: "a", password: "b" } } },
  );
  expect(resolveSpec(keysOf(spec))).toEqual({ ...spec, publicFields: expect.anything() });
});

test("the pool of the loadBalancer's subnet can be lost, and the plan says that nobody answers", () => {
  const keys = { ...ON_A, loadBalancer: { addresses: "10.21.0.200" } };
  const { warnings } = plan(rosterWith(keys, racks()), keys, racks(FAR, { lost: true }));
  expect(warnings).toContainEqual(expect.stringContaining("no worker is on 10.21.0.0/24"));
});

test("two nodes whose addresses end alike don't get one MAC on a shared port group", () => {
  const groups = { worker: { count: 1 }, far: { count: 1, network: { ...FAR, subnet: "10.84.0.0/24" } } };
  expect(rosterWith({ groups }).nodes).toHaveLength(5);
  expect(() => rosterWith({ groups, worker: { extraNetworks: "Storage" } })).toThrow("the same MAC address");
});
