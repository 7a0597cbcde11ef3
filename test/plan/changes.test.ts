import { describe, expect, it } from "vitest";
import { networkOf, templateOf } from "../../src/plan/index.js";
import { labelValueOf } from "../../src/plan/records.js";
import { rosterWith, SITE, specWith } from "../support/specs.js";
import { actions, type Keys, network, nodeOf, plan, pools, workOf } from "./planning.js";

const living = rosterWith();
const MASTERS = ["prod-m01", "prod-m02", "prod-m03"];
const WORKERS = ["prod-w01", "prod-w02", "prod-w03"];
const ALL = [...MASTERS, ...WORKERS];
const RACK = ["prod-m01", "prod-m03", "prod-w01", "prod-w03"];
const ONE = ["prod-w01"];
const PEM = "-----BEGIN CERTIFICATE-----\nAAAA\n-----END CERTIFICATE-----";
const override = (keys: Keys) => ({ overrides: { "prod-w01": keys } });
const rack = (keys: Keys) => ({ pools: [{ ...SITE.pools[0], ...keys }, SITE.pools[1]] });

type Edit = [key: string, nodes: string[], cluster: Keys, env?: Keys];

const EDITS: Record<string, Edit[]> = {
  restart: [
    ["cpus", MASTERS, { master: { cpus: 4 } }],
    ["memory", WORKERS, { worker: { memory: "16Gi" } }],
    ["kubernetesVersion", ALL, { kubernetesVersion: "1.37.0" }],
    ["kubelet", ALL, { kubelet: { maxPods: 50 } }],
    ["kubeadm", MASTERS, { kubeadm: { apiServer: { extraArgs: [{ name: "v", value: "2" }] } } }],
    ["certSANs", MASTERS, { certSANs: "api.example.com" }],
    ["endpointName", MASTERS, { endpointName: "api.example.com" }],
    ["oidc", MASTERS, { oidc: { issuerUrl: "https://id.example.com", clientId: "k8s" } }],
    ["imageRepository", ALL, { imageRepository: "mirror.example.com/k8s" }],
    ["allocatable", ONE, override({ allocatable: { cpu: "3500m" } })],
    ["addresses", ONE, override({ externalAddresses: "203.0.113.5" })],
    ["proxy", ALL, {}, { proxy: { https: "http://proxy.example.com:3128" } }],
    ["caCertificates", ALL, {}, { caCertificates: PEM }],
  ],
  update: [
    ["labels.tier", WORKERS, { worker: { labels: { tier: "" } } }],
    ["annotations.note", ONE, override({ annotations: { note: "x" } })],
    ["taints.big:NoSchedule", WORKERS, { worker: { taints: "big:NoSchedule" } }],
    ["disk", WORKERS, { worker: { disk: "100Gi" } }],
    ["routerId", MASTERS, { routerId: 7 }],
    ["kubeProxy", MASTERS, { kubeProxy: { mode: "nftables" } }],
    ["podNetwork", MASTERS, { podNetwork: "none" }],
    ["flannel", MASTERS, { flannel: { image: "mirror.example.com/flannel:v1" } }],
    ["zone", RACK, {}, rack({ zone: "a" })],
    ["registryMirrors", ALL, {}, { registryMirrors: { "docker.io": "https://mirror.example.com" } }],
    ["ntpServers", ALL, {}, { ntpServers: "ntp.example.com" }],
    ["folder", ALL, {}, { folder: "k8s" }],
    ["tags", ALL, {}, { tags: { team: "ops" } }],
    ["customAttributes", ALL, {}, { customAttributes: { owner: "ops" } }],
    ["vault.hostMount", ALL, {}, { vault: { hostMount: "next" } }],
    ["vault.trustedUserMounts", ALL, {}, { vault: { trustedUserMounts: "next" } }],
  ],
};

/** These restart nothing, and touch neither the API, its endpoint, the pod network nor a login. */
const HARMLESS_ON_MASTERS = ["zone", "registryMirrors", "ntpServers", "folder", "tags", "customAttributes"];

