// Makes a fresh clone runnable: installs the dependencies if they are missing, then builds. Given a purpose, it offers to
// install the system packages for that.
import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";

function run(program, ...args) {
  const { status } = spawnSync(program, args, { stdio: "inherit", shell: process.platform === "win32" });
  if (status !== 0) process.exit(status ?? 1);
}

// The Pulumi packages' install scripts download plugins. The lab supplies those itself.
if (!existsSync("node_modules/typescript")) run("npm", "ci", "--ignore-scripts");
run("npm", "run", "--silent", "build");
if (process.argv[2]) run("node", "dist/cli/main.js", "lab", "packages", process.argv[2]);
