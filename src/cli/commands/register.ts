import type { Command } from "commander";
import type { KubeconfigChoice } from "../../clients/kubernetes/kubeconfig.js";
import type { Machine } from "../../operations/register.js";

type Options = Omit<Machine, "name"> & KubeconfigChoice & { check?: boolean; json?: boolean };

const EXAMPLES = `
The flags are the whole request: what an earlier run set and this one leaves out is removed.
Flags for labels, annotations, taints, addresses and host names can be repeated.

Examples:
  drover register gpu01 --label tier=gpu --taint gpu=true:NoSchedule
  drover register gpu01 --context prod --internal-address 10.20.0.200 --check`;

const repeated = (value: string, earlier: string[] = []): string[] => [...earlier, value];

export function register(program: Command): void {
  program
    .command("register")
    .description("create or update the Node of a machine that drover did not make")
    .argument("<name>", "the Node's exact name")
    .option("--label <key=value>", "a label", repeated)
    .option("--annotation <key=value>", "an annotation", repeated)
    .option("--taint <key=value:Effect>", "a taint", repeated)
    .option("--internal-address <address>", "an InternalIP", repeated)
    .option("--external-address <address>", "an ExternalIP", repeated)
    .option("--hostname <name>", "a further host name", repeated)
    .option("--cpu <amount>", "allocatable CPU, such as 3500m")
    .option("--memory <amount>", "allocatable memory, such as 8Gi")
    .option("--pod-cidr <range>", "the pod range; it can be set once")
    .option("--provider-id <id>", "the provider ID; it can be set once")
    .option("--kubeconfig <file>", "by default KUBECONFIG, else ~/.kube/config")
    .option("--context <name>", "by default the current one")
    .option("--cluster <name>", "in place of the context's cluster")
    .option("--user <name>", "in place of the context's user")
    .option("--check", "change nothing, and show what would come of it")
    .option("--json", "print {changed, node} as JSON")
    .addHelpText("after", EXAMPLES)
    .action(async (name: string, { kubeconfig, context, cluster, user, check, json, ...fields }: Options) => {
      const { registerMachine } = await import("../../operations/register.js");
      const { stringify } = await import("yaml");
      const { changed, node } = await registerMachine(
        { name, ...fields },
        { kubeconfig, context, cluster, user, check },
      );
      // The managed fields are longer than the rest of the Node, so they are hidden, as kubectl hides them.
      Reflect.deleteProperty(node.metadata, "managedFields");
      if (json) console.log(JSON.stringify({ changed, node }, null, 2));
      else process.stdout.write(`${changed ? "changed" : "unchanged"}\n${stringify(node)}`);
      if (check && changed) console.error("Nothing was written, because of --check.");
    });
}
