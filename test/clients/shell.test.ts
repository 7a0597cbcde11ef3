import { spawn } from "node:child_process";
import fc from "fast-check";
import { expect, onTestFinished, test } from "vitest";
import { Shell } from "../../src/clients/shell.js";

function open(script = "exec bash -s") {
  const shell = new Shell(spawn("sh", ["-c", script]));
  onTestFinished(() => shell.close());
  const run = (command: string, options = {}) =>
    shell.run(["sh", "-c", command], { seconds: 30, ...options });
  return { shell, run };
}

test("each command gets its own input, streams and status, all from one shell", async () => {
  const { run } = open();
  const parent = await run("echo $PPID");
  expect(await run("cat; printf trouble >&2; exit 3", { input: "grüß\n" })).toEqual({
    exitCode: 3,
    stdout: "grüß",
    stderr: "trouble",
  });
  expect(await run("cat")).toEqual({ exitCode: 0, stdout: "", stderr: "" });
  expect(await run("echo $PPID")).toEqual(parent);
});

test("any text passes as input and as an argument", async () => {
  const { shell, run } = open();
  const text = fc.oneof(
    fc.string({ unit: "binary" }).map((value) => value.replaceAll("\0", "")),
    fc.string({ unit: fc.constantFrom("'", '"', "$(id)", "`id`", "\\", "\n", "}", " ", "!", ";", "%s") }),
  );
  const property = fc.asyncProperty(text, async (value) => {
    expect((await run("cat; echo .", { input: value })).stdout).toBe(`${value}.`);
    expect((await shell.run(["printf", "%s.", value], { seconds: 30 })).stdout).toBe(`${value}.`);
  });
  await fc.assert(property, { seed: 1, numRuns: 60 });
});

test("long output comes whole, and unread input harms no later command", async () => {
  const { run } = open();
  expect((await run("head -c 3000000 /dev/zero | tr '\\0' x")).stdout).toBe("x".repeat(3e6));
  expect(await run("exit 0", { input: "x".repeat(2e5) })).toEqual({ exitCode: 0, stdout: "", stderr: "" });
  expect((await run("echo next")).stdout).toBe("next");
});

test("a shell that is refused, or ends, fails its command", async () => {
  expect(await open("echo a password is required >&2; exit 1").run("true")).toMatchObject({
    exitCode: 1,
    stderr: "a password is required",
  });
  expect((await open("exit 0").run("true")).exitCode).toBe(255);
});

test("a deadline closes the shell, whose late answer would be taken for the next", async () => {
  const { shell, run } = open();
  const { exitCode } = await run("while echo held; do sleep 0.1; done", { seconds: 0.2 });
  expect([exitCode, shell.isOpen]).toEqual([124, false]);
});
