import { once } from "node:events";
import { readdirSync, readFileSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { create } from "tar";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { writeFiles } from "../operations/fleet/support.js";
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

const STORE = { name: "store", chart: "addons/store", wait: false };
const SECRET = "marked secret 4711!";
const unless = (condition: string, text: string) => `{{ if not (${condition}) }}\n${text}{{ end }}\n`;
const note = (name: string, label: string) =>
  `apiVersion: v1\nkind: ConfigMap\nmetadata: {name: ${name}, labels: {a: {{ ${label} | default "a" | quote }} }}\n`;

const CHART = {
  "addons/store/Chart.yaml": { apiVersion: "v2", name: "store", version: "1.0.0" },
  "addons/store/templates/claim.yaml": unless(".Values.noClaim", documents(claim("stock", "stock"))),
  "addons/store/templates/shelves.yaml": unless(".Values.noShelves", documents(SHELVES)),
  "addons/store/templates/note.yaml": note("note", ".Values.label"),
  "addons/store/templates/clerk.yaml": `apiVersion: apps/v1
kind: Deployment
metadata: {name: clerk}
spec:
  replicas: {{ dig "replicas" 2 .Values.AsMap }}
  selector: {matchLabels: {app: clerk}}
  template: {metadata: {labels: {app: clerk}}, spec: {containers: [{name: c, image: none}]}}
`,
  // Once it exists, the API rejects it as a new object, and quotes the address.
  "addons/store/templates/door.yaml": unless(
    "not .Values.address",
    "apiVersion: v1\nkind: Service\nmetadata: {name: door}\nspec: {clusterIP: {{ .Values.address }}, ports: [{port: 80}]}\n",
  ),
  // These two differ between `helm template` and an upgrade, as a chart does that looks into the cluster.
  "addons/store/templates/spare.yaml": unless(
    "and .Release.IsUpgrade .Values.noSpare",
    documents(claim("spare", "spare")),
  ),
  "addons/store/templates/late.yaml": note("late", "and .Release.IsUpgrade .Values.lateLabel"),
};

describeUnless(await missingRealApi(), "a chart, against a real API", () => {
  let api: RealApi;
  const configure = (more: object = {}) =>
    api.project.configure({ cluster: { addons: [{ ...STORE, ...more }] } });
  const setSecret = (key: string, value: string) =>
    api.project.pulumi("config", "set", "--path", "--secret", `cluster.addons[0].${key}`, value);

  function filesWith(text: string): string[] {
    return readdirSync(join(api.project.folder, "state"), { recursive: true, withFileTypes: true })
      .filter((entry) => entry.isFile())
      .map(({ parentPath, name }) => join(parentPath, name))
      .filter((file) => readFileSync(file, "utf8").includes(text));
  }

  beforeAll(async () => {
    api = await startRealApi([]);
    writeFiles(api.project.folder, CHART);
    await api.kubectl("create --filename -", documents(volume("stock"), volume("spare")));
  });
  afterAll(() => api?.dispose());

  test("is not installed, and stores no error, if the API would quote one of its values", async () => {
    configure({ namespace: "new" });
    await setSecret("values.label", SECRET);
    const { output } = await api.project.failingUp();
    expect(output).toContain('note of the chart store: metadata.labels: Invalid value: "[secret]"');
    expect(filesWith(SECRET)).toEqual([]);
    configure();
    await api.project.up();
    await api.kubectl("wait --for condition=Established crd/shelves.shop.test");
    await api.kubectl("create --filename -", documents(shelf("theirs")));
  });

  test("has the objects and fields that an edit changes in its review, and no value", async () => {
    configure({ values: { label: "hunter2", replicas: 0 } });
    const { stdout } = await api.project.drover("preview");
    expect(stdout).toMatch(/Deployment default\/clerk +update +high +chart store +spec.replicas 2 -> 0/);
    expect(stdout).toMatch(/ConfigMap default\/note +update +low +chart store +metadata.labels.a changes/);
    expect(stdout).not.toMatch(/hunter2|stock/);
  });

  test.for([{ name: "depot" }, { namespace: "depot" }])(
    "is not uninstalled with its data for %j",
    async (edit) => {
      configure(edit);
      const { output, changes } = await api.project.failingUp();
      expect(output).toMatch(/PersistentVolumeClaim default\/stock belongs to the chart store.* is bound/);
      expect(output).toMatch(/shelves.shop.test belongs to the chart store.* holds Shelf default\/theirs/);
      expect(changes).toEqual([]);
    },
  );

  test("is not upgraded to a version without an object that holds data, until that is given up", async () => {
    configure({ values: { noClaim: true, noShelves: true } });
    const refused = await api.project.drover("up", "--yes");
    expect(refused.exitCode, refused.output).toBe(2);
    expect(refused.output).toContain("PersistentVolumeClaim default/stock is no longer in the chart store");
    expect((await api.project.failingUp()).output).toContain("it holds Shelf default/theirs");
  });

  test("keeps such an object even where only the upgrade itself drops it", async () => {
    configure({ values: { noSpare: true, address: "127.1.0.77" } });
    await api.project.up();
    const query = "get pvc spare --output jsonpath={.metadata.name}{.metadata.deletionTimestamp}";
    expect(await api.kubectl(query)).toBe("spare");

    await api.kubectl("annotate pvc stock drover/on-removal=delete");
    configure({ values: { noClaim: true, address: "127.1.0.77" } });
    await api.project.up();
    await api.kubectl("wait --for delete --timeout 120s pvc/stock");
    expect(await api.kubectl(query)).toBe("spare");
  });

  test("is checked as well when it comes from a repository, whose login is stored only as a secret", async () => {
    const entries = { store: [{ apiVersion: "v2", name: "store", version: "1.0.0", urls: ["store.tgz"] }] };
    const repository = createServer(({ url, headers }, response) => {
      if (headers.authorization !== `Basic ${btoa("puller:marked@login")}`) response.writeHead(401).end();
      else if (url === "/index.yaml") response.end(JSON.stringify({ apiVersion: "v1", entries }));
      else create({ gzip: true, cwd: join(api.project.folder, "addons") }, ["store"]).pipe(response);
    }).listen(0, "127.0.0.1");
    onTestFinished(() => void repository.close());
    await once(repository, "listening");
    const repo = `http://puller:marked%40login@127.0.0.1:${(repository.address() as AddressInfo).port}`;
    const remote = { chart: "store", version: "1.0.0" };
    configure({ ...remote, values: { noClaim: true, noShelves: true } });
    await setSecret("repo", repo);
    expect((await api.project.failingUp()).output).toContain(
      "shelves.shop.test is no longer in the chart store",
    );
    configure({ ...remote, values: { noClaim: true } });
    await setSecret("repo", repo);
    await api.project.up();
    expect([...filesWith("marked%40login"), ...filesWith("marked@login")]).toEqual([]);
  });

  test("has an error that no dry run foresaw taken out of the state and its copies, and is tried again", async () => {
    configure({ values: { noClaim: true } });
    await setSecret("values.lateLabel", SECRET);
    await api.project.failingUp();
    expect(filesWith(SECRET)).not.toEqual([]);
    const run = await api.project.drover("up", "--yes");
    expect(run.output).toContain("failed to initialize");
    expect(filesWith(SECRET)).toEqual([]);
    expect((await api.project.preview()).changes).toEqual(["update Release addon-store"]);
  });
});
