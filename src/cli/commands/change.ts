import type { Command } from "commander";
import type * as Operations from "../../operations/index.js";
import { type ApplyFlags, stackCommand, targetOf, wholeNumber, withApplyFlags } from "../options.js";

type Verb = (
  operations: typeof Operations,
  target: Operations.StackTarget,
  options: Operations.ApplyOptions,
) => Promise<Operations.ApplyResult>;

async function run(flags: ApplyFlags, verb: Verb): Promise<void> {
  const { applying } = await import("../run.js");
  const operations = await import("../../operations/index.js");
  await applying(flags, (options) => verb(operations, targetOf(flags), options));
}

/** The verbs that edit the stack file, show what follows from that, and apply it. */
export function register(program: Command): void {
  const verb = (name: string, description: string, ...examples: string[]): Command =>
    withApplyFlags(stackCommand(program, name, description, ...examples));

  verb("scale", "set the number of nodes in a group", "scale worker 9 -s prod", "scale master 5 --dry-run")
    .argument("<group>", "a worker group, or master")
    .argument("<count>", "its number of nodes", wholeNumber(0))
    .action((group: string, count: number, flags: ApplyFlags) =>
      run(flags, ({ scale }, target, options) => scale(target, group, count, options)),
    );

  verb("remove", "drain and delete nodes, and lower their group's count", "remove prod-w03 10.20.0.45")
    .argument("<nodes...>", "names, FQDNs or addresses")
    .action((nodes: string[], flags: ApplyFlags) =>
      run(flags, ({ remove }, target, options) => remove(target, nodes, options)),
    );

  verb("replace", "give nodes new VMs, with the same names and addresses", "replace prod-m01")
    .argument("<nodes...>", "names, FQDNs or addresses")
    .action((nodes: string[], flags: ApplyFlags) =>
      run(flags, ({ replace }, target, options) => replace(target, nodes, options)),
    );

  verb("roll", "replace the nodes that are behind, as after a new template", "roll", "roll worker")
    .argument("[group]", "a worker group, or master (default: all)")
    .action((group: string | undefined, flags: ApplyFlags) =>
      run(flags, ({ roll }, target, options) => roll(target, group, options)),
    );

  verb("reboot", "drain and reboot nodes", "reboot worker", "reboot prod-m01")
    .argument("[targets...]", "worker groups, master, or nodes (default: all)")
    .action((targets: string[], flags: ApplyFlags) =>
      run(flags, ({ reboot }, target, options) => reboot(target, targets, options)),
    );

  verb("patch", "install the system's updates, and reboot the nodes that need it", "patch", "patch prod-w01")
    .argument("[targets...]", "worker groups, master, or nodes (default: all)")
    .action((targets: string[], flags: ApplyFlags) =>
      run(flags, ({ patch }, target, options) => patch(target, targets, options)),
    );

  verb("rebalance", "move nodes until the pools match their weights", "rebalance --dry-run").action(
    (flags: ApplyFlags) => run(flags, ({ rebalance }, target, options) => rebalance(target, options)),
  );

  verb("upgrade", "upgrade Kubernetes in place, by at most one minor version", "upgrade 1.36.8")
    .argument("<version>", "the full version")
    .action((version: string, flags: ApplyFlags) =>
      run(flags, ({ upgrade }, target, options) => upgrade(target, version, options)),
    );

  verb(
    "renew",
    "renew SSH host certificates, kubeadm's certificates and the kubeconfig",
    "renew -s prod",
  ).action((flags: ApplyFlags) => run(flags, ({ renew }, target, options) => renew(target, options)));
}
