import { connect } from "node:net";
import { execa } from "execa";
import { jumpArguments } from "./ssh.js";

const PATIENCE_MS = 1000;

/** Whether some machine has this address: it takes or refuses a connection to `port`, or answers a ping. */
export async function addressAnswers(address: string, port: number, jumpHost?: string): Promise<boolean> {
  if (jumpHost) {
    const args = jumpArguments(jumpHost, `${address}:${port}`);
    const { stdout, stderr } = await execa("ssh", args, { reject: false, timeout: 5 * PATIENCE_MS });
    return stdout !== "" || /open failed: connect failed: Connection refused/.test(stderr);
  }
  const ping = execa("ping", ["-c", "1", address], { reject: false, timeout: PATIENCE_MS });
  const knock = new Promise<boolean>((resolve) => {
    const socket = connect({ host: address, port, timeout: PATIENCE_MS });
    const answer = (answered: boolean): void => {
      socket.destroy();
      resolve(answered);
    };
    socket.on("connect", () => answer(true));
    socket.on("timeout", () => answer(false));
    socket.on("error", (error: NodeJS.ErrnoException) => answer(error.code === "ECONNREFUSED"));
  });
  return (await knock) || (await ping).exitCode === 0;
}
