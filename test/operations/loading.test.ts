import { execa } from "execa";
import { expect, test } from "vitest";

const sdkFiles = `
  const { cache } = (await import("node:module")).createRequire(process.cwd() + "/");
  const sdkFiles = () => Object.keys(cache).filter((file) => file.includes("/@pulumi/")).length;`;

test("the verbs load Pulumi's SDK only when they start an engine", async () => {
  const script = `${sdkFiles}
    await import("./dist/operations/index.js");
    const before = sdkFiles();
    await (await import("./dist/operations/engine/engine.js")).loadSdk();
    console.log(JSON.stringify({ before, after: sdkFiles() }));`;
  const { stdout } = await execa(process.execPath, ["--input-type=module", "--eval", script]);
  const { before, after } = JSON.parse(stdout);
  expect(before).toBe(0);
  expect(after).toBeGreaterThan(0);
});
