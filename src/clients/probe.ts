import { connect } from "node:net";
import { runProcess } from "./process.js";
import { jumpArguments } from "./ssh.js";

const PATIENCE_SECONDS = 1;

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

/** Whether some machine has this address: it takes or refuses a connection to `port`, or answers a ping. */
export async function addressAnswers(address: string, port: number, jumpHost?: string): Promise<boolean> {
  if (jumpHost) {
    const args = jumpArguments(jumpHost, `${address}:${port}`);
    const { stdout, stderr } = await runProcess("ssh", args, { seconds: 5 * PATIENCE_SECONDS });
    return stdout !== "" || /open failed: connect failed: Connection refused/.test(stderr);
  }
  const ping = runProcess("ping", ["-c", "1", address], { seconds: PATIENCE_SECONDS });
  return (await knock(address, port)) || (await ping).exitCode === 0;
}
