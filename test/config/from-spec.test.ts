import { readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { keysOf } from "../../src/config/from-spec.js";
import { loadStackFile, resolveSpec } from "../../src/config/index.js";
import { CHECKOUT } from "../../src/lab/shell.js";
import { StackDocument } from "../../src/operations/document.js";
import { withoutSecrets } from "../../src/operations/inspect.js";
import { ENVIRONMENT } from "../support/engine.js";

const env = {
  ...ENVIRONMENT,
  vaultAddress: "https://vault.lab.test",
  proxy: { http: "http://proxy.lab.test" },
};
const big = {
  count: 2,
  min: 2,
  max: 4,
  addresses: ["10.20.0.100-10.20.0.110"],
  pools: ["Rack A"],
  memory: "512Mi",
  disk: "5Ti",
  extraDisks: [10],
  extraNetworks: ["Storage"],
  taints: ["a=b:NoSchedule", "c:NoExecute"],
  autoscale: { idle: "90s" },
  repair: { after: "1h" },
};
const cluster = {
  name: "shop.prod",
  masters: 3,
  endpoint: "10.20.0.10",
  groups: { worker: { count: 1, name: "{env}-{index:3}" }, big },
  kubelet: { maxPods: 90 },
  cloudInit: { runcmd: ["echo once"] },
  overrides: { "lab-001": { allocatable: { cpu: "1500m", memory: "1Gi" } } },
  roll: { big: 1 },
  renew: 2,
};
const settingsOf = ({ publicFields: _fields, secrets: _secrets, ...spec }) => spec;
const files = readdirSync(CHECKOUT, { encoding: "utf8" }).filter((file) => /^Pulumi\..+\.yaml$/.test(file));

test("the keys of a Spec give that Spec again", () => {
  const mastersOnly = { name: "dev", masters: 3, endpoint: "10.20.0.10" };
  const specs = [cluster, mastersOnly].map((keys) => resolveSpec({ env, cluster: keys }));
  for (const spec of [...specs, ...files.map((file) => loadStackFile(join(CHECKOUT, file)))])
    expect(settingsOf(resolveSpec(keysOf(spec)))).toEqual(settingsOf(spec));
});

test("keys whose secrets are hidden are refused, and not applied with the mask in their place", () => {
  const hidden = keysOf(withoutSecrets(resolveSpec({ env, cluster })));
  expect(() => StackDocument.fromObject(hidden, "drover", ".").spec()).toThrow("showSecrets");
});
