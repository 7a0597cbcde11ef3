import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { expect, test } from "vitest";

/** Runs the node's script, with a stand-in for kubeadm that fails this preflight check as the real one does. */
function upgradeWithFailing(check: string) {
  const script = `
    . ./lib.sh
    exclusive() { :; }
    last_errors() { :; }
    kubeadm() {
      [[ $* == *"--ignore-preflight-errors ${check} "* ]] && return
      printf '[preflight] Some fatal errors occurred:\\n\\t[ERROR ${check}]: the reason\\nmain.main\\n\\tkubeadm.go:25\\n'
      return 1
    }
    VERSION=1.34.3 FIRST=true
    . ./upgrade.sh`;
  const cwd = join(import.meta.dirname, "../../src/registration/node");
  return spawnSync("bash", ["-c", script], { cwd, encoding: "utf8" });
}

test("a dead worker that gets kubeadm's trial Job does not stop the upgrade", () => {
  expect(upgradeWithFailing("CreateJob")).toMatchObject({ status: 0, stderr: "" });
});

test("another failed check stops it and is named, with no stack trace", () => {
  const { status, stderr } = upgradeWithFailing("ControlPlaneNodesReady");
  expect(status).toBe(1);
  expect(stderr).toContain("[ERROR ControlPlaneNodesReady]: the reason");
  expect(stderr).not.toMatch(/main\.main|kubeadm\.go/);
});
