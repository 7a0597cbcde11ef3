import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { closeSync, openSync } from "node:fs";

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

/** Waits for a child's end. It never throws. */
export async function resultOf(child: ChildProcess): Promise<ProcessResult> {
  const output = { stdout: "", stderr: "" };
  for (const name of ["stdout", "stderr"] as const) {
    child[name]?.setEncoding("utf8").on("data", (text: string) => {
      output[name] += text;
    });
  }
  // A program need not read its input.
  child.stdin?.on("error", () => {});
  const exitCode = await once(child, "close").then(
    ([code]) => code ?? 255,
    (error: NodeJS.ErrnoException) => {
      output.stderr = error.message;
      return error.code === "ENOENT" ? 127 : 255;
    },
  );
  return {
    exitCode,
    stdout: output.stdout.replace(/\r?\n$/, ""),
    stderr: output.stderr.replace(/\r?\n$/, ""),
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
    child.kill();
    // ssh hands its pipes to the shared login, which would hold them open.
    for (const stream of child.stdio) stream?.destroy();
  }, seconds * 1000);
  const result = await ended;
  clearTimeout(deadline);
  return timedOut ? { ...result, exitCode: 124 } : result;
}
