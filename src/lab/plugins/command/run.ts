import { spawn } from "node:child_process";
import { once, setMaxListeners } from "node:events";
import { createInterface } from "node:readline";
import { messageOf } from "../../../model/errors.js";
import type { Properties } from "../values.js";

interface State {
  interpreter?: string[];
  dir?: string;
  environment?: Record<string, string>;
  stdin?: string;
  logging?: "stdout" | "stderr" | "stdoutAndStderr" | "none";
  addPreviousOutputInEnv?: boolean;
  stdout?: string;
  stderr?: string;
}

const cancellation = new AbortController();
setMaxListeners(0, cancellation.signal);

export function cancelAll(): void {
  cancellation.abort();
}

function environmentOf(state: State): NodeJS.ProcessEnv {
  const env = { ...process.env, ...state.environment };
  if (state.addPreviousOutputInEnv === false) return env;
  if (state.stdout) env.PULUMI_COMMAND_STDOUT = state.stdout;
  if (state.stderr) env.PULUMI_COMMAND_STDERR = state.stderr;
  return env;
}

/** Runs one of a resource's commands, if it has that one, and returns the state with the new output. */
export async function run(
  command: unknown,
  properties: Properties,
  log: (line: string) => void,
): Promise<Properties> {
  if (typeof command !== "string") return properties;
  const state: State = properties;
  const [file = "/bin/sh", ...args] = state.interpreter?.length ? state.interpreter : ["/bin/sh", "-c"];
  const child = spawn(file, [...args, command], {
    cwd: state.dir,
    env: environmentOf(state),
    signal: cancellation.signal,
    killSignal: "SIGKILL",
  });
  // A broken pipe is ignored, because a command may end without reading its input.
  child.stdin.on("error", () => {}).end(state.stdin);

  const output = { stdout: "", stderr: "", both: "" };
  for (const name of ["stdout", "stderr"] as const) {
    child[name].setEncoding("utf8").on("data", (text: string) => {
      output[name] += text;
      output.both += text;
    });
    const logged = [name, "stdoutAndStderr", undefined].includes(state.logging);
    if (logged) createInterface(child[name]).on("line", log);
  }

  const failure = await once(child, "close").then(
    ([status, signal]) => (signal ? `signal: ${signal}` : status && `exit status ${status}`),
    messageOf,
  );
  if (failure) throw new Error(`${failure}: running ${JSON.stringify(command)}:\n${output.both}`);
  return {
    ...properties,
    stdout: output.stdout.replace(/\n$/, ""),
    stderr: output.stderr.replace(/\n$/, ""),
  };
}
