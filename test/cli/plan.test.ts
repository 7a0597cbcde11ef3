import { spawnSync } from "node:child_process";
import { dirname, resolve } from "node:path";
import { describe, expect, it } from "vitest";
import { project, STACK } from "../config/project.js";
import { rosterWith } from "../support/specs.js";

/** Runs the built CLI with no PATH and no credentials. */
function plan(stack: string, flags: string[], roster: string = JSON.stringify(rosterWith())) {
  const cwd = dirname(project(stack, { "roster.json": roster }));
  const command = [resolve("dist/cli/main.js"), "plan", "-f", "Pulumi.prod.yaml", ...flags];
  return spawnSync(process.execPath, command, { cwd, env: {}, encoding: "utf8" });
}

describe("drover plan", () => {
  it("prints JSON that is a roster for the next plan", () => {
    const first = plan(STACK, ["--json"]);
    const { nodes, changes } = JSON.parse(first.stdout);
    expect(nodes[3]).toMatchObject({
      name: "prod-w01",
      fqdn: "prod-w01.k8s.example.com",
      role: "worker",
      group: "worker",
      pool: "Rack A",
      address: "10.20.0.41",
      cpus: 4,
      memoryMiB: 8192,
    });
    expect(changes[3]).toEqual({
      node: "prod-w01",
      action: "create",
      risk: "low",
      reason: "new worker in Rack A",
    });
    expect(plan(STACK, ["--roster", "roster.json"], first.stdout)).toMatchObject({
      status: 0,
      stdout: expect.stringContaining("No changes."),
    });
  });

  it("prints changes and the nodes that are behind, with warnings on stderr", () => {
    const { stdout, stderr } = plan(`${STACK}    worker: {cpus: 8, template: next}\n    remove: typo\n`, [
      "--roster",
      "roster.json",
    ]);
    expect(stdout).toMatch(/prod-w02 +restart +medium +cpus 4 -> 8/);
    expect(stdout).toContain("Behind on template, until rolled: prod-w01, prod-w02, prod-w03");
    expect(stderr).toContain("warning: remove lists typo");
  });

  it("exits 2 on a refusal, with file, line and key and nothing on stdout", () => {
    expect(plan(STACK.replace("0.10", "0.11"), ["--roster", "roster.json", "--json"])).toMatchObject({
      status: 2,
      stdout: "",
      stderr: expect.stringMatching(/^Pulumi.prod.yaml:6: cluster.endpoint: is fixed/),
    });
  });

  it("stops at a roster that is not there, and does not plan a new cluster", () => {
    expect(plan(STACK, ["--roster", "missing.json"])).toMatchObject({ status: 2, stdout: "" });
  });
});
