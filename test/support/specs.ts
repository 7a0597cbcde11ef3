import { resolveSpec } from "../../src/config/index.js";
import { planCluster } from "../../src/plan/index.js";

type Keys = Record<string, unknown>;

/** A site with two pools weighted 2:1. Masters start at 10.20.0.21 and workers at 10.20.0.41. */
export const SITE = {
  name: "main",
  datacenter: "Main DC",
  domain: "k8s.example.com",
  template: "ubuntu-2404",
  vaultAddress: "https://vault.example.com:8200",
  network: {
    name: "VM Network",
    subnet: "10.20.0.0/24",
    dnsServers: ["10.20.0.2"],
    domains: ["example.com"],
  },
  node: {
    master: { networkOffset: 20, cpus: 2, memory: 4096 },
    worker: { networkOffset: 40, cpus: 4, memory: "8Gi", disk: "80Gi" },
  },
  pools: [
    { type: "cluster", name: "Rack A", datastore: "vsan", weight: 2 },
    { type: "host", name: "esx1.example.com", datastore: "local1", weight: 1 },
  ],
};

/**
 * A valid Spec of prod-m01 to prod-m03 and prod-w01 to prod-w03. The arguments are config keys as in
 * a stack file and an environment file; each takes the place of the top-level key of its name.
 */
export function specWith(cluster: Keys = {}, env: Keys = {}) {
  const size = "groups" in cluster ? {} : { nodes: 6 };
  return resolveSpec({
    env: { ...SITE, ...env },
    cluster: { name: "prod", masters: 3, endpoint: "10.20.0.10", ...size, ...cluster },
  });
}

/** The roster of a new cluster. */
export function rosterWith(cluster: Keys = {}, env: Keys = {}) {
  return planCluster(specWith(cluster, env), undefined).roster;
}

/** It has the form of an age public key. */
export const RECIPIENT = `age1${"q".repeat(58)}`;
