// A project whose add-ons are applied by the real Kubernetes provider, to a real API server with its controllers.
// The VMs and the steps are stand-ins, and no pod ever runs.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { stringify } from "yaml";
import { ensurePrograms } from "../../src/lab/programs.js";
import { kubernetes } from "../../src/lab/supply/kubernetes.js";
import { obtain } from "../../src/lab/supply/obtain.js";
import { KUBERNETES_VERSION } from "../../src/lab/supply/recipes.js";
import { writeFiles } from "../operations/fleet/support.js";
import { missingApiServer, startApiServer } from "../operations/watch/api-server.js";
import { Project } from "../support/engine.js";
import { furnish } from "../support/furnished-api.js";
import { missingPrograms } from "../support/needs.js";

const PROVIDER = "pulumi-resource-kubernetes";
const CONTROLLERS = `namespace garbagecollector serviceaccount root-ca-cert-publisher persistentvolume-binder
  pv-protection pvc-protection statefulset`;

export async function missingRealApi() {
  return (await missingPrograms("pulumi", PROVIDER)) ?? (await missingApiServer());
}

export function documents(...objects: object[]): string {
  return objects.map((object) => stringify(object, { aliasDuplicateObjects: false })).join("---\n");
}

export async function startRealApi(addons: object[]) {
  const undo: (() => unknown)[] = [];
  const { config, stop } = await startApiServer([], (each) => undo.push(each));
  await furnish(config, ["dev-m01", "dev-w01", "dev-w02"]);
  const project = await Project.create({
    cluster: { podNetwork: "none", addons },
    programs: { [PROVIDER]: [join(await ensurePrograms([PROVIDER]), PROVIDER)] },
  });
  undo.push(() => project.dispose());
  const [{ server, caFile }] = config.clusters;
  const cluster = { server, "certificate-authority-data": readFileSync(String(caFile), "base64") };
  const admin = {
    apiVersion: "v1",
    kind: "Config",
    "current-context": "test",
    clusters: [{ name: "test", cluster }],
    users: [{ name: "test", user: { token: "admin" } }],
    contexts: [{ name: "test", context: { cluster: "test", user: "test" } }],
  };
  writeFiles(project.vcenter.folder, { "kubeconfig.json": JSON.stringify(admin) });
  const kubeconfig = `--kubeconfig=${join(project.vcenter.folder, "kubeconfig.json")}`;
  const programs = await obtain(kubernetes(KUBERNETES_VERSION));
  const flags = [
    kubeconfig,
    "--secure-port=0",
    "--leader-elect=false",
    `--controllers=${CONTROLLERS.split(/\s+/)}`,
  ];
  const options = { reject: false, stdio: "ignore", killSignal: "SIGKILL" } as const;
  const controllers = execa(join(programs, "kube-controller-manager"), flags, options);
  undo.push(() => controllers.kill());

  /** `words` are parted by spaces. */
  async function kubectl(words: string, input?: string): Promise<string> {
    const env = { HOME: project.folder };
    return (await execa(join(programs, "kubectl"), [kubeconfig, ...words.split(" ")], { input, env })).stdout;
  }
  async function dispose(): Promise<void> {
    for (const each of undo.reverse()) await each();
  }
  return { project, kubectl, stopApi: stop, dispose };
}

export type RealApi = Awaited<ReturnType<typeof startRealApi>>;

export function volume(name: string) {
  const spec = {
    capacity: { storage: "1Gi" },
    accessModes: ["ReadWriteOnce"],
    hostPath: { path: `/${name}` },
  };
  return { apiVersion: "v1", kind: "PersistentVolume", metadata: { name }, spec };
}

/** It binds to the volume `volumeName`. */
export function claim(name: string, volumeName: string, more: object = {}) {
  const spec = {
    accessModes: ["ReadWriteOnce"],
    resources: { requests: { storage: "1Gi" } },
    volumeName,
    ...more,
  };
  return { apiVersion: "v1", kind: "PersistentVolumeClaim", metadata: { name }, spec };
}

export const SHELVES = {
  apiVersion: "apiextensions.k8s.io/v1",
  kind: "CustomResourceDefinition",
  metadata: { name: "shelves.shop.test" },
  spec: {
    group: "shop.test",
    scope: "Namespaced",
    names: { kind: "Shelf", plural: "shelves" },
    versions: [{ name: "v1", served: true, storage: true, schema: { openAPIV3Schema: { type: "object" } } }],
  },
};

export function shelf(name: string) {
  return { apiVersion: "shop.test/v1", kind: "Shelf", metadata: { name } };
}
