import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  realpathSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { onTestFinished } from "vitest";
import { stringify } from "yaml";
import type { Project } from "../../support/engine.js";

/** It notes each real run with its config, fails while `fail-STACK` exists, and exports what it was given. */
const LIGHT_PROGRAM = `
const fs = require("node:fs");
const pulumi = require("@pulumi/pulumi");
const [stack, config] = [pulumi.getStack(), new pulumi.Config()];
const secret = pulumi.runtime.isConfigSecret("light:word");
const run = { stack, word: config.get("word"), secret, more: config.getObject("more"), runner: process.env.RUNNER };
if (!pulumi.runtime.isDryRun()) fs.appendFileSync("../runs.jsonl", JSON.stringify(run) + "\\n");
if (!pulumi.runtime.isDryRun() && fs.existsSync("../fail-" + stack)) throw new pulumi.RunError(stack + " was told to fail");
new pulumi.ComponentResource("test:light:Thing", "thing");
exports.plain = "from " + stack;
exports.hidden = pulumi.secret("hush of " + stack + "\\n");
`;

export function writeFiles(folder: string, files: Record<string, unknown>) {
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), typeof content === "string" ? content : stringify(content));
  }
}

export function scratchWith(files: Record<string, unknown>) {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), "drover-fleet-")));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  writeFiles(folder, files);
  return folder;
}

/** Adds the Pulumi project `light`, which is no drover cluster. Returns what takes the runs since its last call. */
export function addLightProject({ folder }: Project) {
  writeFiles(folder, {
    "light/Pulumi.yaml": { name: "light", runtime: { name: "nodejs", options: { typescript: false } } },
    "light/package.json": "{}",
    "light/index.js": LIGHT_PROGRAM,
  });
  const file = join(folder, "runs.jsonl");
  return () => {
    const lines = existsSync(file) ? readFileSync(file, "utf8").trim().split("\n") : [];
    rmSync(file, { force: true });
    return lines.map((line) => JSON.parse(line));
  };
}

export function byName(stdout: string, field: string) {
  return Object.fromEntries(
    JSON.parse(stdout).map((each: Record<string, unknown>) => [each.name, each[field]]),
  );
}
