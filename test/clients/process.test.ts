import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { runProcess } from "../../src/clients/process.js";
import { scratchWith } from "../operations/fleet/support.js";

const sh = (script: string, options = {}) => runProcess("sh", ["-c", script], { seconds: 30, ...options });

test("a program gets its input, and its status and both streams come back", async () => {
  expect(await sh("cat; echo trouble >&2; exit 3", { input: "grüß\n" })).toEqual({
    exitCode: 3,
    stdout: "grüß",
    stderr: "trouble",
  });
});

test("files stand in for input and output, byte for byte", async () => {
  const folder = scratchWith({ in: "\0line\n" });
  await sh("cat", { inputFile: join(folder, "in"), outputFile: join(folder, "out") });
  expect(readFileSync(join(folder, "out"), "utf8")).toBe("\0line\n");
});

test.runIf(process.platform === "linux")("output that meets a full disk is told as that", async () => {
  await expect(sh("yes", { outputFile: "/dev/full" })).rejects.toThrow(
    "The disk that holds /dev/full is full.",
  );
});

test("a deadline ends the wait even while another process holds the pipes", async () => {
  const script = "(while echo held; do sleep 0.1; done) & wait";
  expect((await sh(script, { seconds: 0.2 })).exitCode).toBe(124);
});

test("a missing program and unread input are results, not crashes", async () => {
  expect((await runProcess("no-such-program", [], { seconds: 30 })).exitCode).toBe(127);
  expect((await sh("exit 0", { input: "x".repeat(1e6) })).exitCode).toBe(0);
});

test("a step that exits takes its running programs with it", async () => {
  const folder = scratchWith({});
  const child = 'trap "touch killed; exit" TERM; touch started; for n in $(seq 300); do sleep 0.1; done';
  const step = `
    import { existsSync } from "node:fs";
    import { runProcess } from "${join(import.meta.dirname, "../../dist/clients/process.js")}";
    runProcess("sh", ["-c", ${JSON.stringify(child)}], { seconds: 60 });
    setInterval(() => existsSync("started") && process.exit(), 20);`;
  execFileSync(process.execPath, ["--input-type=module", "-e", step], { cwd: folder });
  await expect.poll(() => readdirSync(folder), { timeout: 20_000 }).toContain("killed");
});
