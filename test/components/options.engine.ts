import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { Project } from "../support/engine.js";
import { describeUnless, missingPrograms } from "../support/needs.js";

/** `ipam` stands for a resource whose outputs are unknown until it has been made, and again when its answer changes. */
function program({ name = "shop", options = "{}", args = "{}", answer = "1" }) {
  return `
import * as command from "@pulumi/command";
import * as k8s from "@pulumi/kubernetes";
import * as pulumi from "@pulumi/pulumi";
import { Cluster } from "drover";

const ipam = new command.local.Command("ipam", { create: "echo ${answer}" });
const fromIpam = (value) => ipam.stdout.apply(() => value);
const team = new pulumi.ComponentResource("test:index:Team", "team");
const cluster = new Cluster("${name}", {
  env: Promise.resolve(new pulumi.Config().requireObject("env")),
  name: "shop",
  masters: 1,
  nodes: 3,
  endpoint: fromIpam("10.20.0.10"),
  worker: { labels: { rack: fromIpam("a") }, cloudInit: { runcmd: [pulumi.secret("echo hunter2")] } },
  ...${args},
}, ${options});
new k8s.core.v1.ConfigMap("app", { metadata: { name: "app" } }, { provider: cluster.provider });
export const { masters, endpoint } = cluster;
`;
}

// One stack lives through all of these, in order.
describeUnless(await missingPrograms("pulumi"), "a Cluster among other resources", () => {
  let project: Project;
  const write = (parts: Parameters<typeof program>[0]) =>
    writeFileSync(join(project.folder, "index.js"), program(parts));
  const onNodes = (changes: string[]) => changes.filter((line) => /shop-[mw]0/.test(line));
  const MOVED = '{ parent: team, aliases: [{ name: "shop", parent: pulumi.rootStackResource }]';

  beforeAll(async () => {
    project = await Project.create({ program: program({}) });
    return () => project.dispose();
  });

  test("a new one previews its nodes before its endpoint is known, and then depends on where that came from", async () => {
    const { output, changes } = await project.preview();
    expect(output).toContain("does not know cluster.endpoint, cluster.worker.labels.rack");
    expect(changes).toContain("create VirtualMachine shop-shop-w02");
    await project.up();
    expect(await project.outputs()).toEqual({
      masters: ["shop-m01.lab.test"],
      endpoint: "https://10.20.0.10:6443",
    });
    const resources = await project.resources();
    expect(resources.find(({ type }) => type === "drover:index:Cluster").dependencies).toEqual([
      expect.stringMatching(/::ipam$/),
    ]);
    expect(JSON.stringify(resources)).not.toContain("hunter2");
  });

  test("a living one takes the last value of what is unknown, and refuses a count that is", async () => {
    write({ answer: "2" });
    const { output, changes } = await project.preview();
    expect([output.includes("This preview is incomplete"), onNodes(changes)]).toEqual([true, []]);
    write({ answer: "2", args: "{ nodes: fromIpam(3) }" });
    expect((await project.pulumi("preview")).output).toContain("cluster.nodes: is not known in this preview");
  });

  test("a rename is refused with no alias, and with one changes nothing, also under another parent", async () => {
    write({ name: "store" });
    expect((await project.failingUp()).output).toMatch(
      /under another name or parent.*aliases: \["urn:\S+::shop"\]/s,
    );
    write({ name: "store", options: `${MOVED} }` });
    const { changes, done } = await project.up();
    expect([changes.filter((line) => !/ (Cluster|Provider) /.test(line)), done]).toEqual([[], []]);
    write({ name: "store", options: "{ parent: team }" });
    expect((await project.preview("--expect-no-changes")).changes).toEqual([]);
  });

  test("the stack can be renamed with no change", async () => {
    expect((await project.pulumi("stack", "rename", "live")).exitCode).toBe(0);
    const { changes, output } = await project.pulumi("preview", "--expect-no-changes", "--stack", "live");
    expect((await project.pulumi("stack", "rename", "dev", "--stack", "live")).exitCode).toBe(0);
    expect(changes, output).toEqual([]);
    expect(output).toContain("unchanged");
  });

  test("the CLI finds it under any name, and a Pulumi transform of a clone setting reaches the new VM", async () => {
    writeFileSync(
      project.stackFile,
      readFileSync(project.stackFile, "utf8").replace("drover:cluster:", "drover:other:"),
    );
    const transforms = `[({ type, props, opts }) => type.endsWith(":VirtualMachine") ? { props: { ...props, annotation: "ours" }, opts } : undefined]`;
    write({ name: "store", args: "{ nodes: 4 }", options: `{ parent: team, transforms: ${transforms} }` });
    const run = await project.drover("up", "--yes");
    expect(run.output).toMatch(/shop-w03 +create +low.*shop: .* risk: create 1 node.* shop-w03 cloning/s);
    expect(run.output).not.toContain("shop-shop-");
    const annotated = project.vcenter.machines.all().filter(({ settings }) => settings.annotation === "ours");
    expect(annotated.map(({ name }) => name)).toEqual(["shop-w03"]);
  });

  test("protect and retainOnDelete let a node be replaced; the first stops a destroy, and the second keeps the VMs", async () => {
    const args = '{ replace: { "shop-w01": 1 } }';
    write({ name: "store", args, options: "{ parent: team, protect: true, retainOnDelete: true }" });
    expect((await project.up()).done).toEqual(expect.arrayContaining(["delete shop-w01", "clone shop-w01"]));
    expect((await project.pulumi("destroy", "--preview-only")).output).toMatch(
      /Protection.*cannot be deleted/s,
    );
    write({ name: "store", args, options: "{ parent: team, retainOnDelete: true }" });
    await project.up();
    expect((await project.destroy()).done).toEqual(["delete-ConfigMap app"]);
    expect(project.vcenter.machine("shop-w01")).toBeDefined();
  });
});
