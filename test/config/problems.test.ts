import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { resolveSpec } from "../../src/config/index.js";
import { clusterSchema } from "../../src/config/schema/cluster.js";
import { environmentSchema } from "../../src/config/schema/environment.js";
import { nodeSchema } from "../../src/config/schema/node.js";
import { describeProblem, InputError } from "../../src/model/errors.js";
import { planCluster } from "../../src/plan/index.js";
import { problemsOf } from "../support/problems.js";
import { SITE, specWith } from "../support/specs.js";

const network = (keys) => ({ network: { ...SITE.network, ...keys } });
const pool = (keys) => ({ pools: [{ ...SITE.pools[0], ...keys }] });
const two = (big) => ({ groups: { worker: { count: 3 }, big: { count: 2, ...big } } });
const podRanges = (first, second) => ({
  overrides: { "prod-w01": { podCIDR: first }, "prod-w02": { podCIDR: second } },
});
const apiFlags = (extraArgs) => ({ kubeadm: { apiServer: { extraArgs } } });

describe("one mistake gives one problem", () => {
  it.each<[string, string, object, object?]>([
    ["cluster.nodes", "at least 3 nodes", { masters: 1, nodes: 2 }],
    ["cluster.nodes", "counts the masters too", { masters: 5, nodes: 4 }],
    ["cluster.nodes", "from 0 to 5000", { nodes: 1e9 }],
    ["cluster.nodes", "together with groups", { nodes: 6, groups: { worker: { count: 3 } } }],
    ["cluster.groups", "limit of 5000", { groups: { a: { count: 5000 } } }],
    ["cluster.masters", "from 1 to", { masters: 0 }],
    ["cluster.masters", "need an endpoint", { endpoint: null }],
    ["cluster.name", "is missing", { name: null }],
    ["cluster.name", "lower-case", { name: "Prod_1" }],
    ["cluster.endpiont", "Did you mean endpoint?", { endpiont: "x" }],
    ["cluster.worker.cpu", "Did you mean cpus?", { worker: { cpu: 2 } }],
    ["cluster.worker.maxSurge", "Did you mean cluster.maxSurge, or max?", { worker: { maxSurge: 1 } }],
    ["cluster.zzz", "The keys here are name,", { zzz: 1 }],
    ["cluster.drain", "not a map", { drain: "10m" }],
    ["cluster.drain.timeout", "no unit", { drain: { timeout: 10 } }],
    ["cluster.protect", "true or false", { protect: "maybe" }],
    ["cluster.renew", "Delete the request", { renew: false }],
    ["cluster.kubernetesVersion", "number 1.3", { kubernetesVersion: 1.3 }],
    ["cluster.kubernetesVersion", "no patch number", { kubernetesVersion: "1.34" }],
    ["cluster.kubernetesVersion", "older than", { kubernetesVersion: "1.30.9" }],
    ["cluster.worker.memory", "only 8 MiB\n  Write 8Gi", { worker: { memory: 8 } }],
    ["cluster.worker.memory", "multiple of 4", { worker: { memory: 4097 } }],
    ["cluster.worker.disk", "could be MiB or GiB", { worker: { disk: 81_920 } }],
    ["cluster.worker.min", "above max", { worker: { min: 5, max: 4 } }],
    ["cluster.worker.labels.a b", "[prefix/]name", { worker: { labels: { "a b": "c" } } }],
    ["cluster.worker.labels.v", "Put it in quotes", { worker: { labels: { v: 1.1 } } }],
    ["cluster.worker.taints.0", "key=value:Effect", { worker: { taints: "a=b" } }],
    ["cluster.worker.taints", "twice", { worker: { taints: ["a=b:NoSchedule", "a=c:NoSchedule"] } }],
    ["cluster.worker.pools", "Did you mean Rack A?", { worker: { pools: "rack a" } }],
    ["cluster.worker.name", "not a host name", { worker: { name: "w_{index}" } }],
    ["cluster.worker.name", "has no {index}", { worker: { name: "node" } }],
    ["cluster.worker.name", "{n} is not a placeholder", { worker: { name: "w{n}" } }],
    ["cluster.worker.name", "both have a node named prod-m01", { worker: { name: "{cluster}-m{index}" } }],
    ["cluster.groups.big.count", "is missing", { groups: { big: null } }],
    ["cluster.groups.Big", "lower-case", { groups: { Big: { count: 1 } } }],
    ["env.node.worker.networkOffset", "already an address of the group worker", two({})],
    ["cluster.groups.big.addresses", "10.20.0.43 is already", two({ addresses: "10.20.0.43-10.20.0.50" })],
    ["cluster.groups.big.addresses", "too few", two({ addresses: "10.20.0.50" })],
    ["cluster.groups.big.addresses", "outside the subnet", two({ addresses: "10.21.0.1-10.21.0.9" })],
    ["cluster.groups.big.addresses", "together with", two({ addresses: "10.20.0.50-59", networkOffset: 60 })],
    ["cluster.groups.big.addresses.0", "runs backwards", two({ addresses: "10.20.0.59-10.20.0.50" })],
    ["cluster.master.networkOffset", "the gateway", { master: { networkOffset: 0 } }],
    ["cluster.master.networkOffset", "the endpoint", { master: { networkOffset: 8 } }],
    ["cluster.master.networkOffset", "the broadcast address", { master: { networkOffset: 252 } }],
    ["cluster.master.addresses", "has no addresses", {}, { node: { worker: SITE.node.worker } }],
    ["cluster.endpoint", "outside the subnet", { endpoint: "10.30.0.10" }],
    ["cluster.endpoint", "octal", { endpoint: "10.20.0.010" }],
    ["cluster.externalEndpoint", "together with endpoint", { externalEndpoint: "lb.example.com" }],
    ["cluster.podSubnet", "overlaps the node subnet", { podSubnet: "10.20.0.0/16" }],
    ["cluster.serviceSubnet", "overlaps podSubnet", { serviceSubnet: "10.244.0.0/20" }],
    ["cluster.podSubnet", "for 4 nodes, and the cluster has 6\n  Use a /21", { podSubnet: "10.244.0.0/22" }],
    ["cluster.overrides.prod-w02.podCIDR", "not inside", podRanges("10.244.1.0/24", "10.245.0.0/24")],
    ["cluster.overrides.prod-w02.podCIDR", "overlaps", podRanges("10.244.2.0/23", "10.244.3.0/24")],
    ["cluster.kubeadm.networking", "use cluster.podSubnet", { kubeadm: { networking: {} } }],
    ["cluster.kubeadm.etcd.external", "set by drover", { kubeadm: { etcd: { external: {} } } }],
    ["cluster.kubeadm.apiServer.extraArgs", "is a list", apiFlags({ v: "2" })],
    [
      "cluster.kubeadm.apiServer.extraArgs.0",
      "serviceSubnet",
      apiFlags([{ name: "service-cluster-ip-range", value: "x" }]),
    ],
    ["cluster.kubelet.providerID", "set by drover", { kubelet: { providerID: "x" } }],
    ["env.pools", "has no pool", {}, { pools: [] }],
    ["env.pools", "is missing", {}, { pools: null }],
    ["env.pools.0", "neither datastore", {}, pool({ datastore: null })],
    ["env.pools.0.type", "cluster or host", {}, pool({ type: "rack" })],
    ["env.pools.0.weight", "whole number", {}, pool({ weight: -1 })],
    ["env.pools.1.name", "two pools", {}, { pools: [SITE.pools[0], SITE.pools[0]] }],
    ["env.network.subnet", "Write 10.20.0.0/24", {}, network({ subnet: "10.20.0.5/24" })],
    ["env.network.gateway", "not a host address", {}, network({ gateway: "10.21.0.1" })],
    ["env.vaultAddress", "https://", {}, { vaultAddress: "vault.example.com" }],
    ["env.ssh.jumpHost", "[user@]host", {}, { ssh: { jumpHost: "-v" } }],
    ["env.caCertificates.0", "PEM", {}, { caCertificates: "ca.pem" }],
    ["env.folder", "one line", {}, { folder: "a\nb" }],
  ])("%s: %s", (key, text, cluster, env = {}) => {
    const problems = problemsOf(() => specWith({ ...cluster }, { ...env }));
    expect(problems.map((problem) => problem.key)).toEqual([key]);
    expect(problems.map(describeProblem)[0]).toContain(text);
  });
});

