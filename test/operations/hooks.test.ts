import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { runHook } from "../../src/operations/hooks.js";
import { stateOf } from "../../src/operations/state.js";
import { Stack } from "../state/stack.js";
import { specWith } from "../support/specs.js";
import { scratchWith } from "./fleet/support.js";

const SAY = 'echo "$(cat "$KUBECONFIG")|$DROVER_CALLER_KUBECONFIG|$DROVER_RISK|$DROVER_STARTED_BY" >said';

async function said(resources: object[]) {
  const dir = scratchWith({ other: "another cluster's" });
  const session = {
    options: {},
    scratch: dir,
    source: { dir, envVars: { KUBECONFIG: "other" } },
    lastState: stateOf({ deployment: { resources } }),
  };
  await runHook(
    session,
    { spec: specWith({ hooks: { afterUp: SAY } }), risk: "medium", startedBy: "watch" },
    "afterUp",
  );
  return readFileSync(join(dir, "said"), "utf8").trim();
}

test("a hook gets this cluster's kubeconfig, or none, and never the caller's", async () => {
  const resources = [...Stack.after({}).stored.values()];
  const cluster = resources.find(({ type }) => type === "drover:index:Cluster");
  const type = "command:local:Command";
  const kubeconfig = {
    urn: cluster.urn.replace(/::cluster$/, () => `$${type}::kubeconfig`),
    type,
    outputs: { stdout: "ours" },
  };
  expect(await said([kubeconfig, ...resources])).toBe("ours|other|medium|watch");
  expect(await said([])).toBe("|other|medium|watch");
});
