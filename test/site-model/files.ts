/** The files that stories start from, and how an edit is made to one. */
import { resolveSpec } from "../../src/config/index.js";
import type { Spec } from "../../src/model/spec.js";
import { SITE } from "../support/specs.js";

type Keys = Record<string, unknown>;

/** A stack file with its environment. */
export interface File {
  cluster: Keys;
  env: Keys;
}

/** New values by path, such as `cluster.worker.cpus`. An undefined one takes its key out. */
export type Edit = Record<string, unknown>;

export function edited(file: File, ...edits: Edit[]): File {
  const next = structuredClone(file);
  for (const [path, value] of edits.flatMap((edit) => Object.entries(edit))) {
    const steps = path.split(".");
    const last = steps.pop() ?? "";
    let owner = next as unknown as Keys;
    for (const step of steps) {
      owner[step] ??= {};
      owner = owner[step] as Keys;
    }
    if (value === undefined) delete owner[last];
    else owner[last] = structuredClone(value);
  }
  return next;
}

const specs = new Map<string, Spec>();

export function specOf(file: File) {
  const text = JSON.stringify(file);
  const spec = specs.get(text) ?? resolveSpec(file);
  specs.set(text, spec);
  return spec;
}

export const CLOUD_PROVIDER = { server: "vc", user: "k8s@vsphere.local", password: "x" };

const PLAIN: File = {
  env: SITE,
  cluster: { name: "prod", masters: 3, endpoint: "10.20.0.10", groups: { worker: { count: 3 } } },
};

export const FILES = {
  "three masters": PLAIN,
  "one master": edited(PLAIN, { "cluster.masters": 1, "cluster.maxUnavailable": 2 }),
  "a version, an add-on and a cloud provider": edited(PLAIN, {
    "cluster.kubernetesVersion": "1.36.8",
    "cluster.addons": [{ name: "db", chart: "db", repo: "https://charts.test", version: "1.0.0" }],
    "cluster.cloudProvider": CLOUD_PROVIDER,
    "cluster.overrides.prod-w02.allocatable": { cpu: 1 },
  }),
  "no Kubernetes": edited(PLAIN, { "cluster.bootstrap": "none", "cluster.endpoint": undefined }),
};