describe("validation", () => {
  it("reports bad values, unknown keys and clashes together", () => {
    const cluster = {
      protekt: true,
      worker: { memory: 8 },
      endpoint: "10.20.0.41",
      podSubnet: "10.96.0.0/16",
    };
    expect(
      problemsOf(() => specWith(cluster, { linkedClone: 7 }))
        .map(({ key }) => key)
        .sort(),
    ).toEqual([
      "cluster.protekt",
      "cluster.serviceSubnet",
      "cluster.worker.memory",
      "env.linkedClone",
      "env.node.worker.networkOffset",
    ]);
  });

  it("lets a smaller range for each node make room for more nodes", () => {
    const kubeadm = { controllerManager: { extraArgs: [{ name: "node-cidr-mask-size", value: "26" }] } };
    expect(specWith({ podSubnet: "10.244.0.0/22", kubeadm }).podSubnet).toBe("10.244.0.0/22");
  });

  it("says what is missing when there is no config at all", () => {
    const problems = problemsOf(() => resolveSpec({ env: undefined, cluster: undefined }));
    expect(problems.map(({ key }) => key)).toEqual(["env", "cluster"]);
  });

  it("does not echo a proxy's password", () => {
    const problems = problemsOf(() => specWith({}, { proxy: { http: "me:hunter2@proxy" } }));
    expect(JSON.stringify(problems)).not.toContain("hunter2");
  });

  it("answers any value at any key with a plan or a refusal, never a crash", () => {
    const junk = (schema) =>
      fc.dictionary(fc.constantFrom(...Object.keys(schema.shape)), fc.jsonValue({ maxDepth: 2 }), {
        maxKeys: 1,
      });
    fc.assert(
      fc.property(junk(clusterSchema), junk(nodeSchema), junk(environmentSchema), (cluster, worker, env) => {
        try {
          expect(
            planCluster(specWith({ worker, ...cluster }, env), undefined).changes.length,
          ).toBeGreaterThan(2);
        } catch (error) {
          expect(error).toBeInstanceOf(InputError);
        }
      }),
      { seed: 20_260_101, numRuns: 1500 },
    );
  });
});
