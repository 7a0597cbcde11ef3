import { describe, expect, it } from "vitest";
import { problemsOf } from "../support/problems.js";
import { rosterWith } from "../support/specs.js";
import { actions, layout, network, nodeOf, plan, pools, seats, workOf } from "./planning.js";

const living = rosterWith();

describe("a new cluster", () => {
  it("names and addresses its nodes from their index", () => {
    expect(seats(living)).toEqual([
      "prod-m01 10.20.0.21 Rack A",
      "prod-m02 10.20.0.22 esx1.example.com",
      "prod-m03 10.20.0.23 Rack A",
      "prod-w01 10.20.0.41 Rack A",
      "prod-w02 10.20.0.42 esx1.example.com",
      "prod-w03 10.20.0.43 Rack A",
    ]);
    expect(living.nodes[0]?.fqdn).toBe("prod-m01.k8s.example.com");
  });

  it("gives groups that share a list the same addresses in whatever order they come", () => {
    const worker = { addresses: "10.20.0.50-10.20.0.59" };
    const one = rosterWith({ worker, groups: { worker: { count: 2 }, big: { count: 1 } } });
    const other = rosterWith({ worker, groups: { big: { count: 1 }, worker: { count: 2 } } });
    expect(one.nodes.slice(3).map(({ name }) => name)).toEqual(["prod-w01", "prod-w02", "prod-big01"]);
    expect(one.nodes).toEqual(expect.arrayContaining(other.nodes));
  });

  it("may have 5,000 nodes", () => {
    const cluster = { nodes: 5000, podSubnet: "10.128.0.0/11" };
    const site = network({ subnet: "10.20.0.0/18" });
    const { roster } = plan(undefined, cluster, site);
    expect(roster.nodes.at(-1)).toMatchObject({ name: "prod-w4997", address: "10.20.19.173" });
    expect(plan(roster, { ...cluster, nodes: 6 }, site).leaving).toHaveLength(4994);
  });

  it("is completed from a roster that lacks the nodes which never got a VM", () => {
    const partial = { ...living, nodes: living.nodes.filter(({ role }) => role === "worker").slice(1) };
    const result = plan(partial);
    expect(seats(result.roster)).toEqual(seats(living));
    expect(result.changes.map(({ action }) => action)).toEqual(Array(4).fill("create"));
  });
});

describe("removal", () => {
  it.each(["prod-w02", "PROD-W02.k8s.example.com", "10.20.0.42"])(
    "of the middle node %s shifts no other",
    (entry) => {
      const result = plan(living, { nodes: 5, remove: [entry] });
      expect(actions(result)).toEqual(["delete prod-w02"]);
      expect(result.roster.nodes).toEqual(living.nodes.filter(({ name }) => name !== "prod-w02"));
      expect(result.warnings).toEqual([]);
    },
  );

  it("of a middle group shifts no other", () => {
    const worker = { addresses: "10.20.0.50-10.20.0.59" };
    const before = rosterWith({ worker, groups: { a: { count: 2 }, b: { count: 2 }, c: { count: 2 } } });
    const result = plan(before, { worker, groups: { a: { count: 2 }, c: { count: 2 } } });
    expect(actions(result)).toEqual(["delete prod-b01", "delete prod-b02"]);
    expect(result.roster.nodes).toEqual(before.nodes.filter(({ group }) => group !== "b"));
  });

  it("of 10.20.0.2 does not match 10.20.0.21, and warns", () => {
    const result = plan(living, { remove: ["10.20.0.2", "prod-w0"] });
    expect(result.changes).toEqual([]);
    expect(result.warnings).toEqual([
      expect.stringContaining("10.20.0.2,"),
      expect.stringContaining("prod-w0,"),
    ]);
  });

  it("is made up under a new name, and the old one stays out while it is listed", () => {
    const first = plan(living, { remove: "10.20.0.41" });
    expect(actions(first)).toEqual(["create prod-w04", "delete prod-w01"]);
    expect(actions(plan(first.roster, { nodes: 7, remove: "10.20.0.41" }))).toEqual(["create prod-w05"]);
    expect(actions(plan(first.roster, { nodes: 7 }))).toEqual(["create prod-w01"]);
  });

  it("does not warn about an entry whose node went several departures ago", () => {
    const first = plan(living, { remove: ["prod-w01"] });
    expect(plan(first.roster, { remove: ["prod-w01", "prod-w02"] }).warnings).toEqual([]);
  });

  it("frees an address for the next run only", () => {
    const worker = { addresses: "10.20.0.50-10.20.0.51" };
    const before = rosterWith({ worker, groups: { old: { count: 2 } } });
    const renamed = { worker, groups: { new: { count: 2 } } };
    expect(problemsOf(() => plan(before, renamed))).toMatchObject([{ key: "cluster.groups.new.addresses" }]);
    const emptied = plan(before, { nodes: 3 }).roster;
    expect(nodeOf(plan(emptied, renamed), "prod-new01")?.address).toBe("10.20.0.50");
  });

  it("is recorded until the next one", () => {
    const first = plan(living, { nodes: 5 }).roster;
    const grown = plan(first, { nodes: 7 }).roster;
    expect(grown.cluster.left).toMatchObject([{ name: "prod-w03", serial: 6 }]);
    expect(grown.nodes.find(({ name }) => name === "prod-w03")).toMatchObject({ serial: 7, generation: 1 });
    expect(plan(grown, { nodes: 6 }).roster.cluster.left).toMatchObject([{ name: "prod-w04" }]);
  });

  it("that failed halfway and was taken back registers the node again", () => {
    const halfway = { ...plan(living, { nodes: 5 }).roster, nodes: living.nodes };
    const result = plan(halfway);
    expect(actions(result)).toEqual(["update prod-w03"]);
    expect(workOf(result, "prod-w03")).toMatchObject({ vm: "keep", parts: ["membership"] });
    expect(nodeOf(result, "prod-w03")).toMatchObject({ generation: 1 });
    expect(result.roster.cluster.left).toEqual([]);
  });
});

