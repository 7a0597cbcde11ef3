import { connect } from "node:net";
import { OperationError } from "../model/errors.js";
import { inTurn, jumpArguments } from "./jump-host.js";
import { type ProcessResult, runProcess } from "./process.js";

const PATIENCE_SECONDS = 1;

/** To log in to a jump host, and then to wait for the address behind it. */
const JUMP_SECONDS = 12;

/** Whether a connection to that port is taken or refused. */
function knock(address: string, port: number): Promise<boolean> {
  return new Promise((resolve) => {
    const socket = connect({ host: address, port, timeout: PATIENCE_SECONDS * 1000 });
    const answer = (answered: boolean): void => {
      socket.destroy();
      resolve(answered);
    };
    socket.on("connect", () => answer(true));
    socket.on("timeout", () => answer(false));
    socket.on("error", (error: NodeJS.ErrnoException) => answer(error.code === "ECONNREFUSED"));
  });
}

/** Reads a verbose `ssh -W`. Undefined if the jump host was never seen to try the address. */
export function answerBehindJump({ exitCode, stdout, stderr }: ProcessResult): boolean | undefined {
  if (stdout !== "" || exitCode === 0 || /open failed: connect failed: Connection refused/.test(stderr))
    return true;
  if (
    /open failed: connect failed: (No route to host|Host is down|(Connection|Operation) timed out)/.test(
      stderr,
    )
  )
    return false;
  // Silence counts only once the login is done.
  return exitCode === 124 && /^Authenticated to /m.test(stderr) ? false : undefined;
}

async function askThrough(jumpHost: string, address: string, port: number): Promise<boolean> {
  let said = "";
  // A login that the user's configuration shares tells nobody why a connection failed, so the second try has its own.
  for (const options of [[], ["-o", "ControlPath=none"]]) {
    const args = ["-o", "LogLevel=VERBOSE", ...options, ...jumpArguments(jumpHost, `${address}:${port}`)];
    const result = await inTurn(jumpHost, () => runProcess("ssh", args, { seconds: JUMP_SECONDS }));
    const answer = answerBehindJump(result);
    if (answer !== undefined) return answer;
    said = result.stderr.trim().split(/\r?\n/).slice(-2).join(" ") || "no answer";
  }
  throw new OperationError(
    `The jump host ${jumpHost} could not say whether ${address} is free: ${said}\n` +
      `  Check that \`ssh -W ${address}:${port} ssh://${jumpHost}\` logs in with no prompt, and may forward.`,
  );
}

/**
 * Whether some machine has this address: it takes or refuses a connection to `port`, or answers a ping.
 * Throws if a jump host can't tell.
 */
export async function addressAnswers(address: string, port: number, jumpHost?: string): Promise<boolean> {
  if (jumpHost) return askThrough(jumpHost, address, port);
  const ping = runProcess("ping", ["-c", "1", address], { seconds: PATIENCE_SECONDS });
  return (await knock(address, port)) || (await ping).exitCode === 0;
}
