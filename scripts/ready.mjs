// Makes a fresh clone runnable: installs the dependencies if they are missing, then builds.
import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";

function npm(...args) {
  const { status } = spawnSync("npm", args, { stdio: "inherit", shell: process.platform === "win32" });
  if (status !== 0) process.exit(status ?? 1);
}

// The Pulumi packages' install scripts download plugins. The lab supplies those itself.
if (!existsSync("node_modules/typescript")) npm("ci", "--ignore-scripts");
npm("run", "--silent", "build");