describe("new names, addresses and pools", () => {
  it("reach new nodes only, with a warning for each", () => {
    const worker = { name: "{env}-node{index}", networkOffset: 100, pools: ["esx1.example.com"] };
    const result = plan(living, { nodes: 7, worker });
    expect(seats(result.roster)).toEqual([...seats(living), "main-node04 10.20.0.104 esx1.example.com"]);
    expect(result.warnings.map((warning) => warning.split(" ")[1])).toEqual(["name", "address", "pool"]);
  });

  it("step over an address that a living node holds", () => {
    const result = plan(living, { nodes: 7, worker: { networkOffset: 38 } });
    expect(result.roster.nodes.at(-1)).toMatchObject({ name: "prod-w06", address: "10.20.0.44" });
  });
});

describe("a lost pool", () => {
  const before = rosterWith({}, pools(1, 1, 1));
  const site = pools(1, { lost: true }, 1);
  const lost = plan(before, {}, site);

  it("has its nodes abandoned, listed and made up elsewhere", () => {
    expect(actions(lost)).toEqual([
      "create prod-m04",
      "create prod-w04",
      "delete prod-m02",
      "delete prod-w02",
    ]);
    expect(layout(lost, "master") + layout(lost, "worker")).not.toContain("B");
    expect(lost.roster.cluster.abandoned.map(({ name }) => name)).toEqual(["prod-m02", "prod-w02"]);
    expect(lost.warnings).toContainEqual(expect.stringContaining("prod-w02 (10.20.0.42) is abandoned"));
  });

  it("keeps their addresses out of use until the run after their release", () => {
    const gone = pools(1, 1, 1);
    gone.pools.splice(1, 1);
    expect(actions(plan(lost.roster, { nodes: 7 }, gone))).toEqual(["create prod-w05"]);
    expect(actions(plan(lost.roster, { nodes: 7, release: "prod-w02" }, gone))).toEqual(["create prod-w05"]);
    const released = plan(lost.roster, { release: "10.20.0.42" }, gone).roster;
    expect(actions(plan(released, { nodes: 7 }, gone))).toEqual(["create prod-w02"]);
  });

  it("evicts again after a run that failed halfway, even if the pool is back", () => {
    const again = plan({ ...lost.roster, nodes: before.nodes }, {}, pools(1, 1, 1));
    expect(again.leaving.map(({ name }) => name)).toEqual(["prod-m02", "prod-w02"]);
    expect(again.roster.cluster.abandoned).toEqual(lost.roster.cluster.abandoned);
  });

  it("can't have a node released before it is evicted", () => {
    expect(problemsOf(() => plan(before, { release: "prod-w02" }, site))).toMatchObject([
      { key: "cluster.release" },
    ]);
  });

  it("warns when it takes the quorum with it", () => {
    const result = plan(rosterWith({}, pools(1, 1)), {}, pools({ lost: true }, 1));
    expect(result.warnings).toContainEqual(expect.stringContaining("etcd has no quorum"));
    expect(lost.warnings.join()).not.toContain("quorum");
  });
});
