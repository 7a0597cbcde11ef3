import { describe, expect, it } from "vitest";
import { clusterJsonSchema, environmentJsonSchema, type JsonSchema } from "../../src/config/json-schema.js";
import { rowsOf } from "../../src/config/reference.js";
import { groupOf, overrideOf, poolOf } from "../../src/model/lookup.js";
import type { Part } from "../../src/model/parts.js";
import type { NodeRecord } from "../../src/model/roster.js";
import type { Spec } from "../../src/model/spec.js";
import { Codebook, ledgerOf } from "../../src/plan/codebook.js";
import { differingKeys, type Fingerprints, inUse } from "../../src/plan/fingerprint.js";
import { planCluster } from "../../src/plan/index.js";
import * as cluster from "../../src/plan/keys/cluster.js";
import * as environment from "../../src/plan/keys/environment.js";
import { GROUP, OVERRIDE } from "../../src/plan/keys/nodes.js";
import { keyAt, takesSecret } from "../../src/plan/keys/paths.js";
import { KEYS, type ListedKey } from "../../src/plan/keys.js";
import * as settings from "../../src/plan/settings.js";
import { apiServerDefaults } from "../../src/render/api-server.js";
import { backupFiles } from "../../src/render/backups.js";
import { ufwRules } from "../../src/render/firewall.js";
import { keepalivedFile } from "../../src/render/keepalived.js";
import { clusterConfiguration, masterFiles } from "../../src/render/kubeadm.js";
import { kubeletFiles } from "../../src/render/kubelet.js";
import { servingCertificates } from "../../src/render/metrics.js";
import { mirrorFiles } from "../../src/render/mirrors.js";
import { runtimeSettings } from "../../src/render/runtime.js";
import { type Keys, secure, stackOf } from "../config/stacks.js";
import { RECIPIENT, SITE, specWith } from "../support/specs.js";

const OIDC = { issuerUrl: "https://id.example.com", clientId: "k8s" };
const NODES = ["prod-m01", "prod-w01"];
const onBoth = (keys: Keys) => ({ master: keys, worker: keys });
const overridden = (keys: Keys) => ({ overrides: Object.fromEntries(NODES.map((name) => [name, keys])) });
const flag = (name: string, value = "1") => ({ extraArgs: [{ name, value }] });
const nodesOf = (spec: Spec) =>
  planCluster(spec, undefined).roster.nodes.filter(({ name }) => NODES.includes(name));

/** What each part puts on a node. Where no renderer stands between, it is the values that the part is given. */
function rendered(spec: Spec, node: NodeRecord): Partial<Record<Part, unknown>> {
  const { kubernetesVersion: version } = node;
  const { vault, supply } = spec.environment;
  const { internalAddresses, externalAddresses, hostnames } = overrideOf(spec, node);
  const { kubernetesVersion: _, ...cluster } = clusterConfiguration(spec, version);
  const { files, restartFiles } = apiServerDefaults(spec, version);
  return {
    version,
    runtime: runtimeSettings(spec, version),
    kubelet: kubeletFiles(spec, node, node.memoryMiB * 1000),
    trust: [
      vault.userMount,
      vault.hostMount,
      vault.trustedUserMounts.toSorted(),
      vault.trustedHostMounts.toSorted(),
    ],
    time: supply.ntpServers,
    mirrors: mirrorFiles(spec),
    firewall: ufwRules(spec, node.role).filter((rule) => /(7946|2381)$/.test(rule)),
    serving: servingCertificates(spec, node),
    disk: node.diskGiB,
    labels: [node.labels, node.annotations],
    taints: node.taints,
    addresses: [internalAddresses, externalAddresses, hostnames],
    ...(node.role === "master" && {
      controlPlane: [cluster, restartFiles],
      etcd: [cluster.etcd, cluster.imageRepository],
      endpoint: keepalivedFile(spec.endpoint ?? "", "eth0", spec.routerId),
      backups: spec.backups && backupFiles(spec.name, "aaaaaaaa", spec.backups),
      logins: JSON.stringify(files) !== JSON.stringify(restartFiles),
      builtins: [version, cluster.imageRepository, cluster.dns, cluster.proxy, proxyDocument(spec, node)],
    }),
  };
}

