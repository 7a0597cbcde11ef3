import { afterAll, beforeAll, expect, test } from "vitest";
import { ObjectApi } from "../../../src/clients/kubernetes/object-api.js";
import { listOf, readerOf } from "../../../src/clients/kubernetes/reader.js";
import { messageOf } from "../../../src/model/errors.js";
import { ClusterApi } from "../../../src/operations/watch/kubernetes.js";
import { describeUnless } from "../../support/needs.js";
import { etcdFolder, kubernetesFolder, startApiServer } from "./server.js";

const obstacle = await etcdFolder()
  .then(kubernetesFolder)
  .then(() => undefined, messageOf);

describeUnless(obstacle, "the client's callers, with a kubeconfig's text and a real API server", () => {
  let server: Awaited<ReturnType<typeof startApiServer>>;
  let kubeconfig: string;
  const node = (name: string) => ({ apiVersion: "v1", kind: "Node", metadata: { name } });

  beforeAll(async () => {
    server = await startApiServer();
    await server.ready();
    kubeconfig = await server.kubectl("config", "view", "--raw", "--minify", "--flatten");
    const api = await ObjectApi.open(kubeconfig);
    for (const name of ["a", "b", "c"]) await api.apply(node(name));
  }, 180_000);
  afterAll(() => server?.stop());

  test("a reader follows the server's pages, and gives its reason for a refusal", async () => {
    const reader = readerOf(kubeconfig);
    expect(await listOf(reader, "/api/v1/nodes?limit=2")).toMatchObject(
      ["a", "b", "c"].map((name) => ({ metadata: { name } })),
    );
    await expect(reader.get("/api/v1/nodes/none")).rejects.toThrow('nodes "none" not found (404)');
  });

  test("objects are annotated, listed and validated", async () => {
    const api = await ObjectApi.open(kubeconfig);
    await api.annotate(await api.get(node("a")), "note", "x");
    expect((await api.list(node("a")))[0]?.metadata.annotations).toEqual({ note: "x" });
    expect(await api.get(node("none"))).toBeUndefined();
    expect((await api.rejectionOf(node("Not_a_name")))?.message).toContain("metadata.name");
  });

  test("watch takes a snapshot, and writes an Event", async () => {
    const api = new ClusterApi(kubeconfig);
    expect((await api.snapshot(true)).hosts.map(({ name }) => name)).toEqual(["a", "b", "c"]);
    await api.announce({ action: "repair", node: "a", reason: "why" });
    expect(await server.kubectl("get", "events", "--field-selector=source=drover-watch")).toContain("Repair");
  });
});
