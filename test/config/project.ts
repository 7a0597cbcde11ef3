import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { onTestFinished } from "vitest";
import { stringify } from "yaml";
import { SITE } from "../support/specs.js";

export const STACK = `config:
  drover:env: main
  drover:cluster:
    name: prod
    masters: 3
    endpoint: 10.20.0.10
    nodes: 6
`;

/** A folder for one test, with environments/main.yaml unless `files` has another. Gives the stack file's path. */
export function project(stack: string | Buffer, files: Record<string, string | Buffer> = {}) {
  const folder = mkdtempSync(join(tmpdir(), "drover-config-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const all = { "Pulumi.prod.yaml": stack, "environments/main.yaml": stringify(SITE), ...files };
  for (const [path, content] of Object.entries(all)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), content);
  }
  return join(folder, "Pulumi.prod.yaml");
}