function proxyDocument(spec: Spec, node: NodeRecord) {
  return masterFiles(spec, node, node.kubernetesVersion)[0]?.content.split("---\n").at(-1);
}

function fingerprints(spec: Spec, node: NodeRecord): Fingerprints {
  return {
    ...settings.nodeValues(node),
    ...settings.restartSettings(spec, node),
    ...settings.liveSettings(spec, node),
    ...settings.carriedSettings(spec, node),
    ...inUse({ [settings.ETCD]: settings.etcdSettings(spec) }),
  };
}

/** For a master and a worker: the parts whose files an edit changes, and those that its fingerprints name. */
function effectsOf(before: Spec, after: Spec, [oldNodes, newNodes] = [nodesOf(before), nodesOf(after)]) {
  return newNodes.map((node, place) => {
    const old = oldNodes[place] as NodeRecord;
    const [was, is] = [rendered(before, old), rendered(after, node)];
    const keys = differingKeys(fingerprints(before, old), fingerprints(after, node));
    const isResized = keys.includes("cpus") || keys.includes("memory");
    return {
      keys,
      changed: (Object.keys(is) as Part[]).filter(
        (part) => JSON.stringify(was[part]) !== JSON.stringify(is[part]),
      ),
      named: [
        ...keys.flatMap((key) => settings.partsOf(key, node.role)),
        ...(isResized ? settings.resizeParts(after, node) : []),
      ],
    };
  });
}

type Config = [cluster?: Keys, env?: Keys];
type Edit = [before: Config, after: Config];
const set = (cluster: Keys, env?: Keys): Edit => [[], [cluster, env]];
const PEM = `-----BEGIN CERTIFICATE-----\nAAAA\n-----END CERTIFICATE-----`;
const allocatable = overridden({ allocatable: { cpu: 1, memory: "1Gi" } });

