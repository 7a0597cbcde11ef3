import { expect, test } from "vitest";
import { keepDnsBudget, moveStrandedDns, spreadDns } from "../../src/registration/dns.js";
import { drain } from "../../src/registration/drain.js";

const labels = { "k8s-app": "kube-dns" };
const budget = (name: string) => ({
  metadata: { name, namespace: "kube-system" },
  spec: { selector: { matchLabels: labels } },
});
const TAINTED = { taints: [{ key: "db", effect: "NoSchedule" }] };
const DOWN = {};
/** A node that is up, where the pod does not answer yet. */
const STARTING = {};
const ready = (is: boolean) => [{ type: "Ready", status: is ? "True" : "Unknown" }];
let nodePages = 0;

/** A stand-in for the API, with CoreDNS's pods on these nodes. Returns what `work` writes. */
async function writesOf(work, podsOn: string[], nodes: Record<string, object>, budgets: object[] = []) {
  const lists = {
    pods: podsOn.map((nodeName, at) => ({
      metadata: { name: `dns${at}`, namespace: "kube-system", labels },
      spec: { nodeName },
      status: { phase: "Running", conditions: ready(![DOWN, STARTING].includes(nodes[nodeName])) },
    })),
    nodes: Object.entries(nodes).map(([name, spec]) => ({
      metadata: { name },
      spec,
      status: { conditions: ready(spec !== DOWN) },
    })),
    poddisruptionbudgets: budgets,
  };
  const writes: string[] = [];
  const lastOf = (path: string) => path.split("?")[0].split("/").at(-1);
  await work({
    get: async (path) => {
      const query = new URLSearchParams(path.split("?")[1]);
      const [all, from] = [lists[lastOf(path)], Number(query.get("continue"))];
      const to = from + Number(query.get("limit") ?? all.length);
      if (lastOf(path) === "nodes") nodePages++;
      return { items: all.slice(from, to), metadata: { continue: to < all.length ? String(to) : "" } };
    },
    node: async (name) => lists.nodes.find(({ metadata }) => metadata.name === name),
    send: async (method, path) => writes.push(`${method} ${lastOf(path)}`),
    attempt: async ([verb, node]) => {
      if (verb === "drain") writes.push(`kubectl drain ${node}`);
      return { exitCode: 0, stdout: "", stderr: "" };
    },
  });
  return writes;
}

test("a new cluster's pods are parted where there is a second node for one, and get a budget", async () => {
  const made = "POST poddisruptionbudgets";
  expect(await writesOf(spreadDns, ["a", "a"], { a: {}, b: {} })).toEqual(["DELETE dns1", made]);
  expect(await writesOf(spreadDns, ["a", "b"], { a: {}, b: {} })).toEqual([made]);
  expect(await writesOf(spreadDns, ["a", "a"], { a: {}, b: TAINTED })).toEqual([made]);
  expect(await writesOf(spreadDns, [], { a: {}, b: {} })).toEqual([]);
});

test("drover's budget gives way to the user's, and to a drain that it would block for good", async () => {
  const a = { unschedulable: true };
  const [ours, gone] = [budget("drover-dns"), ["DELETE drover-dns"]];
  expect(await writesOf(keepDnsBudget, ["a", "a"], { a, b: {} }, [ours])).toEqual([]);
  expect(await writesOf(keepDnsBudget, ["a", "b"], { a, b: {} }, [ours, budget("mine")])).toEqual(gone);
  expect(await writesOf(keepDnsBudget, ["a", "b"], { a, b: {} }, [budget("mine")])).toEqual([]);
  expect(await writesOf(keepDnsBudget, ["a", "a"], { a, b: TAINTED }, [ours])).toEqual(gone);
});

test("a pod whose node is down is made again, so that it holds no drain back", async () => {
  expect(await writesOf(moveStrandedDns, ["a", "b"], { a: {}, b: DOWN })).toEqual(["DELETE dns1"]);
  expect(await writesOf(moveStrandedDns, ["a", "b"], { a: {}, b: STARTING })).toEqual([]);
  expect(await writesOf(moveStrandedDns, ["a", "b"], { a: {}, b: {} })).toEqual([]);
});

test("a drain moves such a pod before it evicts any", async () => {
  const drainA = (plane) => drain(plane, "a", { reachable: true, force: true, timeoutSeconds: 60 });
  expect(await writesOf(drainA, ["a", "b"], { a: {}, b: DOWN, c: {} }, [budget("drover-dns")])).toEqual([
    "PATCH a",
    "DELETE dns1",
    "kubectl drain a",
  ]);
});

test("a drain in a large cluster reads nodes only until it has found one for DNS", async () => {
  const nodes = Object.fromEntries(
    Array.from({ length: 500 }, (_, at) => [`n${at}`, at < 15 ? TAINTED : {}]),
  );
  nodePages = 0;
  expect(await writesOf(keepDnsBudget, ["n20"], nodes)).toEqual(["POST poddisruptionbudgets"]);
  expect(nodePages).toBe(2);
});
