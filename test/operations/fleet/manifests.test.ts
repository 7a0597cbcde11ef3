import { mkdirSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { fleetManifests } from "../../../src/operations/fleet/index.js";
import { writeFiles } from "./support.js";

const WHERE = { repo: "https://git.example.com/infra.git", backend: "s3://state" };

function manifests(config: object, options = {}) {
  const root = mkdtempSync(join(tmpdir(), "drover-manifests-"));
  onTestFinished(() => rmSync(root, { recursive: true }));
  mkdirSync(join(root, ".git"));
  const stacks = {
    prod: { dir: "../clusters" },
    Web_App: { dir: "web", stack: "live", dependsOn: ["prod"], config },
  };
  writeFiles(root, {
    "ops/fleet.yaml": { name: "shop", stacks },
    "ops/web/Pulumi.yaml": { name: "web" },
    "clusters/Pulumi.yaml": { name: "clusters" },
  });
  return fleetManifests({ file: join(root, "ops/fleet.yaml") }, { ...WHERE, ...options });
}

test("each stack becomes a Stack object that waits for its dependencies, with its secrets by reference", () => {
  const [prod, web] = manifests({ replicas: 3, password: { fromEnv: "DB_PASSWORD" } });
  expect(prod).toMatchObject({
    metadata: { name: "shop-prod" },
    spec: { stack: "organization/clusters/prod", repoDir: "clusters", refresh: true, backend: "s3://state" },
  });
  expect(web.metadata.name).toMatch(/^shop-web-app-[\da-f]{6}$/);
  expect(web.spec).toMatchObject({
    stack: "organization/web/live",
    repoDir: "ops/web",
    prerequisites: [{ name: "shop-prod" }],
    config: { "web:replicas": 3 },
    secretsRef: { "web:password": { type: "Secret", secret: { name: "drover", key: "DB_PASSWORD" } } },
  });
});

test.for([
  [{ kubeconfig: { fromStack: "prod", output: "kubeconfig" } }, {}, /config.kubeconfig: .*StackReference/s],
  [{ list: [{ fromEnv: "A" }] }, {}, /config.list: has a reference/],
  [{ cluster: { nodes: 4 } }, {}, /config.cluster: is a map/],
  [{}, { backend: "postgres://me:hunter2@db/state" }, /^backend: has a login(?!.*hunter2)/s],
])("what the operator would do otherwise, or show, is refused: %j %j", ([config, options, message]) => {
  expect(() => manifests(config, options)).toThrow(message);
});