/** By path. The edits of one key, taken together, reach every part that it can. */
const EDITS: Record<string, Edit[]> = {
  "env.proxy": [set({}, { proxy: { http: "http://proxy" } })],
  "env.registryMirrors": [set({}, { registryMirrors: { "docker.io": "https://me:pw@mirror" } })],
  "env.registryLogins": [set({}, { registryLogins: { "r.test": { user: "me", password: "pw" } } })],
  "env.ntpServers": [set({}, { ntpServers: "ntp.example.com" })],
  "env.pools.0.zone": [set({}, { pools: SITE.pools.map((pool) => ({ ...pool, zone: pool.type })) })],
  ...Object.fromEntries(
    ["userMount", "hostMount", "trustedUserMounts", "trustedHostMounts"].map((name) => [
      `env.vault.${name}`,
      [set({}, { vault: { [name]: "next" } })],
    ]),
  ),
  "cluster.worker.cpus": [
    set(onBoth({ cpus: 8 })),
    [[allocatable], [{ ...allocatable, ...onBoth({ cpus: 8 }) }]],
  ],
  "cluster.worker.memory": [[[allocatable], [{ ...allocatable, ...onBoth({ memory: "16Gi" }) }]]],
  "cluster.worker.disk": [set(onBoth({ disk: "100Gi" }))],
  "cluster.worker.labels": [set(onBoth({ labels: { a: "b" } }))],
  "cluster.worker.annotations": [set(onBoth({ annotations: { a: "b" } }))],
  "cluster.worker.taints": [set(onBoth({ taints: "a:NoSchedule" }))],
  "cluster.kubelet": [set({ kubelet: { maxPods: 50 } })],
  "cluster.overrides.x.labels": [set(overridden({ labels: { a: "b" } }))],
  "cluster.overrides.x.annotations": [set(overridden({ annotations: { a: "b" } }))],
  "cluster.overrides.x.allocatable": [set(allocatable)],
  "cluster.overrides.x.internalAddresses": [set(overridden({ internalAddresses: "10.1.1.1" }))],
  "cluster.overrides.x.externalAddresses": [set(overridden({ externalAddresses: "10.1.1.1" }))],
  "cluster.overrides.x.hostnames": [set(overridden({ hostnames: "a.test" }))],
  "cluster.kubernetesVersion": [[[{ kubernetesVersion: "1.31.9" }], [{ kubernetesVersion: "1.32.5" }]]],
  "cluster.cloudProvider": [
    set({ cloudProvider: { server: "vc", user: "k8s@vsphere.local", password: "x" } }),
  ],
  "cluster.kubeadm": [
    set({ kubeadm: { apiServer: flag("v") } }),
    set({ kubeadm: { etcd: { local: flag("quota-backend-bytes") } } }),
    set({ kubeadm: { dns: { imageTag: "v1.12.0" } } }),
  ],
  "cluster.certSANs": [set({ certSANs: "a.test" })],
  "cluster.endpointName": [set({ endpointName: "api.test" })],
  "cluster.oidc": [set({ oidc: OIDC })],
  "cluster.imageRepository": [set({ imageRepository: "mirror.example.com/k8s" })],
  "cluster.containerdVersion": [set({ containerdVersion: "2.4.2" })],
  "cluster.backups": [set({ backups: { to: "/mnt/backups", recipients: [RECIPIENT] } })],
  "cluster.loadBalancer": [set({ loadBalancer: { addresses: "10.20.0.200" } })],
  "cluster.metrics": [set({ metrics: true })],
  "cluster.routerId": [set({ routerId: 7 })],
  "cluster.kubeProxy": [set({ kubeProxy: { mode: "ipvs" } })],
};

describe("the table of keys and the renderers", () => {
  const expectAgreement = (edits: ReturnType<typeof effectsOf>[]) => {
    for (const { changed, named } of edits.flat()) expect(named).toEqual(expect.arrayContaining(changed));
    for (const place of NODES.keys()) {
      const all = (side: "changed" | "named") =>
        new Set(edits.flatMap((effects) => effects[place]?.[side] ?? []));
      expect(all("changed")).toEqual(all("named"));
    }
  };

  it.each(Object.entries(EDITS))("agree on the parts that %s changes", (_, edits) => {
    expectAgreement(edits.map(([before, after]) => effectsOf(specWith(...before), specWith(...after))));
  });

  it("agree on the part that env.caCertificates changes", () => {
    const after = specWith();
    after.environment.supply.caCertificates = [PEM];
    expectAgreement([effectsOf(specWith(), after)]);
  });

  const covered = [...Object.keys(EDITS), "env.caCertificates"].map((path) => keyAt(path.split("."))?.key);
  const others = KEYS.filter(
    (key) => !covered.includes(key) && key.change !== "fixed" && key.paths.length > 0,
  );

  it("are compared for every key that has parts, but for the requests, which render nothing", () => {
    expect(others.filter(({ parts }) => parts).map(({ name }) => name)).toEqual(["reboot", "patch", "renew"]);
  });

  it.each(others.map((key) => [key.paths[0], key] as const))("agree that %s changes no file", (_, key) => {
    const before = specWith({
      ...overridden({ labels: { a: "b" } }),
      addons: { name: "db", chart: "oci://example.com/db", version: "1.0.0" },
      cloudProvider: { server: "vc", user: "k8s@vsphere.local", password: "x" },
    });
    const [after, nodes] = [structuredClone(before), nodesOf(before)];
    for (const node of nodes) overwrite(after, node, key);
    expect(after).not.toEqual(before);
    expect(effectsOf(before, after, [nodes, nodes]).flatMap(({ changed }) => changed)).toEqual([]);
  });

  const mirrors = (...names: string[]) => ({
    registryMirrors: Object.fromEntries(names.map((name) => [name, "https://m"])),
  });
  it.each<[string, ...Edit]>([
    ["the order of certSANs", [{ certSANs: "a.test b.test" }], [{ certSANs: "b.test a.test" }]],
    ["the order of registries", [{}, mirrors("a.io", "b.io")], [{}, mirrors("b.io", "a.io")]],
    ...[
      ["kubelet", "resolvConf"],
      ["kubeadm", "encryptionAlgorithm"],
      ["kubeProxy", "mode"],
    ].map(([key, field]): [string, ...Edit] => [
      `the order of fields in ${key}`,
      [{ [key]: { [field]: "a", featureGates: { c: true, d: true } } }],
      [{ [key]: { featureGates: { d: true, c: true }, [field]: "a" } }],
    ]),
    [
      "moving a kubelet field from the cluster to its groups",
      [{ kubelet: { maxPods: 1, eventBurst: 1 } }],
      [{ kubelet: { eventBurst: 1 }, ...onBoth({ kubelet: { maxPods: 1 } }) }],
    ],
  ])("agree that %s changes nothing", (_, before, after) => {
    for (const effect of effectsOf(specWith(...before), specWith(...after)))
      expect(effect).toEqual({ keys: [], changed: [], named: [] });
  });
});

