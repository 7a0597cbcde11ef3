import { describe, expect, it } from "vitest";
import { stringify } from "yaml";
import { planStackFile } from "../../src/config/offline.js";
import { plainVersion } from "../../src/model/sight.js";
import { planCluster } from "../../src/plan/index.js";
import { clusterConfiguration } from "../../src/render/kubeadm.js";
import { mirrorFiles } from "../../src/render/mirrors.js";
import { problemsOf } from "../support/problems.js";
import { rosterWith, SITE, specWith } from "../support/specs.js";
import { project } from "./project.js";

const dns = (address: string) => ({ network: { ...SITE.network, dnsServers: [address] } });
const column = (cluster, field: string) => rosterWith(cluster).nodes.map((node) => node[field]);

describe("addresses", () => {
  it("pass over the gateway, the endpoint and the site's servers", () => {
    const shared = { addresses: "10.20.0.0/24" };
    expect(column({ endpoint: "10.20.0.4", master: shared, worker: shared }, "address")).toEqual(
      [3, 5, 6, 7, 8, 9].map((last) => `10.20.0.${last}`),
    );
    expect(() => specWith({ worker: { addresses: "10.20.0.9-11" } })).toThrow(
      /2 addresses are too few.*10.20.0.10 can't/,
    );
  });

  it("may hold a server that runs on a living node", () => {
    const cluster = { worker: { addresses: "10.20.0.41-43" } };
    const spec = specWith(cluster, { ntpServers: "10.20.0.41" });
    expect(planCluster(spec, rosterWith(cluster)).roster.nodes.at(3).address).toBe("10.20.0.41");
  });

  it("stay ranges, however many groups share them", () => {
    const groups = Object.fromEntries(Array.from({ length: 200 }, (_, at) => [`g${at}`, { count: 1 }]));
    const network = { ...SITE.network, subnet: "10.20.0.0/15" };
    const spec = specWith({ groups, worker: { addresses: "10.21.0.0/16" } }, { network });
    expect(spec.groups[200].addressing).toEqual({ addresses: ["10.21.0.0-10.21.255.255"] });
    expect(new Set(planCluster(spec, undefined).roster.nodes.map(({ address }) => address)).size).toBe(203);
  });

  it.each([
    ["env.network.dnsServers", /10.244.0.53 lies in podSubnet/, dns("10.244.0.53")],
    ["env.proxy", /^10.100.0.1 lies in serviceSubnet/, { proxy: { https: "http://me:pw@10.100.0.1:3128" } }],
  ])("of %s are refused inside the cluster's own ranges", (key, message, env) => {
    expect(problemsOf(() => planCluster(specWith({}, env), undefined))).toMatchObject([
      { key, message: expect.stringMatching(message) },
    ]);
  });

  it("give only a warning there if a living cluster has run with them", () => {
    const roster = rosterWith();
    const living = { ...roster, cluster: { ...roster.cluster, identity: "ca" } };
    const spec = specWith({}, dns("10.96.7.7"));
    expect(planCluster(spec, living, { applied: spec }).warnings.join()).toContain(
      "10.96.7.7 lies in serviceSubnet",
    );
    expect(() => planCluster(spec, living, { applied: specWith() })).toThrow("outside serviceSubnet");
  });

  it("for pods must do while new nodes have joined and others have yet to leave", () => {
    const full = { podSubnet: "10.244.0.0/21", nodes: 8 };
    const plan = (more) =>
      planCluster(specWith({ ...full, remove: ["prod-w01"], ...more }), rosterWith(full));
    expect(() => plan({})).toThrow("ranges for 8 nodes, and during this run there would be 9");
    expect(plan({ nodes: 7 }).leaving).toHaveLength(1);
  });
});

