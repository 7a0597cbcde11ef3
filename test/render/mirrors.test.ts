import { parse } from "smol-toml";
import { expect, test } from "vitest";
import { withoutSecrets } from "../../src/operations/inspect.js";
import { mirrorFiles } from "../../src/render/mirrors.js";
import { secure, stackOf } from "../config/stacks.js";
import { rosterWith, specWith } from "../support/specs.js";

const password = "p\"w\\ ü:'";
const header = (user: string) => ({
  Authorization: `Basic ${Buffer.from(`${user}:${password}`).toString("base64")}`,
});

test("a login goes to its own host alone, and its registry keeps the mirrors that all have", () => {
  const registryLogins = {
    "private.test": { user: "a", password },
    "near.test:5000": { user: "b", password },
  };
  const registryMirrors = { _default: ["https://near.test:5000", "https://open.test"] };
  const files = mirrorFiles(specWith({}, { registryLogins, registryMirrors }));
  const hostsOf = (registry: string) =>
    parse(files.find(({ path }) => path.includes(`/${registry}/`)).content);
  const capabilities = ["pull", "resolve"];
  const host = {
    "https://near.test:5000": { capabilities, header: header("b") },
    "https://open.test": { capabilities },
  };
  expect([hostsOf("private.test"), hostsOf("_default")]).toEqual([{ header: header("a"), host }, { host }]);
});

test("a login's password may be encrypted, is hidden in the applied config, and needs a containerd that can use it", () => {
  const registryLogins = { "private.test": { user: "a", password: secure("hunter2") } };
  expect(stackOf({}, { registryLogins }).spec().secrets.sealed).toHaveProperty(["env.registryLogins"]);
  const env = { registryLogins: { "private.test": { user: "a", password: "hunter2" } } };
  expect(JSON.stringify(withoutSecrets(specWith({}, env)))).not.toContain("hunter2");
  expect(() => rosterWith({ kubernetesVersion: "1.31.14" }, env)).toThrow("needs containerd 2.1");
});
