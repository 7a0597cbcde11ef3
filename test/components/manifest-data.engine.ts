import { afterAll, beforeAll, expect, test } from "vitest";
import { until } from "../cli/support.js";
import { writeFiles } from "../operations/fleet/support.js";
import { ROLE_LABEL } from "../support/furnished-api.js";
import { describeUnless } from "../support/needs.js";
import {
  claim,
  documents,
  missingRealApi,
  type RealApi,
  SHELVES,
  shelf,
  startRealApi,
  volume,
} from "./real-api.js";

const SHOP = { name: "shop", manifests: "addons/shop.yaml", wait: false };
const namespace = (name: string) => ({ apiVersion: "v1", kind: "Namespace", metadata: { name } });
const settings = (metadata: object, data: object = { ours: "1" }) => ({
  apiVersion: "v1",
  kind: "ConfigMap",
  metadata,
  data,
});

function database(serviceName: string) {
  const labels = { app: "db" };
  const { metadata, spec } = claim("data", "of-db");
  return {
    apiVersion: "apps/v1",
    kind: "StatefulSet",
    metadata: { name: "db" },
    spec: {
      serviceName,
      selector: { matchLabels: labels },
      template: { metadata: { labels }, spec: { containers: [{ name: "db", image: "db" }] } },
      persistentVolumeClaimRetentionPolicy: { whenDeleted: "Delete" },
      volumeClaimTemplates: [{ metadata, spec }],
    },
  };
}

const OBJECTS: Record<string, object | undefined> = {
  shop: namespace("shop"),
  stall: namespace("stall"),
  inStall: settings({ name: "prices", namespace: "stall" }),
  shelves: SHELVES,
  ownShelf: shelf("own"),
  volume: volume("stock"),
  claim: claim("stock", "stock"),
  database: database("db"),
  takenOver: settings({ name: "shared" }),
  secret: { apiVersion: "v1", kind: "Secret", metadata: { name: "paths" }, stringData: { dir: "." } },
};

