import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { until } from "../../cli/support.js";
import { freePorts } from "../../clients/ports.js";
import { documents, missingRealApi, type RealApi, startRealApi } from "../../components/real-api.js";
import { describeUnless } from "../../support/needs.js";
import { writeFiles } from "../fleet/support.js";
import { missingPrometheus, startPrometheus } from "./prometheus.js";
import { startWatch } from "./start.js";

const namespace = (name: string) => ({ apiVersion: "v1", kind: "Namespace", metadata: { name } });
const settings = (labels: object) => ({
  apiVersion: "v1",
  kind: "ConfigMap",
  metadata: { name: "a", labels },
});

describeUnless((await missingRealApi()) ?? (await missingPrometheus()), "drover watch", () => {
  let api: RealApi;
  let prometheus: Awaited<ReturnType<typeof startPrometheus>>;

  beforeAll(async () => {
    api = await startRealApi([
      { name: "net", manifests: "addons/net.yaml", podNetwork: true },
      { name: "shop", manifests: "addons/shop.yaml" },
      { name: "store", chart: "addons/store" },
    ]);
    const { project } = api;
    writeFiles(project.folder, { "prometheus/.keep": "" });
    prometheus = await startPrometheus(join(project.folder, "prometheus"), await freePorts(2));
    prometheus.expose("wanted 3");
    const autoscale = {
      pods: false,
      prometheus: prometheus.url,
      rules: [{ count: "wanted" }],
      cooldown: { up: "1s" },
    };
    const groups = { worker: { count: 2, min: 2, max: 3, autoscale } };
    project.configure({ cluster: { nodes: undefined, groups, protect: true } });
    writeFiles(project.folder, {
      "addons/net.yaml": {
        apiVersion: "rbac.authorization.k8s.io/v1",
        kind: "ClusterRole",
        metadata: { name: "a:b" },
      },
      "addons/shop.yaml": documents(namespace("shop"), namespace("stall")),
      "addons/store/Chart.yaml": { apiVersion: "v2", name: "store", version: "1.0.0" },
      "addons/store/templates/a.yaml": settings({}),
    });
    await project.up();
    writeFiles(project.folder, { "addons/store/templates/a.yaml": settings({ a: "not a label" }) });
    await project.failingUp();
  });
  afterAll(async () => {
    await prometheus?.stop();
    await api?.dispose();
  });

  test("scales, and leaves add-ons as they are: edited, broken or failed", async () => {
    const { project, kubectl } = api;
    const addons = async () =>
      (await project.resources("--show-secrets")).filter(({ urn }) => /::(addon-|pod-network)/.test(urn));
    const before = await addons();
    writeFiles(project.folder, {
      "addons/shop.yaml": documents(namespace("booth")),
      "addons/net.yaml": "a: b: c",
    });
    const watch = startWatch(project, "-s", "dev");
    await until(() => watch.count("the run is done") + watch.count("failed") > 0);
    expect([await watch.stop(), watch.count("scale worker from 2 to 3"), watch.count("failed")]).toEqual([
      0, 1, 0,
    ]);

    expect(await addons()).toEqual(before);
    expect(await kubectl("get namespace shop stall booth --ignore-not-found --output name")).toBe(
      "namespace/shop\nnamespace/stall",
    );
    const { dependencies } = (await project.resources()).find(({ urn }) => urn.endsWith("::protection"));
    expect(dependencies).toEqual(expect.arrayContaining(before.map(({ urn }) => urn)));
  });
});
