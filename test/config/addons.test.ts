import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { loadAddons } from "../../src/config/addon-files.js";
import { withoutSecrets } from "../../src/operations/inspect.js";
import { planCluster } from "../../src/plan/index.js";
import { judgedIn } from "../../src/render/objects.js";
import { rosterWith, specWith } from "../support/specs.js";

const CHART = { name: "a", chart: "a", repo: "https://charts.example.com", version: "1.2.3" };
const CLOUD = { server: "vc.example.com", user: "k8s@vsphere.local", password: "hunter2" };
const CONFIG_MAP = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: one}\n";
const SECRET = CONFIG_MAP.replace("ConfigMap", "Secret");

function load(addons: object[], files: Record<string, string>) {
  const folder = mkdtempSync(join(tmpdir(), "drover-addons-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, "addons", name)), { recursive: true });
    writeFileSync(join(folder, "addons", name), text);
  }
  return loadAddons(specWith({ addons }), folder);
}

describe("the keys", () => {
  test.for([
    [{ addons: [{ name: "a" }] }, "has neither a chart nor manifests"],
    [{ addons: [{ ...CHART, manifests: "addons/a" }] }, "has both a chart and manifests"],
    [{ addons: [{ ...CHART, version: undefined }] }, "the chart a needs a version"],
    [{ addons: [{ ...CHART, version: "^1.2.3" }] }, "an exact version"],
    [{ addons: [{ ...CHART, repo: undefined }] }, "the chart a needs a repo"],
    [{ addons: [{ ...CHART, chart: "addons/a" }] }, "addons.0.repo: has no effect on addons/a"],
    [{ addons: [{ name: "a", manifests: "addons/a", namespace: "b" }] }, "has no effect on manifests"],
    [{ addons: [{ name: "a", manifests: "addons/../a.yaml" }] }, "a path in the project's addons folder"],
    [{ addons: [CHART, CHART] }, "addons.1.name: two add-ons are named a"],
    [{ addons: [{ ...CHART, podNetwork: true }] }, "a second pod network beside flannel"],
    [{ addons: [CHART], bootstrap: "none" }, "cluster.addons: needs Kubernetes"],
    [{ cloudProvider: { ...CLOUD, user: "k8s" } }, "a user with a domain"],
    [{ cloudProvider: { ...CLOUD, password: undefined } }, "cloudProvider.password: is missing"],
    [{ cloudProvider: { ...CLOUD, images: { csi: "a/b:1" } } }, "The images are cpi, driver"],
    [{ cloudProvider: CLOUD, overrides: { "prod-w01": { providerID: "x" } } }, "the cloud provider's"],
  ] as const)("refuse %j", ([cluster, message]) => {
    expect(() => specWith(cluster)).toThrow(message);
  });

  test("never echo a bad password", () => {
    const bad = () => specWith({ cloudProvider: { ...CLOUD, password: "hunter2\nmore" } });
    expect(bad).toThrow("is not one line of text");
    expect(bad).not.toThrow("hunter2");
  });

  test("keep the password and a chart's values out of the roster and of the shown config", () => {
    const cluster = { cloudProvider: CLOUD, addons: [{ ...CHART, values: { key: "hunter2" } }] };
    expect(JSON.stringify([rosterWith(cluster), withoutSecrets(specWith(cluster))])).not.toContain("hunter2");
  });

  test("restart every node for a new cloud provider, and none for its new password", () => {
    const added = planCluster(specWith({ cloudProvider: CLOUD }), rosterWith());
    expect(added.changes.map(({ action }) => action)).toEqual(Array(6).fill("restart"));
    const rotated = specWith({ cloudProvider: { ...CLOUD, password: "other" } });
    expect(planCluster(rotated, added.roster).changes).toEqual([]);
  });
});

test("a custom object waits for its own webhook's workload, and for no other", () => {
  const named = (apiVersion: string, kind: string, name: string, more = {}) => ({
    apiVersion,
    kind,
    metadata: { name },
    ...more,
  });
  const workload = (app: string) =>
    named("apps/v1", "Deployment", app, { spec: { template: { metadata: { labels: { app } } } } });
  const webhooks = [
    {
      rules: [{ apiGroups: ["certs.test"] }],
      clientConfig: { service: { name: "hook", namespace: "default" } },
    },
  ];
  const [certificate, configuration, operator] = [
    named("certs.test/v1", "Certificate", "a"),
    named("admissionregistration.k8s.io/v1", "ValidatingWebhookConfiguration", "a", { webhooks }),
    workload("operator"),
  ];
  const others = [
    named("v1", "Service", "hook", { spec: { selector: { app: "operator" } } }),
    workload("user"),
    named("b.test/v1", "B", "b"),
  ];
  expect([...judgedIn([certificate, configuration, operator, ...others])]).toEqual([
    [certificate, [configuration, operator]],
  ]);
});

describe("the files", () => {
  test("hold no kustomization, even one with a name", () => {
    const files = {
      "a/kustomization.yaml":
        "apiVersion: kustomize.config.k8s.io/v1beta1\nkind: Kustomization\nmetadata: {name: a}\n",
    };
    expect(() => load([{ name: "a", manifests: "addons/a" }], files)).toThrow(
      /kustomization.yaml:1: is a kustomization/,
    );
  });

  test("are read as Kubernetes reads them, from folders and lists too", () => {
    const [{ objects }] = load([{ name: "a", manifests: "addons/a" }], {
      "a/1.yaml": `---\n# empty\n---\n${CONFIG_MAP}data: {day: 2024-05-01, at: 12:30, mode: 0644, dir: .}\nstatus: {}\n`,
      "a/deep/2.json": JSON.stringify({
        kind: "List",
        items: [{ apiVersion: "v1", kind: "Pod", metadata: { name: "two" } }],
      }),
      "a/README.md": "no manifest",
    });
    expect(objects).toEqual([
      {
        apiVersion: "v1",
        kind: "ConfigMap",
        metadata: { name: "one" },
        data: { day: "2024-05-01", at: "12:30", mode: 420, dir: "." },
      },
      { apiVersion: "v1", kind: "Pod", metadata: { name: "two" } },
    ]);
  });

  test.for([
    ["# nothing\n", "addons/a.yaml: holds no object"],
    [`${CONFIG_MAP}---\nkind: Pod\n`, "addons/a.yaml:5: is not a Kubernetes object"],
    [`${CONFIG_MAP}---\n${CONFIG_MAP}`, "addons/a.yaml:5: ConfigMap/one is also at addons/a.yaml:1"],
    [`${SECRET}stringData: {pin: 0123}\n`, "addons/a.yaml:1: stringData.pin: is not text"],
    [`${CONFIG_MAP}data: a: b\n`, /addons\/a\.yaml:4: .*\n {2}Mend the YAML/],
  ] as const)("are refused with their line: %j", ([text, message]) => {
    expect(() => load([{ name: "a", manifests: "addons/a.yaml" }], { "a.yaml": text })).toThrow(message);
  });

  test("give values that later files and the stack file override", () => {
    const addon = { ...CHART, valuesFiles: ["addons/1.yaml", "addons/2.yaml"], values: { a: { z: 3 } } };
    const files = { "1.yaml": "a: {x: 1, w: 1, z: 1}\nlist: [1]", "2.yaml": "a: {w: 2}\nlist: [2]" };
    expect(load([addon], files)[0].values).toEqual({ a: { x: 1, w: 2, z: 3 }, list: [2] });
  });

  test("give a local chart a digest that follows its content and not its checkout", () => {
    const digest = (text: string) =>
      load([{ name: "a", chart: "addons/a" }], { "a/Chart.yaml": "name: a", "a/templates/x.yaml": text })[0]
        .chartDigest;
    expect(digest("one")).toBe(digest("one"));
    expect(digest("one")).not.toBe(digest("two"));
  });
});
