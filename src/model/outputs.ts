import type { Roster } from "./roster.js";

export interface DnsRecord {
  name: string;
  type: "A";
  address: string;
}

/** The outputs of a stack that runs drover's own program, as drover reads them. */
export interface ClusterOutputs {
  name: string;
  /** How many there are. */
  nodes: number;
  /** FQDNs, in index order. */
  masters: string[];
  workers: string[];
  /** The API server's URL. */
  endpoint: string;
  /** A secret. It resolves once every node is Ready and the add-ons are applied. With `bootstrap: none` there is none. */
  kubeconfig: string;
  knownHosts: string;
  dnsRecords: DnsRecord[];
  inventory: string;
  roster: Roster;
}

/** The same, as the stack has them. */
export interface StackOutputs extends Omit<ClusterOutputs, "kubeconfig" | "roster"> {
  /** A secret, and absent with `bootstrap: none`. It resolves once every node is Ready and the add-ons are applied. */
  kubeconfig: string | undefined;
  /** One word, which `parseRoster` and `drover plan --roster` open. */
  roster: string;
}
