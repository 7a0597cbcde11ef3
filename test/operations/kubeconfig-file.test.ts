import { chmodSync, readdirSync, readFileSync, statSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { stringify } from "yaml";
import { saveKubeconfig } from "../../src/operations/live/kubeconfig-file.js";
import { scratchWith } from "./fleet/support.js";

const kubeconfig = (key: string, ...names: string[]): string =>
  stringify({ clusters: names.map((name) => ({ name })), users: names.map((name) => ({ name, key })) });
const FRESH = kubeconfig("new", "prod");

test.each([
  ["no file", undefined],
  ["an empty file", ""],
  ["this cluster's earlier kubeconfig", kubeconfig("old", "prod")],
])("a kubeconfig is written for its owner alone in place of %s", (_, old) => {
  const folder = scratchWith(old === undefined ? {} : { config: old });
  const file = join(folder, "config");
  if (old !== undefined) chmodSync(file, 0o644);
  saveKubeconfig(file, FRESH);
  expect([readFileSync(file, "utf8"), statSync(file).mode & 0o777]).toEqual([FRESH, 0o600]);
  expect(readdirSync(folder)).toEqual(["config"]);
});

test.each([kubeconfig("old", "prod", "test"), kubeconfig("old", "test"), "config: {a: [", "notes"])(
  "a file that holds anything else stays as it is: %j",
  (old) => {
    const file = join(scratchWith({ config: old }), "config");
    expect(() => saveKubeconfig(file, FRESH)).toThrow("Name another file");
    expect(readFileSync(file, "utf8")).toBe(old);
  },
);

test("a link, a folder and a path with no folder are refused", () => {
  const folder = scratchWith({ target: "" });
  symlinkSync("target", join(folder, "link"));
  for (const file of [join(folder, "link"), folder])
    expect(() => saveKubeconfig(file, FRESH)).toThrow("is not a plain file");
  expect(() => saveKubeconfig(join(folder, "absent/config"), FRESH)).toThrow("can't be written");
});
