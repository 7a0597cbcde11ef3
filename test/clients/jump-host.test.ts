// `ssh` is a stand-in here, which says what OpenSSH does. test/cluster/site.long.ts has a real jump host.
import { chmodSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { afterEach, expect, it, vi } from "vitest";
import { inTurn } from "../../src/clients/jump-host.js";
import { addressAnswers, answerBehindJump } from "../../src/clients/probe.js";
import { scratchWith } from "../operations/fleet/support.js";

afterEach(() => vi.unstubAllEnvs());

function probeWith(script: string) {
  const folder = scratchWith({ ssh: `#!/bin/sh\n${script}\n` });
  chmodSync(join(folder, "ssh"), 0o755);
  vi.stubEnv("PATH", folder);
  vi.stubEnv("TMPDIR", folder);
  return addressAnswers("192.0.2.7", 22, "bastion");
}

const failing = (message: string) => `echo '${message}' >&2; exit 255`;

it.each([
  ["echo SSH-2.0-OpenSSH", true],
  [failing("channel 0: open failed: connect failed: Connection refused"), true],
  [failing("channel 0: open failed: connect failed: No route to host"), false],
])("a jump host that has tried the address gives a verdict: %s", async (script, taken) => {
  expect(await probeWith(script)).toBe(taken);
});

it.each([
  "ssh: connect to host bastion port 22: No route to host",
  "ssh: connect to host bastion port 22: Connection refused",
  "me@bastion: Permission denied (publickey).",
  "channel 0: open failed: administratively prohibited: open failed",
  "channel 0: open failed: connect failed: Network is unreachable",
  "kex_exchange_identification: read: Connection reset by peer",
])("one that has not makes no address free: %s", async (message) => {
  await expect(probeWith(failing(message))).rejects.toThrow(
    `could not say whether 192.0.2.7 is free: ${message}`,
  );
});

it("a shared login that hides the reason is passed over", async () => {
  const own = failing("channel 0: open failed: connect failed: No route to host");
  const shared = failing("Stdio forwarding request failed: Session open refused by peer");
  expect(await probeWith(`case "$*" in *ControlPath=none*) ${own};; *) ${shared};; esac`)).toBe(false);
});

it("silence counts only after the login", () => {
  const silence = { exitCode: 124, stdout: "" };
  expect(answerBehindJump({ ...silence, stderr: "" })).toBeUndefined();
  expect(answerBehindJump({ ...silence, stderr: 'Authenticated to bastion using "publickey".' })).toBe(false);
});

it("at most 8 logins go through a jump host at once, and one that fails frees its turn", async () => {
  vi.stubEnv("TMPDIR", scratchWith({}));
  let [now, most] = [0, 0];
  const login = async () => {
    most = Math.max(most, ++now);
    await vi.waitUntil(() => most >= 8, { timeout: 30_000 });
    await sleep(200);
    now--;
    throw new Error("refused");
  };
  const ends = await Promise.allSettled(Array.from({ length: 20 }, () => inTurn("bastion", login)));
  expect([most, new Set(ends.map(({ reason }) => reason.message))]).toEqual([8, new Set(["refused"])]);
});
