import { type ChildProcess, type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { once } from "node:events";
import { closeSync, createWriteStream, openSync } from "node:fs";
import { Duplex } from "node:stream";
import { pipeline } from "node:stream/promises";
import { FullDiskError, isDiskFull } from "./disk.js";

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
  // A broken pipe is ignored, because a program may end without reading its input.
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

export async function resultOf(
  child: ChildProcess,
  streams: ("stdout" | "stderr")[] = ["stdout", "stderr"],
): Promise<ProcessResult> {
  const output = { stdout: "", stderr: "" };
  for (const name of streams) {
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

/**
 * Writes a child's output to a file, and resolves to the failure, if any. If ssh wrote the file, it would report a
 * full disk as a lost connection.
 */
async function saveOutput(child: ChildProcess, file: string): Promise<unknown> {
  try {
    await pipeline(child.stdout ?? [], createWriteStream(file));
  } catch (error) {
    abandon(child);
    return isDiskFull(error) ? new FullDiskError(file) : error;
  }
}

/**
 * Runs a program without execa, because each node runs three steps and loading execa would cost each about 0.15 s of
 * CPU.
 */
export async function runProcess(
  file: string,
  args: string[],
  { seconds, input, inputFile, outputFile }: ProcessOptions,
): Promise<ProcessResult> {
  const source = inputFile ? openSync(inputFile, "r") : "pipe";
  const child = spawn(file, args, { stdio: [source, "pipe", "pipe"] });
  if (source !== "pipe") closeSync(source);
  const ended = resultOf(child, outputFile ? ["stderr"] : undefined);
  const saved = outputFile ? saveOutput(child, outputFile) : undefined;
  child.stdin?.end(input);
  let timedOut = false;
  const deadline = setTimeout(() => {
    timedOut = true;
    abandon(child);
  }, seconds * 1000);
  const [result, failure] = await Promise.all([ended, saved]);
  clearTimeout(deadline);
  if (timedOut) return { ...result, exitCode: 124 };
  if (failure) throw failure;
  return result;
}

/** A child's stdin and stdout as one stream. Each ends with the other, and the child's stderr becomes the error. */
export function streamOf(child: ChildProcessWithoutNullStreams): Duplex {
  const stream = new Duplex({
    // The TLS socket inherits this setting. A connection that stayed half open would be used again, and never answer.
    allowHalfOpen: false,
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
