import type { Command } from "commander";
import { repeated, stackCommand, type TargetFlags, targetOf, wholeNumber } from "../options.js";

type LogFlags = TargetFlags & { unit?: string[]; lines?: number; since?: string; follow?: boolean };

/** A signal that Ctrl-C fires. It ends ssh, and this process lives a moment longer to delete the SSH key. */
function interruption(): AbortSignal {
  const controller = new AbortController();
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.once(signal, () => controller.abort());
  return controller.signal;
}

async function runSsh(
  node: string,
  command: string[],
  flags: TargetFlags & { tty?: boolean },
): Promise<void> {
  const { ssh } = await import("../../operations/index.js");
  const words = command[0] === "--" ? command.slice(1) : command;
  process.exitCode = await ssh(targetOf(flags), node, words, { tty: flags.tty, signal: interruption() });
}

async function runLogs(node: string, flags: LogFlags): Promise<void> {
  const { logs } = await import("../../operations/index.js");
  const { unit: units, lines, since, follow } = flags;
  const signal = interruption();
  const code = await logs(targetOf(flags), node, { units, lines, since, follow, signal });
  process.exitCode = code === 0 || signal.aborted ? 0 : 1;
}

export function register(program: Command): void {
  stackCommand(
    program,
    "ssh",
    "log in to a node, or run a command on it, with a short-lived certificate",
    "ssh -s prod prod-w01",
    "ssh -s prod prod-m01 sudo ls -l /etc/kubernetes",
  )
    .argument("<node>", "its name, FQDN or address; drover's own options come before it")
    .argument("[command...]", "for the node's shell")
    .option("-t, --tty", "give the command a terminal")
    .passThroughOptions()
    .action(runSsh);

  stackCommand(
    program,
    "logs",
    "print a node's journal",
    "logs prod-w01 --follow",
    "logs prod-m01 --unit keepalived --since=-1h",
  )
    .argument("<node>", "its name, FQDN or address")
    .option(
      "-u, --unit <name>",
      "a systemd unit; may be repeated (default: kubelet, containerd, keepalived, cloud-final)",
      repeated,
    )
    .option("-n, --lines <count>", "how many of the last lines (default: 200)", wholeNumber(0))
    .option("--since <time>", "as journalctl takes it")
    .option("--follow", "go on printing")
    .action(runLogs);
}
