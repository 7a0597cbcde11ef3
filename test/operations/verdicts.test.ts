import { describe, expect, it } from "vitest";
import { domainProblems } from "../../src/operations/doctor.js";
import { withoutSecrets } from "../../src/operations/inspect.js";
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
