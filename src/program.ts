// The Pulumi program: one stack, one cluster.
import { setFlagsFromString } from "node:v8";
import * as pulumi from "@pulumi/pulumi";
import { Cluster } from "./components/cluster.js";
import { stackOptions } from "./components/config.js";
import { refusal } from "./components/verdict.js";
import { resolveSpec } from "./config/index.js";
import type { Spec } from "./model/spec.js";
import { DEFAULT_NAME } from "./state/names.js";

// Left to itself, V8 lets the heap of a large cluster's run grow to several times what is in use.
setFlagsFromString("--heap-growing-percent=30");

/** Pulumi hands a map over as JSON. Anything else is left for the schema to judge. */
function setting(key: string): unknown {
  const text = new pulumi.Config().get(key);
  try {
    return text && /^\s*[{[]/.test(text) ? JSON.parse(text) : text;
  } catch {
    return text;
  }
}

function readSpec(): Spec {
  const options = stackOptions();
  try {
    return resolveSpec(
      { env: setting("env"), cluster: setting("cluster") },
      { ...options, file: options.stack.file },
    );
  } catch (error) {
    throw refusal(DEFAULT_NAME, error);
  }
}

const cluster = new Cluster(DEFAULT_NAME, { spec: readSpec() });

export const {
  name,
  nodes,
  masters,
  workers,
  endpoint,
  kubeconfig,
  knownHosts,
  dnsRecords,
  inventory,
  roster,
} = cluster.outputs;