describeUnless(await missingRealApi(), "an edit of a manifest, against a real API", () => {
  let api: RealApi;

  function edit(changes: typeof OBJECTS = {}) {
    const objects = Object.values({ ...OBJECTS, ...changes }).filter((object) => object !== undefined);
    writeFiles(api.project.folder, { [SHOP.manifests]: documents(...objects) });
    api.project.configure({ cluster: { addons: [SHOP] } });
  }
  const refusals = (output: string) =>
    [...new Set(output.match(/\w+ \S+ (is in no|must be made).*\.$/gm))].sort();

  beforeAll(async () => {
    api = await startRealApi([SHOP]);
    await api.kubectl("create configmap shared --from-literal theirs=1");
    await api.kubectl("create --filename -", documents(volume("of-db")));
    edit();
    await api.project.up();
    await api.kubectl("create --namespace shop secret generic orders --from-literal a=1");
    await api.kubectl("create --filename -", documents(shelf("theirs")));
    await api.kubectl("wait --for jsonpath={.status.phase}=Bound --timeout 120s pvc/stock");
    await api.kubectl("wait --for create --timeout 120s pvc/data-db-0");
  });
  afterAll(() => api?.dispose());

  test("is refused, with all that would be lost, when the add-on is taken out under plain pulumi", async () => {
    api.project.configure({ cluster: { addons: [] } });
    const run = await api.project.failingUp();
    const gone = "is in no manifest any more. It is not deleted, because";
    expect(refusals(run.output)).toEqual([
      `ConfigMap default/shared ${gone} it was there before the add-on.`,
      `CustomResourceDefinition shelves.shop.test ${gone} it holds Shelf default/theirs.`,
      `Namespace shop ${gone} it holds Secret shop/orders.`,
      `PersistentVolume stock ${gone} a claim has been bound to it.`,
      `PersistentVolumeClaim default/stock ${gone} it is bound to the volume stock.`,
      `StatefulSet default/db ${gone} it owns PersistentVolumeClaim default/data-db-0.`,
    ]);
    expect(run.changes).toEqual([]);
  });

  test("is refused by the preview where it renames or replaces", async () => {
    edit({
      stall: namespace("booth"),
      volume: { ...volume("stock"), spec: { ...volume("stock").spec, hostPath: { path: "/other" } } },
      claim: claim("stock", "stock", { storageClassName: "fast" }),
      database: database("other"),
      takenOver: settings({ name: "shared" }, { ours: "2" }),
    });
    const run = await api.project.drover("up", "--yes");
    expect(run.exitCode, run.output).toBe(2);
    expect(refusals(run.output)).toEqual([
      expect.stringMatching(
        /^ConfigMap default\/shared must be made anew to change data.* has the keys theirs/,
      ),
      expect.stringMatching(/^Namespace stall is in no manifest.* holds ConfigMap stall\/prices/),
      expect.stringContaining("PersistentVolume stock must be made anew to change spec.hostPath"),
      expect.stringContaining(
        "PersistentVolumeClaim default/stock must be made anew to change spec.storageClassName",
      ),
      expect.stringContaining("StatefulSet default/db must be made anew to change spec.serviceName"),
    ]);
    edit();
    expect((await api.project.up()).changes).toEqual([]);
  });

  test("is refused at the end of the run for data that came during it", async () => {
    edit({ stall: undefined, inStall: undefined });
    api.project.configure({ cluster: { nodes: 4 } });
    const node = { apiVersion: "v1", kind: "Node", metadata: { name: "dev-w03", labels: ROLE_LABEL } };
    await api.kubectl("create --filename -", documents(node));
    api.project.stepFaults({ step: "registration", node: "dev-w03", mode: "hang" });
    const running = api.project.failingUp("--continue-on-error");
    await until(() =>
      api.project.vcenter
        .journal()
        .some(({ action, name }) => `${action} ${name}` === "registration dev-w03"),
    );
    await api.kubectl("create --namespace stall configmap late");
    api.project.stepFaults();
    expect((await running).output).toContain("because it holds ConfigMap stall/late");
    expect(
      await api.kubectl("get --namespace stall configmap/late configmap/prices --output name"),
    ).toContain("prices");
    await api.kubectl("delete --namespace stall configmap late");
  });

  test("takes a Namespace to hold data while one of the API's groups is down", async () => {
    const spec = {
      group: "down.test",
      version: "v1",
      groupPriorityMinimum: 1,
      versionPriority: 1,
      service: { namespace: "default", name: "absent" },
    };
    const down = {
      apiVersion: "apiregistration.k8s.io/v1",
      kind: "APIService",
      metadata: { name: "v1.down.test" },
      spec,
    };
    await api.kubectl("create --filename -", documents(down));
    const { output } = await api.project.failingUp();
    await api.kubectl("delete apiservice v1.down.test");
    expect(refusals(output)).toContainEqual(
      expect.stringMatching(/^Namespace stall .* is not deleted, because the API can't say what it holds/),
    );
  });

  test("deletes what holds only the add-on's own, and what the refusal's command has given up", async () => {
    const edits = { stall: undefined, inStall: undefined, shop: undefined };
    const kept = settings({ name: "shared", annotations: { "drover/on-removal": "keep" } });
    edit({ ...edits, takenOver: kept });
    const { output } = await api.project.failingUp();
    await api.kubectl(String(/kubectl (annotate .*)$/m.exec(output)?.[1]));
    await api.project.up();
    await api.kubectl("wait --for delete --timeout 120s namespace/shop namespace/stall");

    Object.assign(OBJECTS, edits, { takenOver: undefined });
    edit();
    expect((await api.project.up()).changes).toEqual(["delete ConfigMap addon-ConfigMap/shared"]);
    expect(await api.kubectl("get configmap shared --output jsonpath={.data.theirs}")).toBe("1");
    expect(atob(await api.kubectl("get secret paths --output jsonpath={.data.dir}"))).toBe(".");
  });

  test("lets the nodes be changed while the API is down, and deletes nothing unseen", async () => {
    await api.stopApi();
    edit({ shelves: undefined });
    const preview = await api.project.drover("preview");
    expect(preview.exitCode, preview.output).toBe(0);
    expect(preview.output).toMatch(
      /The API can't say whether data would be deleted with\s+CustomResourceDefinition/,
    );

    api.project.configure({ cluster: { kubelet: { maxPods: 50 } } });
    const run = await api.project.failingUp();
    expect(run.done).toContain("registration dev-m01");
    expect(run.output).toContain("Nothing of that was deleted");
    expect(run.changes.filter((change) => change.startsWith("delete"))).toEqual([]);
  });

  test("is no bar to a destroy", async () => {
    await api.project.destroy();
    expect(await api.project.resources()).toEqual([]);
  });
});