describe("a URL", () => {
  it.each([
    "https://010.0.0.1",
    "https://0x7f.1/a",
    "https://bücher.example.com",
    "https:///example.com",
    "https://example.com:/a",
    "https://example.com\\a",
    "https://me:p@ss@example.com",
    "https://me:100%@example.com",
    "https://example.com/a?b=c",
    "https://example.com/#a",
    "https://example.com/{a,b}",
    "https://example.com/a/../b",
  ])("such as %s, which programs read differently, is refused and not quoted", (binariesUrl) => {
    const [problem] = problemsOf(() => specWith({}, { binariesUrl }));
    expect([problem.key, JSON.stringify(problem).includes("example.com")]).toEqual([
      "env.binariesUrl",
      false,
    ]);
  });

  it.each([
    "https://me:p%40ss@Mirror_1.example.com:8443/a/b@c",
    "http://[fd00::1]:80/k8s",
    "http://10.0.0.1",
  ])("such as %s is taken", (binariesUrl) => {
    expect(specWith({}, { binariesUrl }).environment.supply.binariesUrl).toBe(binariesUrl);
  });

  it.each([
    ["https://harbor.example.com/v2/project", true],
    ["https://nexus.example.com/repository/hub", false],
    ["https://mirror.example.com/v2", false],
  ])("of the mirror %s gets /v2 once", (url, isTakenAsItIs) => {
    const [{ content }] = mirrorFiles(specWith({}, { registryMirrors: { "registry.k8s.io": url } }));
    expect(content.includes("override_path = true")).toBe(isTakenAsItIs);
  });
});

describe("names", () => {
  it("of nodes have hyphens for the cluster's dots, and as many digits as is asked", () => {
    const cluster = {
      name: "shop.dev",
      nodes: 4,
      master: { name: "{cluster}-m{index:1}" },
      worker: { name: "w{Index:3}" },
    };
    expect(column(cluster, "name")).toEqual(["shop-dev-m1", "shop-dev-m2", "shop-dev-m3", "w001"]);
    expect(rosterWith(cluster).cluster.fixed.name).toBe("shop.dev");
  });

  it("are not too long at an index beyond the count", () => {
    const long = { worker: { name: `${"w".repeat(62)}{index:1}` }, nodes: 12 };
    expect(() => planCluster(specWith({ ...long, remove: ["10.20.0.41"] }), rosterWith(long))).toThrow(
      "too long a name",
    );
  });

  it("of Services have the cluster's domain, which is fixed", () => {
    const spec = specWith({ clusterDomain: "shop.internal" });
    expect(clusterConfiguration(spec, "1.34.3").networking.dnsDomain).toBe("shop.internal");
    expect(() => planCluster(spec, rosterWith())).toThrow("cluster.clusterDomain: is fixed");
    expect(planCluster(specWith({ clusterDomain: "cluster.local" }), rosterWith())).toMatchObject({
      changes: [],
      edits: [],
    });
  });

  it("of versions are Kubernetes' own", () => {
    expect(() => specWith({ kubernetesVersion: "1.34.3-1.1" })).toThrow("Write 1.34.3.");
    const { kubernetesVersion } = specWith({ kubernetesVersion: "v1.35.0-rc.0" });
    expect([kubernetesVersion, plainVersion("v1.35.0-rc.0+site")]).toEqual(["1.35.0-rc.0", "1.35.0-rc.0"]);
  });
});

describe("config in Pulumi.yaml", () => {
  const cluster = { name: "prod", masters: 1, nodes: 3 };
  const plan = (shared, own) =>
    planStackFile(
      project(stringify({ config: own }), { "Pulumi.yaml": stringify({ name: "site", config: shared }) }),
      undefined,
    );

  it.each([
    [{ env: "main" }, { "site:cluster": cluster }],
    [{ "site:cluster": { value: cluster }, env: { type: "string", default: "main" } }, {}],
    [
      { env: "other", cluster: { value: { ...cluster, nodes: 9 } } },
      { "site:env": "main", "site:cluster": cluster },
    ],
  ])("%j fills in for what the stack file lacks", (shared, own) => {
    expect(plan(shared, own).roster.nodes).toHaveLength(3);
  });

  it("has its problems named with its own lines", () => {
    expect(
      problemsOf(() => plan({ cluster: { value: { ...cluster, nodez: 1 } } }, { "site:env": "main" })),
    ).toMatchObject([{ file: expect.stringMatching(/Pulumi\.yaml$/), line: 8 }]);
  });
});
