// Compiles src/ into dist/, copies the files that are not TypeScript beside the output, and bundles the step.
import { spawnSync } from "node:child_process";
import { chmodSync, cpSync, existsSync } from "node:fs";
import { createRequire } from "node:module";
import { bundleStep } from "./bundle.mjs";

const tsc = createRequire(import.meta.url).resolve("typescript/bin/tsc");
const { status } = spawnSync(process.execPath, [tsc], { stdio: "inherit" });
cpSync("src", "dist", { recursive: true, filter: (path) => !path.endsWith(".ts") });
if (existsSync("dist/cli/main.js")) chmodSync("dist/cli/main.js", 0o755);
if (status !== 0) process.exit(status ?? 1);
await bundleStep();
