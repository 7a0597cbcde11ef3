import { expect, test } from "vitest";
import { objectDiff } from "../../src/plan/object-diff.js";

const object = (kind: string, fields: object) => ({
  apiVersion: "v1",
  kind,
  metadata: { name: "web" },
  ...fields,
});
const deployment = (replicas: number, image: string, password: string) =>
  object("Deployment", {
    spec: {
      template: { spec: { containers: [{ name: "web", image, env: [{ name: "PASS", value: password }] }] } },
      replicas,
    },
  });

test("shows amounts and images, names any other text without its value, and rates a stop high", () => {
  expect(objectDiff(deployment(2, "web:1", "hunter2"), deployment(0, "web:2", "hunter3"))).toEqual({
    risk: "high",
    fields: [
      "spec.replicas 2 -> 0",
      "spec.template.spec.containers.web.image web:1 -> web:2",
      "spec.template.spec.containers.web.env.PASS.value changes",
    ],
  });
  expect(objectDiff(deployment(0, "web:1", ""), deployment(1, "web:1", "")).risk).toBe("low");
});

test("shows no value of a Secret, and nothing that drover or the API has added", () => {
  const metadata = { name: "web", namespace: "default", annotations: { "pulumi.com/skipAwait": "true" } };
  const before = object("Secret", { metadata, data: { pin: "1234", old: "1" } });
  expect(objectDiff(before, object("Secret", { data: { pin: "4321", fresh: "1" } })).fields).toEqual([
    "data.pin changes",
    "data.old goes",
    "data.fresh is added",
  ]);
});
