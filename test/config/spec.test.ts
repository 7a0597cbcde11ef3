import { describe, expect, it } from "vitest";
import { VAULT_DEFAULTS } from "../../src/model/vault-defaults.js";
import { problemsOf } from "../support/problems.js";
import { SITE, specWith } from "../support/specs.js";

const worker = (keys) => specWith({ worker: keys }).groups[1];

describe("a spec", () => {
  it("has every default filled in, and survives JSON", () => {
    const spec = specWith();
    expect(spec).toMatchObject({
      podSubnet: "10.244.0.0/16",
      serviceSubnet: "10.96.0.0/12",
      podNetwork: "flannel",
      bootstrap: "kubeadm",
      placement: "weighted",
      antiAffinity: true,
      protect: false,
      maxUnavailable: 1,
      parallelism: 10,
      drain: { timeoutSeconds: 600, force: false },
      timeouts: { bootSeconds: 600, joinSeconds: 900, readySeconds: 600 },
      environment: {
        network: { gateway: "10.20.0.1" },
        ssh: { user: "drover" },
        supply: { binariesUrl: "https://dl.k8s.io" },
      },
    });
    expect(spec.environment.vault).toEqual({
      ...VAULT_DEFAULTS,
      address: SITE.vaultAddress,
      operatorPolicy: "drover-operator-main.k8s.example.com",
    });
    expect(JSON.parse(JSON.stringify(spec))).toStrictEqual(spec);
  });

  it("has one node's overrides in the model's units", () => {
    const { overrides } = specWith({
      overrides: { "prod-w01": { allocatable: { cpu: 3.5, memory: "6Gi" } } },
    });
    expect(overrides).toEqual({ "prod-w01": { allocatable: { cpuMillis: 3500, memoryMiB: 6144 } } });
  });
});

describe("a group", () => {
  it("takes the environment's keys, then the cluster's, then its own", () => {
    const [, big] = specWith({
      kubelet: { maxPods: 50, evictionHard: { a: "1" }, clusterDNS: ["x"] },
      cloudInit: { packages: ["a"] },
      worker: { cpus: 8, memory: "16Gi", labels: { a: "1", b: "1" } },
      groups: {
        big: {
          count: 1,
          memory: "64Gi",
          addresses: "10.20.0.100",
          labels: { b: "2" },
          kubelet: { evictionHard: { b: "2" }, clusterDNS: ["y"] },
          cloudInit: { packages: ["b"] },
        },
      },
    }).groups;
    expect(big).toMatchObject({ diskGiB: 80, cpus: 8, memoryMiB: 65_536, labels: { a: "1", b: "2" } });
    expect(big?.addressing).toEqual({ addresses: ["10.20.0.100"] });
    expect(big?.kubelet).toEqual({ maxPods: 50, evictionHard: { a: "1", b: "2" }, clusterDNS: ["y"] });
    expect(big?.cloudInit).toEqual({ packages: ["a", "b"] });
  });

  it("inherits a name pattern only where that tells groups apart", () => {
    const groups = { worker: { count: 1 }, big: { count: 1, networkOffset: 60 } };
    const patterns = (name) =>
      specWith({ groups, worker: { name } }).groups.map((group) => group.namePattern);
    expect(patterns("{env}-n{index}")).toEqual(["prod-m{index}", "main-n{index}", "prod-big{index}"]);
    expect(patterns("{group}{index}")).toEqual(["prod-m{index}", "worker{index}", "big{index}"]);
  });
});

describe("keys", () => {
  it.each(["max_unavailable", "max-unavailable", "MaxUnavailable", "MAX_UNAVAILABLE"])(
    "may be spelled %s",
    (key) => {
      expect(specWith({ [key]: 2 }).maxUnavailable).toBe(2);
    },
  );

  it("of users' own maps stay as typed", () => {
    const keys = { Labels: { My_Key: "a", "my-key": "b" }, KUBELET: { max_Pods: 5 } };
    expect(worker(keys)).toMatchObject({ labels: keys.Labels, kubelet: keys.KUBELET });
  });

  it("may not be given in two spellings", () => {
    expect(
      problemsOf(() => specWith({ podSubnet: "10.244.0.0/16", pod_subnet: "10.245.0.0/16" })),
    ).toMatchObject([
      { key: "cluster.podSubnet", message: "is given twice, as podSubnet and as pod_subnet" },
    ]);
  });

  it("that are empty or undefined are left out", () => {
    const empty = {
      kubernetesVersion: "",
      drain: null,
      remove: "",
      replace: null,
      oidc: "",
      worker: { cpus: undefined },
    };
    expect(specWith(empty)).toStrictEqual(specWith());
    expect(worker({ labels: { gpu: null } })?.labels).toEqual({ gpu: "" });
  });
});

describe("values", () => {
  it.each(["8Gi", "8GB", "8 GiB", "8g", "8192", 8192, "8192Mi", "8192MB"])("%j is 8192 MiB", (memory) => {
    expect(worker({ memory })?.memoryMiB).toBe(8192);
  });

  it.each([
    ["1.5Ti", 1536],
    [100, 100],
    ["102400Mi", 100],
  ])("a disk of %j is %i GiB", (disk, gib) => {
    expect(worker({ disk })?.diskGiB).toBe(gib);
  });

  it("may be quoted, and a version may start with v", () => {
    const spec = specWith({
      masters: "3",
      protect: "Yes",
      antiAffinity: "false",
      kubernetesVersion: "v1.33.2",
      placement: "round-robin",
    });
    expect(spec).toMatchObject({
      protect: true,
      antiAffinity: false,
      kubernetesVersion: "1.33.2",
      placement: "roundRobin",
    });
    expect(specWith({ drain: { timeout: "1h30m" } }).drain.timeoutSeconds).toBe(5400);
  });

  it("may be quoted in the kubelet's fields, where those are not text", () => {
    const kubelet = {
      maxPods: "200",
      failSwapOn: "false",
      featureGates: { A: "true" },
      containerLogMaxSize: "1000",
    };
    expect(worker({ kubelet })?.kubelet).toEqual({
      ...kubelet,
      maxPods: 200,
      failSwapOn: false,
      featureGates: { A: true },
    });
  });

  it("may be one string for a list, which is parted only where commas can't belong", () => {
    expect(specWith({ certSANs: "a.example.com, *.b.example.com 10.0.0.1" }).certSANs).toHaveLength(3);
    expect(worker({ addresses: "10.20.0.50 - 10.20.0.51, 10.20.0.60-61" })?.addressing).toEqual({
      addresses: ["10.20.0.50-10.20.0.51", "10.20.0.60-10.20.0.61"],
    });
    expect(worker({ extraNetworks: "Storage, east/Süd" })?.extraNetworks).toEqual([
      { name: "Storage, east/Süd" },
    ]);
  });

  it("give taints with and without a value, and a load balancer its port", () => {
    expect(worker({ taints: ["a=b:NoSchedule", "example.com/c:noexecute"] })?.taints).toEqual([
      { key: "a", value: "b", effect: "NoSchedule" },
      { key: "example.com/c", effect: "NoExecute" },
    ]);
    expect(specWith({ endpoint: null, externalEndpoint: "lb.example.com" }).externalEndpoint).toBe(
      "lb.example.com:6443",
    );
  });
});
