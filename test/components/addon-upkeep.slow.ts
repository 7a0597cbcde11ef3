import { readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { afterAll, beforeAll, expect, test } from "vitest";
import { lockFiles, start } from "../cli/support.js";
import { writeFiles } from "../operations/fleet/support.js";
import { describeUnless } from "../support/needs.js";
import { documents, missingRealApi, type RealApi, SHELVES, shelf, startRealApi } from "./real-api.js";

const PATIENCE = { timeout: 120_000, interval: 300 };
const containers = [{ name: "c", image: "none" }];
const racks = (shortNames: string[]) => ({
  ...SHELVES,
  metadata: { name: "racks.shop.test" },
  spec: { ...SHELVES.spec, names: { kind: "Rack", plural: "racks", shortNames } },
});
const template = { metadata: { labels: { app: "till" } }, spec: { containers } };
const TILL = {
  apiVersion: "apps/v1",
  kind: "StatefulSet",
  metadata: { name: "till" },
  spec: { selector: { matchLabels: template.metadata.labels }, template },
};
const CHART = {
  "addons/store/Chart.yaml": { apiVersion: "v2", name: "store", version: "1.0.0" },
  "addons/store/values.yaml": { notes: { a: "1", b: "2" }, owner: "x", till: false },
  "addons/store/crds/racks.yaml": racks([]),
  "addons/store/templates/note.yaml": `apiVersion: v1
kind: ConfigMap
metadata: {name: note, labels: {owner: {{ required "give an owner" .Values.owner }}, random: {{ randAlpha 9 | quote }} }}
data: {{ toJson .Values.notes }}`,
  "addons/store/templates/till.yaml": `{{ if .Values.till }}\n${documents(TILL)}{{ end }}`,
};

describeUnless(await missingRealApi(), "add-ons in use, against a real API", () => {
  let api: RealApi;
  const shop = { name: "shop", manifests: "addons/shop.yaml" };
  const chart = (values: object, more = {}, ready = "5m") =>
    api.project.configure({
      cluster: {
        timeouts: { ready },
        addons: [shop, { name: "store", chart: "addons/store", values, ...more }],
      },
    });
  const preview = () => api.project.pulumi("preview");
  const names = (kind: string) => api.kubectl(`get ${kind} --output name`).catch(() => "");

  function writeShop(colour: string) {
    const rules = [
      { apiGroups: ["shop.test"], apiVersions: ["*"], operations: ["CREATE"], resources: ["shelves"] },
    ];
    const webhook = {
      name: "a.shop.test",
      clientConfig: { service: { name: "hook", namespace: "default", port: 1 } },
      timeoutSeconds: 1,
      rules,
      sideEffects: "None",
      admissionReviewVersions: ["v1"],
    };
    const objects = [
      { ...shelf("top"), metadata: { name: "top", labels: { colour } } },
      {
        apiVersion: "v1",
        kind: "Pod",
        metadata: { name: "operator", labels: { app: "operator" } },
        spec: { containers, hostNetwork: false },
      },
      {
        apiVersion: "v1",
        kind: "Service",
        metadata: { name: "hook" },
        spec: { selector: { app: "operator" }, ports: [{ port: 1 }] },
      },
      {
        apiVersion: "admissionregistration.k8s.io/v1",
        kind: "ValidatingWebhookConfiguration",
        metadata: { name: "shop" },
        webhooks: [webhook],
      },
      SHELVES,
    ];
    writeFiles(api.project.folder, { [shop.manifests]: documents(...objects) });
  }

  beforeAll(async () => {
    api = await startRealApi([shop]);
    writeFiles(api.project.folder, CHART);
    writeShop("red");
  });
  afterAll(() => api?.dispose());

  test("a custom object waits for its operator, and then for its webhook", async () => {
    const run = api.project.pulumi("up", "--yes", "--skip-preview");
    await expect
      .poll(() => names("pods,validatingwebhookconfigurations"), PATIENCE)
      .toMatch(/operator\n.*shop/);
    const status = {
      phase: "Running",
      conditions: ["PodScheduled", "Initialized", "Ready"].map((type) => ({ type, status: "True" })),
    };
    await api.kubectl(`patch pod operator --subresource status --patch ${JSON.stringify({ status })}`);
    await sleep(4000);
    expect(await names("shelves")).toBe("");
    await api.kubectl(
      `patch validatingwebhookconfiguration shop --patch {"webhooks":[{"name":"a.shop.test","failurePolicy":"Ignore"}]}`,
    );
    const { exitCode, output } = await run;
    expect([exitCode, await names("shelves")], output).toEqual([0, "shelf.shop.test/top"]);
  });

  test("an edit of a manifest goes over one by hand, and spares a controller's fields", async () => {
    await api.kubectl("label shelf top colour=blue --overwrite");
    await api.kubectl("label shelf top size=big --field-manager operator");
    writeShop("green");
    expect((await api.project.preview()).changes).toEqual([expect.stringMatching(/^update Shelf/)]);
    await api.project.up();
    expect(await api.kubectl("get shelf top --output jsonpath={.metadata.labels}")).toBe(
      '{"colour":"green","size":"big"}',
    );
  });

  test("a chart whose install was killed is installed by the next up, and says what it waits for", async () => {
    chart({ till: true });
    const killed = start(api.project, ["drover", "up", "--yes"]);
    await expect.poll(() => names("pods"), PATIENCE).toContain("till-0");
    killed.kill("SIGKILL");
    process.kill(JSON.parse(readFileSync(lockFiles(api.project)[0], "utf8")).pid, "SIGKILL");
    await killed;
    chart({ till: true }, {}, "12s");
    const { output } = await api.project.drover("up", "--yes");
    expect(output).toMatch(/The chart store waits for\s+pod default\/till-0: Pending/);
    chart({ unused: null });
    await api.project.up();
    expect((await api.project.preview()).changes).toEqual([]);
  });

  test("a template that can't render, and a null that would be lost, fail the preview", async () => {
    chart({ owner: false, notes: { b: null } });
    expect(await preview()).toMatchObject({
      exitCode: 1,
      output: expect.stringMatching(/drops nulls: notes.b/),
    });
    writeFiles(api.project.folder, { "addons/store/values.yaml": { notes: {} } });
    chart({});
    expect(await preview()).toMatchObject({
      exitCode: 1,
      output: expect.stringMatching(/can't be rendered: .*give an owner/),
    });
  });

  test("a chart's changed CRD is announced and applied", async () => {
    writeFiles(api.project.folder, { ...CHART, "addons/store/crds/racks.yaml": racks(["rk"]) });
    const shortNames = () =>
      api.kubectl("get crd racks.shop.test --output jsonpath={.spec.names.shortNames}");
    expect((await api.project.drover("preview")).output).toContain(
      "The chart store changes the CRD racks.shop.test",
    );
    expect(await shortNames()).toBe("");
    await api.project.up();
    expect(await shortNames()).toBe('["rk"]');
  });
});
