import { spawnSync } from "node:child_process";
import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { describe, expect, it, onTestFinished } from "vitest";

/** The built CLI in an empty folder, with no PATH and no credentials. */
function emptyFolder() {
  const cwd = mkdtempSync(join(tmpdir(), "drover-usage-"));
  onTestFinished(() => rmSync(cwd, { recursive: true }));
  const drover = (...args: string[]) =>
    spawnSync(process.execPath, [resolve("dist/cli/main.js"), ...args], { cwd, env: {}, encoding: "utf8" });
  return { cwd, drover };
}

const VERBS =
  "init doctor plan preview up destroy scale remove replace roll upgrade renew backup restore status kubeconfig ssh logs events output unlock".split(
    " ",
  );

describe("help", () => {
  it("has an example for each verb, and the manual has each of its flags", () => {
    const { drover } = emptyFolder();
    const manual = ["cli", "backups"].map((page) => readFileSync(`docs/${page}.md`, "utf8")).join("");
    for (const verb of [...VERBS, "config show"]) {
      const { stdout } = drover(...verb.split(" "), "--help");
      expect(stdout).toContain(`Examples:\n  drover ${verb}`);
      const flags = [...stdout.matchAll(/^ {2}(?:-\w, )?(--[a-z-]+)/gm)].map(([, flag]) => flag);
      expect(
        flags.filter((flag) => !manual.includes(flag)),
        verb,
      ).toEqual([]);
    }
  });
});

describe("init", () => {
  it("writes a project that plans, whatever its name, and overwrites nothing", () => {
    const { cwd, drover } = emptyFolder();
    expect(drover("init", "my clusters", "-s", "no").status).toBe(0);
    const file = "my clusters/Pulumi.no.yaml";
    const { stdout, stderr } = drover("plan", "-f", file, "--json");
    expect([JSON.parse(stdout).nodes[0].name, stderr]).toEqual(["no-m01", ""]);

    writeFileSync(join(cwd, file), "mine");
    expect(drover("init", "my clusters", "-s", "no")).toMatchObject({
      status: 2,
      stderr: expect.stringContaining("is already there"),
    });
    expect(readFileSync(join(cwd, file), "utf8")).toBe("mine");
  });

  it.each([undefined, "mine", "mine\n*.age\n"])(
    "keeps kubeconfigs and backups out of git, where .gitignore was %j",
    (old) => {
      const { cwd, drover } = emptyFolder();
      if (old) writeFileSync(join(cwd, ".gitignore"), old);
      drover("init");
      const git = (...args: string[]) => spawnSync("git", args, { cwd, encoding: "utf8" }).stdout;
      git("init");
      const ignored = ["kubeconfig", "prod.kubeconfig", "prod.age", ...(old ? ["mine"] : [])];
      expect(
        git("check-ignore", "Pulumi.dev.yaml", ...ignored)
          .trim()
          .split("\n"),
      ).toEqual(ignored);
    },
  );

  it("completes the package.json that installing drover left", () => {
    const { cwd, drover } = emptyFolder();
    writeFileSync(join(cwd, "package.json"), JSON.stringify({ dependencies: { drover: "file:drover.tgz" } }));
    drover("init");
    expect(JSON.parse(readFileSync(join(cwd, "package.json"), "utf8"))).toMatchObject({
      type: "module",
      dependencies: { drover: "file:drover.tgz", "@pulumi/pulumi": expect.any(String) },
    });
  });
});

describe("plan for a pull request", () => {
  it("prints Markdown, and fails from the risk that it is told", () => {
    const { cwd, drover } = emptyFolder();
    drover("init");
    const plan = (...flags: string[]) => drover("plan", "-f", "Pulumi.dev.yaml", ...flags);
    writeFileSync(join(cwd, "roster.json"), plan("--json").stdout);
    const file = join(cwd, "Pulumi.dev.yaml");
    writeFileSync(file, readFileSync(file, "utf8").replace("nodes: 6", "nodes: 5"));
    expect(plan("--roster", "roster.json", "--fail-on", "high").status).toBe(0);
    expect(plan("--roster", "roster.json", "--fail-on", "medium", "--markdown")).toMatchObject({
      status: 2,
      stdout: expect.stringContaining("| dev-w03 | delete | medium |"),
    });
  });
});

describe("bad input", () => {
  it.each([
    [["up"], "no stack was named"],
    [["up", "-s", "dev"], "pulumi can't be run"],
    [["up", "-s", "--force"], "is not a stack name"],
    [["up", "-C", "nowhere"], "is not a folder"],
    [["up", "--plan", "none.json"], "is no saved review"],
    [["up", "--max-risk", "some"], "low, medium, high"],
    [["scale", "worker", "2.5"], "whole number"],
    [["backup", "-s", "dev"], "no key was given"],
    [["kubeconfig", "--ttl", "1h"], "Name the user"],
    [["kubeconfig", "--user", "ci", "--ttl", "5"], "has no unit"],
    [["init", "-s", "Prod"], "can't name a cluster"],
  ])("%j exits 2 and writes nothing", (args, reason) => {
    const { cwd, drover } = emptyFolder();
    expect(drover(...args)).toMatchObject({ status: 2, stdout: "", stderr: expect.stringContaining(reason) });
    expect(readdirSync(cwd)).toEqual([]);
  });
});
