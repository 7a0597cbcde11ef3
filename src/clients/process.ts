import { type ChildProcess, type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { once } from "node:events";
import { closeSync, openSync } from "node:fs";
import { Duplex } from "node:stream";

export interface ProcessResult {
  /** 124 is the deadline, 127 a program that is not on PATH, and 255 a signal. */
  exitCode: number;
  stdout: string;
  stderr: string;
}

export interface ProcessOptions {
  seconds: number;
  input?: string;
  inputFile?: string;
  outputFile?: string;
}

const running = new Set<ChildProcess>();

function killRunning(): void {
  for (const child of running) child.kill();
}

/** Waits for a child's end, and never throws. A child that is still there when this process exits is killed. */
export async function endOf(child: ChildProcess): Promise<{ exitCode: number; failure?: string }> {
  if (running.size === 0) process.once("exit", killRunning);
  running.add(child);
  // A program need not read its input.
  child.stdin?.on("error", () => {});
  const end = await once(child, "close").then(
    ([code]) => ({ exitCode: code ?? 255 }),
    ({ code, message }: NodeJS.ErrnoException) => ({
      exitCode: code === "ENOENT" ? 127 : 255,
      failure: message,
    }),
  );
  running.delete(child);
  if (running.size === 0) process.off("exit", killRunning);
  return end;
}

/** Kills a child and closes its pipes. ssh hands them to the shared login, which would hold them open. */
export function abandon(child: ChildProcess): void {
  child.kill();
  for (const stream of child.stdio) stream?.destroy();
}

export function withoutLastNewline(text: string): string {
  return text.replace(/\r?\n$/, "");
}

export async function resultOf(child: ChildProcess): Promise<ProcessResult> {
  const output = { stdout: "", stderr: "" };
  for (const name of ["stdout", "stderr"] as const) {
    child[name]?.setEncoding("utf8").on("data", (text: string) => {
      output[name] += text;
    });
  }
  const { exitCode, failure } = await endOf(child);
  return {
    exitCode,
    stdout: withoutLastNewline(output.stdout),
    stderr: failure ?? withoutLastNewline(output.stderr),
  };
}

/** For the steps, of which each node runs three. Loading execa would cost each about 0.15 s of CPU. */
export async function runProcess(
  file: string,
  args: string[],
  { seconds, input, inputFile, outputFile }: ProcessOptions,
): Promise<ProcessResult> {
  const files = [inputFile && openSync(inputFile, "r"), outputFile && openSync(outputFile, "w")];
  const child = spawn(file, args, { stdio: [files[0] || "pipe", files[1] || "pipe", "pipe"] });
  for (const descriptor of files) if (descriptor) closeSync(descriptor);
  const ended = resultOf(child);
  child.stdin?.end(input);
  let timedOut = false;
  const deadline = setTimeout(() => {
    timedOut = true;
    abandon(child);
  }, seconds * 1000);
  const result = await ended;
  clearTimeout(deadline);
  return timedOut ? { ...result, exitCode: 124 } : result;
}

/** A child's stdin and stdout as one stream. Each ends with the other, and the child's stderr becomes the error. */
export function streamOf(child: ChildProcessWithoutNullStreams): Duplex {
  const stream = new Duplex({
    read: () => child.stdout.resume(),
    write: (bytes, _encoding, done) => child.stdin.write(bytes, () => done()),
    destroy(error, done) {
      abandon(child);
      done(error);
    },
  });
  let complaint = "";
  child.stdout.on("data", (bytes) => stream.push(bytes) || child.stdout.pause());
  child.stderr.on("data", (bytes) => {
    complaint += bytes;
  });
  endOf(child).then(({ exitCode }) => {
    if (exitCode !== 0 && complaint) stream.destroy(new Error(complaint.trim().split("\n").at(-1)));
    else stream.push(null);
  });
  return stream;
}
