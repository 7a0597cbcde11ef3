import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { Project } from "../support/engine.js";
import { describeUnless, missingPrograms } from "../support/needs.js";

const PROGRAM = `
import * as pulumi from "@pulumi/pulumi";
import { Cluster, VsphereProvider } from "drover";

const env = new pulumi.Config().requireObject("env");
const vcenter = new VsphereProvider("vcenter", { vsphereServer: "127.0.0.1", user: "drover", password: "stand-in" });
const blue = new Cluster(
  "blue",
  {
    env,
    name: "blue",
    nodes: 3,
    transform: { vm: (args, opts, node) => { args.annotation = node.role + " of blue"; } },
  },
  { providers: [vcenter] },
);
const green = new Cluster(
  "green",
  { env, name: "green", nodes: 3, bootstrap: "none", master: { networkOffset: 120 }, worker: { networkOffset: 140 } },
  { dependsOn: [blue] },
);
export const blueMachine = blue.resources.then(({ workers }) => workers[1].vm.id);
export const greenInventory = green.outputs.inventory;
`;

describeUnless(await missingPrograms("pulumi"), "the library in a foreign program", () => {
  test("two clusters keep their own rosters, providers and transforms", async () => {
    const project = await Project.create({ program: PROGRAM });
    onTestFinished(() => project.dispose());
    const { done } = await project.up();
    const firstOfGreen = done.findIndex((line) => line.includes("green"));
    expect(done.slice(0, firstOfGreen), "green depends on blue, which must be whole first").toContain(
      "members",
    );
    expect(done.filter((line) => line.includes("green-w01"))).toEqual([
      "drain green-w01",
      "clone green-w01",
      "trust green-w01",
    ]);

    const machines = (await project.resources()).filter(({ type }) => type.endsWith(":VirtualMachine"));
    const byName = Object.fromEntries(machines.map((machine) => [machine.inputs.name, machine]));
    expect(byName["blue-w02"].inputs.annotation).toBe("worker of blue");
    expect(byName["blue-w02"].provider).toContain("::vcenter::");
    expect(byName["green-w02"].provider).not.toContain("::vcenter::");
    expect(await project.outputs()).toEqual({
      blueMachine: byName["blue-w02"].id,
      greenInventory: expect.stringContaining("green-w02 ansible_host=10.20.0.142"),
    });
    expect((await project.preview("--expect-no-changes")).changes).toEqual([]);

    writeFileSync(
      project.stackFile,
      readFileSync(project.stackFile, "utf8").replace("drover:cluster:", "drover:other:"),
    );
    writeFileSync(
      join(project.folder, "index.js"),
      PROGRAM.replace('name: "blue",', 'name: "blue", master: { cpus: 4 },').replace(
        "worker: {",
        "worker: { cpus: 4,",
      ),
    );
    expect((await project.drover("ssh", "green-w01")).output).toContain(
      "Name one with --cluster: blue, green",
    );
    expect((await project.drover("scale", "worker", "3", "--cluster=green")).output).toContain(
      "are in the program",
    );
    expect((await project.drover("destroy", "--yes", "--cluster=green")).output).toContain(
      "deletes all that is in the stack",
    );
    const review = JSON.parse((await project.drover("preview", "--cluster=green", "--json")).stdout);
    expect(review.changes.map(({ action, node }) => `${action} ${node}`)).toEqual([
      "restart green-w01",
      "restart green-w02",
    ]);
    expect(review.resources[0], "the other cluster's outage").toMatchObject({
      name: "blue-m01",
      risk: "high",
    });
  });
});
