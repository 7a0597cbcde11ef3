import { existsSync } from "node:fs";
import { dirname, join, resolve } from "node:path";

const PROJECT_FILES = ["Pulumi.yaml", "Pulumi.yml", "Pulumi.json"];

/** The Pulumi.yaml in `directory`, or the nearest one above it. */
export function projectFileAbove(directory: string): string | undefined {
  const found = PROJECT_FILES.map((name) => join(directory, name)).find((file) => existsSync(file));
  if (found || resolve(directory) === dirname(resolve(directory))) return found;
  return projectFileAbove(join(directory, ".."));
}

/** The folder of a running program's Pulumi.yaml. The program itself runs in the folder of the project's `main`. */
export function projectDirectory(): string {
  const file = projectFileAbove(process.cwd());
  return file ? dirname(file) : process.cwd();
}
