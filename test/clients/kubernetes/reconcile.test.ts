import fc from "fast-check";
import { expect, test } from "vitest";
import { type KubeNode, reconcileNode } from "../../../src/clients/kubernetes/node.js";
import { parseQuantity } from "../../../src/clients/kubernetes/quantity.js";

const name = "n";
const taint = (key: string, value?: string) => ({
  key,
  ...(value && { value }),
  effect: "NoSchedule" as const,
});

test("a taint from the join becomes owned, so it can be removed later", () => {
  const joined = { metadata: { name }, spec: { taints: [taint("mine"), taint("theirs")] } };
  const adopted = reconcileNode(joined, { name, taints: [taint("mine")] });
  expect(adopted.spec).toEqual(joined.spec);
  expect(reconcileNode(adopted, { name, taints: [] }).spec?.taints).toEqual([taint("theirs")]);
});

test("a taint is known by key and effect", () => {
  const other = { key: "a", effect: "NoExecute" };
  const first = reconcileNode(
    { metadata: { name }, spec: { taints: [other] } },
    { name, taints: [taint("a", "1")] },
  );
  expect(reconcileNode(first, { name, taints: [taint("a", "2")] }).spec?.taints).toEqual([
    other,
    taint("a", "2"),
  ]);
});

test("a field that is left out is not managed", () => {
  const node = reconcileNode(undefined, { name, labels: { a: "1" }, taints: [taint("a")], hostnames: ["h"] });
  expect(reconcileNode(node, { name })).toEqual(node);
});

test("drover register and a stack leave each other's entries alone", () => {
  const stack = reconcileNode(undefined, { name, taints: [taint("stack"), taint("both")] });
  const both = reconcileNode(stack, { name, taints: [taint("both"), taint("manual")] }, "register");
  expect(reconcileNode(both, { name, taints: [] }, "register")).toEqual(stack);
});

test("any run of requests is stable at each step, and asking for nothing restores the Node", () => {
  const keys = fc.subarray(["a", "b", "c"]);
  const map = fc.dictionary(fc.constantFrom("a", "b", "c"), fc.constantFrom("", "1"));
  const request = fc.record(
    {
      labels: map,
      annotations: map,
      taints: keys.map((some) => some.map((key) => taint(key))),
      hostnames: fc.subarray(["a", "b", "theirs"]),
      internalAddresses: fc.subarray(["192.0.2.1", "2001:db8::1"]),
      allocatable: fc.record({ cpuMillis: fc.integer({ min: 1, max: 4000 }) }, { requiredKeys: [] }),
    },
    { requiredKeys: [] },
  );
  const nothing = {
    labels: {},
    annotations: {},
    taints: [],
    hostnames: [],
    internalAddresses: [],
    allocatable: {},
  };
  const theirs: KubeNode = {
    metadata: { name, labels: { theirs: "1" } },
    spec: { taints: [taint("theirs")] },
    status: { addresses: [{ type: "Hostname", address: "theirs" }] },
  };
  const property = fc.property(fc.array(request), (requests) => {
    let node = theirs;
    for (const each of requests) {
      node = reconcileNode(node, { name, ...each });
      expect(reconcileNode(node, { name, ...each })).toStrictEqual(node);
    }
    expect(reconcileNode(node, { name, ...nothing })).toStrictEqual(theirs);
  });
  fc.assert(property, { seed: 1 });
});

test("quantities are compared by amount", () => {
  const amounts = ["1500m", "2", "1k", "1Ki", "8Gi", "1G", "1e3", "", "lots"].map(parseQuantity);
  expect(amounts).toEqual([1.5, 2, 1000, 1024, 2 ** 33, 1e9, 1000, Number.NaN, Number.NaN]);
});
