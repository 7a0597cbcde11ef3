// `npm run test:newest`: the engine tests on Node 24 and the newest Pulumi, in a copy of the checkout that has their SDK.
// Arguments go to Vitest.
import { cpSync, mkdirSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { execa } from "execa";
import { commandsOf } from "../src/lab/programs.js";
import { CHECKOUT, writeWrapper } from "../src/lab/shell.js";
import { pulumiOf } from "../src/lab/supply/recipes.js";
import { NEWEST_CLI, NEWEST_PACKAGES, newestNode } from "./support/newest.js";

const scratch = mkdtempSync(join(tmpdir(), "drover-newest-"));
try {
  const [copy, bin] = [join(scratch, "drover"), join(scratch, "bin")];
  cpSync(CHECKOUT, copy, { recursive: true, filter: (path) => path !== join(CHECKOUT, "node_modules") });
  mkdirSync(bin);
  const commands = { ...(await commandsOf(pulumiOf(NEWEST_CLI))), node: [join(await newestNode(), "node")] };
  for (const [name, argv] of Object.entries(commands)) await writeWrapper(join(bin, name), argv);

  const PATH = [bin, join(copy, "node_modules/.bin"), process.env.PATH].join(delimiter);
  const run = execa({ cwd: copy, stdio: "inherit", env: { PATH, DROVER_TEST_NEWEST: "1" } });
  await run`npm install --no-save --ignore-scripts --no-audit --no-fund ${NEWEST_PACKAGES}`;
  const { failed } = await run({
    reject: false,
  })`vitest run --project=engine --project=slow ${process.argv.slice(2)}`;
  process.exitCode = Number(failed);
} finally {
  rmSync(scratch, { recursive: true, force: true });
}