const ON_ROLL: Edit[] = [
  ["template", ALL, {}, { template: "ubuntu-2604" }],
  ["network", RACK, {}, rack({ network: "Other" })],
  ["datastore", RACK, {}, rack({ datastore: "other" })],
  ["resourcePool", RACK, {}, rack({ resourcePool: "k8s" })],
  ["gateway", ALL, {}, network({ gateway: "10.20.0.254" })],
  ["dnsServers", ALL, {}, network({ dnsServers: "10.20.0.3" })],
  ["linkedClone", ALL, {}, { linkedClone: true }],
  ["cloudInit", ALL, { cloudInit: { packages: ["htop"] } }],
  ["extraDisks", WORKERS, { worker: { extraDisks: "100Gi" } }],
  ["extraNetworks", WORKERS, { worker: { extraNetworks: "Storage" } }],
  ["providerID", ONE, override({ providerID: "vsphere://1" })],
  ["podCIDR", ONE, override({ podCIDR: "10.244.200.0/24" })],
];

describe.each(Object.entries(EDITS))("an edit that takes a %s", (action, edits) => {
  it.each(edits)("%s", (key, nodes, cluster, env = {}) => {
    const result = plan(living, cluster, env);
    expect(actions(result)).toEqual(nodes.map((node) => `${action} ${node}`));
    for (const { node, risk, reason, values } of result.changes) {
      const risksApi = MASTERS.includes(node) && !HARMLESS_ON_MASTERS.includes(key);
      expect(risk).toBe(risksApi ? "high" : action === "restart" ? "medium" : "low");
      expect(reason).toContain(key);
      expect(Object.keys(values ?? {})).toContain(key);
    }
    expect(result.behind).toEqual([]);
    expect(plan(result.roster, cluster, env).changes).toEqual([]);
  });
});

describe("a NoExecute taint", () => {
  const groups = (taints: string[]) => ({
    groups: { web: { count: 2 }, db: { count: 1, networkOffset: 60, taints } },
  });
  const tainted = { worker: { taints: "big:NoExecute" } };

  it("on all workers is of high risk, and each is drained in its own wave", () => {
    const result = plan(living, tainted);
    expect(result.changes).toMatchObject(
      WORKERS.map((node) => ({ node, risk: "high", reason: expect.stringContaining("evicts its pods") })),
    );
    const work = WORKERS.map((node) => workOf(result, node));
    expect(work).toMatchObject(WORKERS.map(() => ({ before: "drain", parts: ["taints"] })));
    expect(new Set(work.map((each) => each?.wave)).size).toBe(3);
    expect(plan(result.roster, tainted).changes).toEqual([]);
  });

  it("on some workers is of medium risk, as their pods have somewhere to go", () => {
    const result = plan(rosterWith(groups([])), groups(["db:NoExecute"]));
    expect(result.changes).toMatchObject([{ node: "prod-db01", risk: "medium" }]);
    expect(workOf(result, "prod-db01")?.before).toBe("drain");
  });

  it("is taken off with no drain", () => {
    const result = plan(rosterWith(tainted));
    expect(result.changes).toMatchObject(WORKERS.map((node) => ({ node, action: "update", risk: "low" })));
    expect(result.work.filter(({ before }) => before)).toEqual([]);
  });
});

describe("an edit that waits for a roll", () => {
  it.each(ON_ROLL)("%s", (key, nodes, cluster, env = {}) => {
    const result = plan(living, cluster, env);
    expect(result.roster.nodes).toEqual(living.nodes);
    expect(result.changes).toEqual([]);
    expect(result.behind).toEqual(nodes.map((node) => ({ node, keys: [key] })));
  });
});