/** Gives a key another value, in the object of the Spec that its table describes. */
function overwrite(spec: Spec, node: NodeRecord, key: ListedKey): void {
  const [field = ""] =
    Object.entries(key.table).find(([field, entry]) => (entry.writtenAs ?? [field])[0] === key.name) ?? [];
  const { environment: site } = spec;
  const owners = new Map<object, unknown>([
    [cluster.CLUSTER, spec],
    [cluster.REQUESTS, spec.requests],
    [cluster.DRAIN, spec.drain],
    [cluster.TIMEOUTS, spec.timeouts],
    [cluster.HOOKS, spec.hooks],
    [cluster.CLOUD_PROVIDER, spec.cloudProvider],
    [cluster.ADDON, spec.addons[0]],
    [environment.ENVIRONMENT, site],
    [environment.SUPPLY, site.supply],
    [environment.NETWORK, site.network],
    [environment.VAULT, site.vault],
    [environment.SSH, site.ssh],
    [environment.POOL, poolOf(spec, node)],
    [GROUP, groupOf(spec, node)],
    [OVERRIDE, overrideOf(spec, node)],
  ]);
  const owner = owners.get(key.table) as Keys;
  owner[field] = Array.isArray(owner[field]) ? ["other"] : "other";
}

describe("the table of keys", () => {
  it("has no key that the schema lacks", () => {
    const cluster = clusterJsonSchema();
    const paths = (root: string, schema: JsonSchema) => rowsOf(schema).map(({ path }) => `${root}.${path}`);
    const written = [
      ...paths("cluster", cluster),
      ...paths("cluster.master", cluster.properties?.master as JsonSchema),
      ...paths("env", environmentJsonSchema()),
    ].map((path) => keyAt(path.replaceAll("[]", "").split("."))?.key);
    expect(KEYS.filter((key) => key.paths.length > 0 && !written.includes(key))).toEqual([]);
  });

  it("gives the fingerprints that rosters already hold", () => {
    const spec = specWith(
      {
        kubelet: { maxPods: 50 },
        certSANs: "b.test a.test",
        routerId: 7,
        ...overridden({ hostnames: "a.test" }),
      },
      { ntpServers: "b a", vault: { trustedUserMounts: "b a" }, proxy: { http: "http://proxy" } },
    );
    const node = nodesOf(spec)[0] as NodeRecord;
    const { restartSettings, bootOf, clusterSettings, fixedOf } = settings;
    expect([restartSettings(spec, node), bootOf(spec, node), clusterSettings(spec), fixedOf(spec)]).toEqual([
      {
        proxy: "sha256:1f98d7ec0256",
        kubelet: "sha256:47332c96464a",
        addresses: "overridden",
        certSANs: "sha256:61a0e81ff2a5",
      },
      {
        template: "ubuntu-2404",
        datacenter: "Main DC",
        poolType: "cluster",
        datastore: "vsan",
        network: "VM Network",
        gateway: "10.20.0.1",
        dnsServers: "10.20.0.2",
        domains: "example.com",
        "ssh.user": "drover",
      },
      {
        "ssh.user": "drover",
        ntpServers: "b, a",
        "vault.userMount": "drover-ssh-user",
        "vault.hostMount": "drover-ssh-host",
        "vault.trustedUserMounts": "a, b",
        routerId: "7",
        podNetwork: "flannel",
        "overrides.prod-m01.addresses": "sha256:3e1c0266fb9d",
        "overrides.prod-w01.addresses": "sha256:3e1c0266fb9d",
      },
      {
        name: "prod",
        domain: "k8s.example.com",
        subnet: "10.20.0.0/24",
        podSubnet: "10.244.0.0/16",
        serviceSubnet: "10.96.0.0/12",
        bootstrap: "kubeadm",
        endpoint: "10.20.0.10",
      },
    ]);
  });

  it("parts live settings into those that a step applies and those that a resource carries", () => {
    const spec = specWith({ routerId: 7 }, { folder: "k8s" });
    const [master, worker] = nodesOf(spec) as [NodeRecord, NodeRecord];
    const mounts = ["vault.userMount", "vault.hostMount"];
    expect(Object.keys(settings.liveSettings(spec, master))).toEqual([...mounts, "routerId"]);
    expect(Object.keys(settings.liveSettings(spec, worker))).toEqual(mounts);
    expect(settings.carriedSettings(spec, master)).toEqual({ folder: "k8s", podNetwork: "flannel" });
  });

  it("restarts only a master's control plane for a renewal", () => {
    expect(settings.partsOf("renew", "worker")).toEqual(["trust", "kubeletCertificates"]);
    expect(settings.partsOf("renew", "master")).toContain("certificates");
  });

  it.each([
    ["env.proxy.http", true],
    ["env.proxy.noProxy.0", false],
    ["env.ca_certificates.1", true],
    ["cluster.addons.values.a", true],
    ["cluster.addons.0.values", false],
    ["cluster.groups.db.Kubelet.a", true],
    ["cluster.groups.kubelet.labels.a", false],
  ])("says whether %s takes a secret", (path, takes) => {
    expect(takesSecret(path.split("."))).toBe(takes);
  });
});

describe("etcd's digest", () => {
  it("is concealed in a roster if it covers a secret, and still tells of a new one", () => {
    const specOf = (password: string) =>
      stackOf({
        kubeadm: { etcd: { local: { extraEnvs: [{ name: "A", value: secure(password) }] } } },
      }).spec();
    const [spec, next] = [specOf("hunter2"), specOf("swordfish")];
    const { roster } = planCluster(specWith(), undefined);
    const etcd = settings.etcdSettings(spec) ?? "";
    const plain = { ...roster, nodes: roster.nodes.map((node) => ({ ...node, settings: { etcd } })) };
    const ledger = ledgerOf(spec, undefined);
    const stored = new Codebook(spec, ledger).conceal(plain);
    const readWith = (today: Spec) => new Codebook(today, ledgerOf(today, stored, ledger)).reveal(stored);
    expect(JSON.stringify(stored)).not.toContain(etcd);
    expect(readWith(spec).nodes[0]?.settings.etcd).toBe(etcd);
    expect(readWith(next).nodes[0]?.settings.etcd).not.toBe(settings.etcdSettings(next));
  });
});
