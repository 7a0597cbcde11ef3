import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { execa } from "execa";
import { expect, onTestFinished, test } from "vitest";
import { cacheFolder } from "../../src/lab/cache.js";
import { LabFolder } from "../../src/lab/folder.js";
import { labDown } from "../../src/lab/lifecycle.js";
import { CHECKOUT } from "../../src/lab/shell.js";
import { missingLab } from "../support/lab.js";
import { describeUnless } from "../support/needs.js";

describeUnless(await missingLab({ services: true }), "the tutorial", () => {
  test("runs as it is written, and its app answers before and after the restore", async () => {
    const page = readFileSync(join(CHECKOUT, "docs/tutorial.md"), "utf8");
    const script = [...page.matchAll(/^```sh\n(.*?)^```$/gms)].map(([, block]) => block).join("");
    const env = {
      DROVER_LAB_DIR: join(cacheFolder(), `test-lab-${process.pid}`),
      TMPDIR: mkdtempSync(join(tmpdir(), "drover-")),
      NO_COLOR: "1",
    };
    onTestFinished(async () => {
      await labDown(new LabFolder(env.DROVER_LAB_DIR));
      rmSync(env.TMPDIR, { recursive: true });
    });
    const { exitCode, all } = await execa("bash", ["-ec", script], {
      cwd: CHECKOUT,
      env,
      input: "",
      all: true,
      reject: false,
    });
    expect(exitCode, all).toBe(0);
    expect(all).toMatch(
      /^Welcome to the shop$.*"shop" deleted.*^Welcome to the shop$.*^Healthy\.$.*The lab is down/ms,
    );
  });
});