describe("a change", () => {
  it("is the gravest action, with every reason and value", () => {
    const [change] = plan(living, { worker: { memory: 6000, labels: { tier: "big" } } }).changes;
    expect(change).toEqual({
      node: "prod-w01",
      action: "restart",
      risk: "medium",
      reason: "memory 8Gi -> 6000Mi; labels.tier is set to big",
      values: { memory: { before: "8Gi", after: "6000Mi" }, "labels.tier": { after: "big" } },
    });
  });

  it("of an address override's value needs no restart", () => {
    const before = rosterWith(override({ hostnames: "a.example.com" }));
    expect(actions(plan(before, override({ hostnames: "b.example.com" })))).toEqual(["update prod-w01"]);
    expect(actions(plan(before))).toEqual(["restart prod-w01"]);
  });

  it("is not made by the order of keys", () => {
    const before = rosterWith({ kubelet: { maxPods: 1, evictionHard: { c: "1", d: "2" } } });
    expect(plan(before, { kubelet: { evictionHard: { d: "2", c: "1" }, maxPods: 1 } }).changes).toEqual([]);
  });

  it("is not made by Kubernetes settings under bootstrap: none", () => {
    const before = rosterWith({ bootstrap: "none" });
    expect(before.nodes[0]?.kubernetesVersion).toBe("");
    expect(
      plan(before, { bootstrap: "none", kubernetesVersion: "1.31.0", kubelet: { a: 1 } }).changes,
    ).toEqual([]);
  });
});

describe("a vSphere name that only looks like the right one", () => {
  it.each([
    ["VM\u00A0Network", "a no-break space"],
    ["Zu\u0308rich", "an accent"],
  ])("is warned of: %j", (template, cause) => {
    expect(plan(undefined, {}, { template }).warnings).toEqual([expect.stringContaining(cause)]);
    expect(plan(undefined, {}, { template: template.normalize("NFKC") }).warnings).toEqual([]);
  });
});

describe("a node's record", () => {
  it("has drover's labels, then the group's, then its own", () => {
    const cluster = { worker: { labels: { a: "group", b: "group" } }, ...override({ labels: { b: "own" } }) };
    expect(nodeOf(plan(undefined, cluster, rack({ zone: "east" })), "prod-w01")?.labels).toEqual({
      "node-role.kubernetes.io/worker": "",
      "drover/group": "worker",
      "drover/pool": "Rack-A",
      "topology.kubernetes.io/zone": "east",
      a: "group",
      b: "own",
    });
  });

  it("turns any pool name into a label value of its own", () => {
    const names = [
      "/DC/host/Zürich Süd",
      "東京",
      "大阪",
      "東京 1",
      "大阪 1",
      "x".repeat(70),
      "x".repeat(71),
      "???",
    ];
    const values = names.map(labelValueOf);
    expect(values[0]).toBe("DC-host-Zurich-Sud");
    expect(new Set(values).size).toBe(names.length);
    for (const value of values) expect(value).toMatch(/^[a-z0-9]([\w.-]{0,61}[a-z0-9])?$/i);
  });

  it("taints masters only while there are workers", () => {
    expect(living.nodes[0]?.taints).toEqual([
      { key: "node-role.kubernetes.io/control-plane", effect: "NoSchedule" },
    ]);
    const result = plan(living, { nodes: 3 });
    expect(nodeOf(result, "prod-m01")?.taints).toEqual([]);
    expect(actions(result)).toContain("update prod-m01");
  });

  it("takes template and network from its group, else its pool, else the environment", () => {
    const spec = specWith(
      { worker: { template: "group", network: "group" } },
      pools({ template: "pool", network: "pool" }, 1),
    );
    const places = [
      ["worker", "A"],
      ["master", "A"],
      ["master", "B"],
    ].map(([group, pool]) => ({ name: "n", group, pool }));
    expect(places.map((node) => templateOf(spec, node))).toEqual(["group", "pool", "ubuntu-2404"]);
    expect(places.map((node) => networkOf(spec, node).name)).toEqual(["group", "pool", "VM Network"]);
  });

  it("keeps its disk's size when the key is deleted", () => {
    const result = plan(living, {}, { node: { ...SITE.node, worker: { ...SITE.node.worker, disk: null } } });
    expect(result).toMatchObject({
      roster: { nodes: living.nodes },
      changes: [],
      warnings: [expect.stringContaining("disk")],
    });
  });
});
