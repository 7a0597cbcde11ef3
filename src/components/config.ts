import { join } from "node:path";
import * as pulumi from "@pulumi/pulumi";
import type { ResolveOptions } from "../config/index.js";
import { projectDirectory } from "../config/project-root.js";

/** The SDK exports this and leaves it out of its types. Nothing else tells a program which keys are secret. */
const { isConfigSecret } = pulumi.runtime as unknown as { isConfigSecret(key: string): boolean };

/** Where the running program's config comes from, and which of its project's keys hold a secret. */
export function stackOptions(): Required<Pick<ResolveOptions, "directory" | "stack">> {
  const directory = projectDirectory();
  const prefix = `${pulumi.getProject()}:`;
  const secret = Object.entries(pulumi.runtime.allConfig()).filter(
    ([key]) => key.startsWith(prefix) && isConfigSecret(key),
  );
  const file = join(directory, `Pulumi.${pulumi.getStack()}.yaml`);
  return { directory, stack: { file, project: pulumi.getProject(), secrets: Object.fromEntries(secret) } };
}
