// A cluster for the length of one CI job: node throwaway.mjs NAME COMMAND...
// The command finds the cluster in KUBECONFIG. The site is environments/main.yaml.
import { spawnSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { appliedConfig, destroy, RefusedError, up } from "drover/automation";

const [name, command, ...args] = process.argv.slice(2);
const target = { stack: name, config: { env: "main", cluster: { name, masters: 1, nodes: 3 } } };
/** @param {import("drover/automation").ProgressEvent} event */
const onEvent = (event) => event.type === "node" && console.error(event.node, event.phase);

// A cancelled job stops the engine cleanly, and still cleans up.
const cancelled = new AbortController();
process.once("SIGTERM", () => cancelled.abort());

// A stack that holds a cluster already is someone else's, to be neither changed nor destroyed.
const taken = await appliedConfig(target).then(
  () => true,
  (error) => (error instanceof RefusedError ? false : Promise.reject(error)),
);
if (taken) throw new Error(`The stack ${name} holds a cluster already.`);

const folder = mkdtempSync(join(tmpdir(), "throwaway-"));
try {
  const { outputs } = await up(target, { onEvent, signal: cancelled.signal });
  const KUBECONFIG = join(folder, "kubeconfig");
  writeFileSync(KUBECONFIG, outputs.kubeconfig);
  process.exitCode =
    spawnSync(command, args, { stdio: "inherit", env: { ...process.env, KUBECONFIG } }).status ?? 1;
} finally {
  rmSync(folder, { recursive: true });
  // A job that is cancelled early has no stack yet.
  await destroy(target, { onEvent, removeStack: true }).catch((error) =>
    error instanceof RefusedError ? console.error(error.message) : Promise.reject(error),
  );
}
