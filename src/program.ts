// The Pulumi program: one stack, one cluster.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import * as pulumi from "@pulumi/pulumi";
import { asRunError, Cluster } from "./components/cluster.js";
import { DEFAULT_NAME } from "./components/names.js";
import { projectDirectory } from "./components/project.js";
import { resolveSpec } from "./config/index.js";
import { InputError } from "./model/errors.js";
import type { Spec } from "./model/spec.js";

/** Pulumi hands a map over as JSON. Anything else is left for the schema to judge. */
function setting(key: string): unknown {
  const text = new pulumi.Config().get(key);
  try {
    return text && /^\s*[{[]/.test(text) ? JSON.parse(text) : text;
  } catch {
    return text;
  }
}

/** The CLI learns the plan, or the refusal, from the program itself. */
function tellCaller(verdict: object): void {
  if (process.env.DROVER_PLAN_FILE) writeFileSync(process.env.DROVER_PLAN_FILE, JSON.stringify(verdict));
}

function tellRefusal(error: unknown): void {
  if (error instanceof InputError) tellCaller({ problems: error.problems });
}

function readSpec(): Spec {
  const directory = projectDirectory();
  const file = join(directory, `Pulumi.${pulumi.getStack()}.yaml`);
  try {
    return resolveSpec({ env: setting("env"), cluster: setting("cluster") }, { directory, file });
  } catch (error) {
    tellRefusal(error);
    throw asRunError(error);
  }
}

const cluster = new Cluster(DEFAULT_NAME, { spec: readSpec(), restore: process.env.DROVER_RESTORE });
cluster.plan.then(tellCaller, (error: Error) => tellRefusal(error.cause));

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
