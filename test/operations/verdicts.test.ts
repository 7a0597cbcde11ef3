import { describe, expect, it } from "vitest";
import { domainProblems } from "../../src/operations/doctor.js";
import { withoutSecrets } from "../../src/operations/inspect.js";
import { statusOf } from "../../src/operations/live/status.js";
import { settlePending } from "../../src/operations/recovery/pending.js";
import { mismatchesOf } from "../../src/operations/restore.js";
import { rosterWith, SITE, specWith } from "../support/specs.js";

describe("a backup fits a cluster", () => {
  const cluster = { ...rosterWith({ kubernetesVersion: "1.34.3" }).cluster, identity: "sha256:a" };
  const backup = (kubernetesVersion: string, identity = "sha256:a", name = "prod") => ({
    identity,
    manifest: { format: 1, cluster: name, kubernetesVersion, createdAt: "" },
  });

  it.each([
    ["1.34.9", 0],
    ["v1.33.0", 0],
    ["1.32.9", 1],
    ["1.35.0", 1],
    ["", 1],
  ])("by version: %s has %i objections", (version, count) => {
    expect(mismatchesOf(backup(version), cluster)).toHaveLength(count);
  });

  it("by its data, where that is known of both", () => {
    const empty = { ...backup("1.34.3"), dataId: "uid-2" };
    expect(mismatchesOf(empty, { ...cluster, dataId: "uid-1" })[0].message).toContain("but not its data");
    expect(mismatchesOf(empty, { ...cluster, dataId: "uid-2" })).toEqual([]);
    expect(mismatchesOf(empty, cluster)).toEqual([]);
  });

  it("by identity, and by name only where the stack has none", () => {
    expect(mismatchesOf(backup("1.34.3", "sha256:b"), cluster)[0].message).toContain("another cluster");
    const blank = { ...cluster, identity: undefined };
    expect(mismatchesOf(backup("1.34.3", "sha256:b"), blank)).toEqual([]);
    expect(mismatchesOf(backup("1.34.3", "sha256:b", "test"), blank)).toHaveLength(1);
  });
});

describe("status", () => {
  const roster = rosterWith();
  const node = (name: string, status = "True") => ({
    metadata: { name },
    status: { conditions: [{ type: "Ready", status }] },
  });
  const members = roster.nodes
    .slice(0, 3)
    .map(({ name, address }) => ({ id: name, name, address, healthy: true, learner: false }));

  it("names each thing that is unwell", () => {
    const nodes = [
      ...["m01", "m02", "m03", "w01"].map((name) => node(`prod-${name}`)),
      node("prod-w02", "Unknown"),
    ];
    const expiry = new Map([
      ["prod-m01", { ssh: "2030-01-20T00:00:00Z" }],
      ["prod-m02", { ssh: "2030-03-01T00:00:00Z" }],
    ]);
    const etcd = [members[0], { ...members[1], healthy: false }];
    expect(
      statusOf(roster, { nodes, etcd, expiry, failures: [] }, Date.parse("2030-01-01")).problems,
    ).toEqual(
      [
        "prod-w02 is NotReady",
        "prod-w03 is missing",
        "10.20.0.22 is not healthy",
        "prod-m03 is no member",
        "certificate of prod-m01",
      ].map((text) => expect.stringContaining(text)),
    );
  });

  it("is not healthy while an upgrade is half done", () => {
    const nodes = roster.nodes.map(({ name }) => {
      const kubeletVersion = name === "prod-w03" ? "v1.33.5" : `v${roster.cluster.kubernetesVersion}+site.1`;
      return { ...node(name), status: { ...node(name).status, nodeInfo: { kubeletVersion } } };
    });
    expect(statusOf(roster, { nodes, etcd: members, expiry: new Map(), failures: [] }).problems).toEqual([
      expect.stringContaining("prod-w03 runs Kubernetes 1.33.5, not 1.34.3"),
    ]);
  });

  it("lists the nodes in order, however the state has them", () => {
    const shuffled = { ...roster, nodes: roster.nodes.toReversed() };
    const { nodes } = statusOf(shuffled, { etcd: [], expiry: new Map(), failures: [] });
    expect(nodes.map(({ name }) => name)).toEqual(roster.nodes.map(({ name }) => name));
  });

  it("calls no node missing when the API did not answer", () => {
    const { nodes, problems } = statusOf(roster, { etcd: [], expiry: new Map(), failures: ["API: down"] });
    expect([new Set(nodes.map(({ state }) => state)), problems]).toEqual([
      new Set(["unknown"]),
      ["API: down"],
    ]);
  });
});

describe("failure domains", () => {
  const pools = ["A", "B", "C"].map((name) => ({ type: "cluster", name, datastore: "vsan" }));

  it("are enough with three pools, unless two of them share a zone", () => {
    expect(domainProblems(rosterWith({}, { pools: SITE.pools }))[0].message).toContain("losing Rack A");
    expect(domainProblems(rosterWith({}, { pools }))).toEqual([]);
    const zoned = pools.map((pool) => ({ ...pool, zone: pool.name === "C" ? "west" : "east" }));
    expect(domainProblems(rosterWith({}, { pools: zoned }))[0].message).toContain("losing east");
  });
});

describe("the applied config", () => {
  it("hides free-form values and the logins in URLs", () => {
    const spec = specWith({ cloudInit: { runcmd: ["echo hunter2"] } });
    spec.environment.supply.binariesUrl = "https://me:hunter2@mirror.test/";
    const text = JSON.stringify(withoutSecrets(spec));
    expect(text).not.toContain("hunter2");
    expect(text).toContain("https://[secret]@mirror.test/");
  });
});

describe("the steps that a killed run left open", () => {
  const type = "vsphere:index/virtualMachine:VirtualMachine";
  const settle = (resources, pending, found = {}) =>
    settlePending({ deployment: { resources, pending_operations: pending } }, new Map(Object.entries(found)));

  it("put a replacement's new VM in the old one's place, before what depends on it", () => {
    const resources = [
      { urn: "vm", type, id: "old" },
      { urn: "trust", type: "c", dependencies: ["vm"] },
      { urn: "drain", type: "c" },
    ];
    const pending = [{ type: "creating", resource: { urn: "vm", type, dependencies: ["drain"] } }];
    const { exported, doubtful } = settle(resources, pending, { vm: "new" });
    expect(exported.deployment.resources.map(({ urn, id }) => id ?? urn)).toEqual(["drain", "new", "trust"]);
    expect(doubtful).toEqual(["vm"]);
  });

  it("drop a clone that made nothing and a command, and doubt a VM that was being deleted", () => {
    const going = { urn: "going", type };
    const pending = [
      { type: "creating", resource: { urn: "vm", type } },
      { type: "creating", resource: { urn: "join", type: "c" } },
      { type: "deleting", resource: going },
    ];
    expect(settle([going], pending)).toEqual({
      exported: { deployment: { resources: [going] } },
      doubtful: ["going"],
    });
  });
});
