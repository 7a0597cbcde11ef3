import { readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { writeFiles } from "../operations/fleet/support.js";
import { missingLab, TestLab } from "../support/lab.js";
import { describeUnless } from "../support/needs.js";
import { initProject, LAB_KEYS, type PackedProject } from "./packed.js";

function program(name: string, options = "{}") {
  return `
import * as k8s from "@pulumi/kubernetes";
import * as pulumi from "@pulumi/pulumi";
import { Cluster } from "drover";

const ipam = new pulumi.StackReference("organization/ipam/dev");
const cluster = new Cluster("${name}", {
  ...${JSON.stringify(LAB_KEYS)},
  env: "lab",
  name: "shop",
  masters: 1,
  nodes: 3,
  endpoint: ipam.requireOutput("address").apply(String),
}, ${options});

const labels = { app: "web" };
const container = { name: "web", image: "lab.invalid/busybox:1", command: ["sleep", "9999"] };
const template = { metadata: { labels }, spec: { terminationGracePeriodSeconds: 1, containers: [container] } };
const web = new k8s.apps.v1.Deployment("web", { spec: { selector: { matchLabels: labels }, template } }, { provider: cluster.provider });

export const ready = web.status.readyReplicas;
export const { endpoint, workers } = cluster;
`;
}

const UNIT_TEST = `
import * as assert from "node:assert";
import { test } from "node:test";
import * as pulumi from "@pulumi/pulumi";
import { mocks } from "drover/testing";

test("the cluster has the endpoint from the other stack, and two workers", async () => {
  await pulumi.runtime.setMocks(mocks({
    newResource: ({ type }) => ({
      id: undefined,
      state: type === "pulumi:pulumi:StackReference" ? { outputs: { address: "10.77.0.99" } } : { status: { readyReplicas: 1 } },
    }),
  }));
  const { endpoint, workers } = await import("./index");
  const seen = await new Promise((resolve) => pulumi.all([endpoint, workers]).apply(resolve));
  assert.deepStrictEqual(seen, ["https://10.77.0.99:6443", ["shop-w01.lab.test", "shop-w02.lab.test"]]);
});
`;

describeUnless(await missingLab(), "a strict TypeScript project with a packed install", () => {
  let lab: TestLab;
  let shop: PackedProject;
  beforeAll(async () => {
    lab = await TestLab.up();
    shop = await initProject(lab, "shop", "--typescript");
  });
  afterAll(() => lab?.down());

  test("compiles and previews as `init` wrote it", async () => {
    await shop.run(["tsc", "--noEmit"]);
    const file = readFileSync(join(shop.folder, "Pulumi.dev.yaml"), "utf8");
    const schema = /^# yaml-language-server: \$schema=(\S+)/.exec(file)[1];
    expect(JSON.parse(readFileSync(join(shop.folder, schema), "utf8")).title).toContain("stack file");
    const inLab = file.replace("env: main", "env: lab").replaceAll("192.0.2.", "10.77.0.");
    writeFiles(shop.folder, { "Pulumi.dev.yaml": inLab });
    expect(await shop.run(["drover", "preview", "-s", "dev"])).toContain("create 6 nodes");
  });

  test("passes its own mocked unit test, with no Vault", async () => {
    const tsconfig = JSON.parse(readFileSync(join(shop.folder, "tsconfig.json"), "utf8"));
    writeFiles(shop.folder, {
      "Pulumi.dev.yaml": "{}",
      "index.ts": program("shop"),
      "index.test.ts": UNIT_TEST,
      "tsconfig.json": JSON.stringify({ ...tsconfig, files: ["index.ts", "index.test.ts"] }),
    });
    await shop.run(["tsc"]);
    // A network namespace of its own has no way to the lab's Vault.
    expect(await shop.run(["unshare", "--net", process.execPath, "--test", "bin/index.test.js"])).toMatch(
      /pass 1/,
    );
  });

  test("comes up with its endpoint from another stack, and its workload runs", async () => {
    const ipam = lab.folder.path("projects/ipam");
    writeFiles(ipam, {
      "Pulumi.yaml": { name: "ipam", runtime: { name: "nodejs", options: { typescript: false } } },
      "package.json": "{}",
      "index.js": 'exports.address = "10.77.0.10";',
    });
    symlinkSync(join(shop.folder, "node_modules"), join(ipam, "node_modules"));
    for (const cwd of [ipam, shop.folder]) {
      await lab.run(["pulumi", "stack", "init", "dev"], { cwd });
      await lab.run(["pulumi", "up", "--yes", "--skip-preview"], { cwd });
    }
    const outputs = JSON.parse(await shop.run(["pulumi", "stack", "output", "--json"]));
    expect(outputs).toMatchObject({ ready: 1, endpoint: "https://10.77.0.10:6443" });
    expect(await shop.run(["drover", "status"])).toContain("Healthy.");
  });

  test("is refused a rename with no alias, and with one changes nothing", async () => {
    const before = lab.vcenter.journal().length;
    writeFiles(shop.folder, { "index.ts": program("store") });
    const refused = await shop.attempt(["drover", "up", "--yes"]);
    expect([refused.exitCode, refused.output]).toEqual([2, expect.stringContaining("aliases: [")]);
    writeFiles(shop.folder, { "index.ts": program("store", '{ aliases: [{ name: "shop" }] }') });
    expect(await shop.run(["drover", "up", "--yes"])).toContain("shop: no changes");
    writeFiles(shop.folder, { "index.ts": program("store") });
    await shop.run(["pulumi", "preview", "--expect-no-changes"]);
    expect(
      lab.vcenter
        .journal()
        .slice(before)
        .filter(({ action }) => action !== "lookup"),
    ).toEqual([]);
    await shop.run(["drover", "destroy", "--yes"]);
    expect(lab.guests()).toEqual([]);
  });
});
