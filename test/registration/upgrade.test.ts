import { expect, onTestFinished, test, vi } from "vitest";
import { runKubeadmScript } from "../../src/registration/kubeadm.js";
import { localNode } from "../support/local-node.js";
import { specWith } from "../support/specs.js";

/** Runs the node's script, with a stand-in for kubeadm that fails this preflight check as the real one does. */
function upgradeWithFailing(check: string, ignorePreflightErrors?: string[]) {
  const told = vi.spyOn(console, "error").mockImplementation(() => {});
  onTestFinished(() => told.mockRestore());
  const kubeadm = `printf '\\t[WARNING Swap]: it is on\\nW1230 09:00:00.000000  7 checks.go:1] a setting is on its way out\\n[upgrade] Done\\n' >&2
    if [[ ,\${*: -1}, == *,${check},* ]]; then printf '\\t[WARNING ${check}]: the reason\\n'; exit; fi
    printf '[preflight] Some fatal errors occurred:\\n\\t[ERROR ${check}]: the reason\\nmain.main\\n\\tkubeadm.go:25\\n'
    exit 1`;
  const { host } = localNode({ kubeadm, journalctl: "" });
  const variables = { VERSION: "1.34.3", FIRST: true };
  return runKubeadmScript(host, specWith({ ignorePreflightErrors }), "upgrade", variables).then(() =>
    told.mock.calls.flat(),
  );
}

const WARNINGS = ["[Swap] it is on", "a setting is on its way out"].map(
  (text) => `[prod-w01] warning: kubeadm: ${text}`,
);

test("a dead worker that gets kubeadm's trial Job does not stop the upgrade, and kubeadm's other warnings are passed on", async () => {
  expect(await upgradeWithFailing("CreateJob")).toEqual(WARNINGS);
});

test("another failed check stops it and is named, with no stack trace", async () => {
  const { message } = await upgradeWithFailing("ControlPlaneNodesReady").catch((error) => error);
  expect(message).toContain("[ERROR ControlPlaneNodesReady]: the reason");
  expect(message).not.toMatch(/main\.main|kubeadm\.go/);
});

test("a check that the file names does not", async () => {
  expect(await upgradeWithFailing("SystemVerification", ["Mem", "SystemVerification"])).toEqual(WARNINGS);
});
