import type { Command } from "commander";
import { repeated, stackCommand, type TargetFlags, targetOf } from "../options.js";

type JsonFlags = TargetFlags & { json?: boolean };

async function runStatus(flags: JsonFlags): Promise<void> {
  const { status } = await import("../../operations/index.js");
  const { statusText } = await import("../print/status.js");
  const found = await status(targetOf(flags));
  console.log(flags.json ? JSON.stringify(found, null, 2) : statusText(found));
  if (found.problems.length > 0) process.exitCode = 1;
}

async function runEvents(flags: JsonFlags & { node?: string; warnings?: boolean }): Promise<void> {
  const { events } = await import("../../operations/index.js");
  const { tableLines } = await import("../print/table.js");
  const found = await events(targetOf(flags), { node: flags.node, warningsOnly: flags.warnings });
  const rows = found.map(({ time, type, object, reason, message }) => [time, type, object, reason, message]);
  console.log(
    flags.json
      ? JSON.stringify(found, null, 2)
      : tableLines(["Time", "Type", "Object", "Reason", "Message"], rows).join("\n"),
  );
}

async function runKubeconfig(
  flags: TargetFlags & { user?: string; group?: string[]; ttl?: string; output?: string },
): Promise<void> {
  const { kubeconfig } = await import("../../operations/index.js");
  const { user, group: groups, ttl, output } = flags;
  const text = await kubeconfig(targetOf(flags), { user, groups, ttl, output });
  if (output === undefined) console.log(text.trimEnd());
  else console.error(`Wrote ${output}, which only you can read.`);
}

export function register(program: Command): void {
  stackCommand(
    program,
    "status",
    "look at nodes, etcd, DNS, add-ons, certificates and the last run; exit 1 if any is unwell",
    "status -s prod",
  )
    .option("--json", "print JSON")
    .action(runStatus);

  stackCommand(
    program,
    "events",
    "print the cluster's Kubernetes events, oldest first",
    "events --warnings --node prod-w01",
  )
    .option("--node <node>", "only those about this node or from it")
    .option("--warnings", "only warnings")
    .option("--json", "print JSON")
    .action(runEvents);

  stackCommand(
    program,
    "kubeconfig",
    "print the admin's kubeconfig, or a short-lived one for a user",
    "kubeconfig -s prod --output prod.kubeconfig",
    "kubeconfig --user ci --group deployers --ttl 2h",
  )
    .option("-o, --output <file>", "write it to this file, which only you can read")
    .option("--user <name>", "make a new certificate for this user")
    .option("--group <name>", "a group of that user; may be repeated", repeated)
    .option("--ttl <duration>", "how long it lasts, such as 30m (default: 8h)")
    .action(runKubeconfig);
}
