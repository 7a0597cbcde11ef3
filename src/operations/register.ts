import { z } from "zod";
import { KubeClient } from "../clients/kubernetes/client.js";
import { type KubeconfigChoice, openKubeconfig } from "../clients/kubernetes/kubeconfig.js";
import { type Registered, registerNode, type WantedNode } from "../clients/kubernetes/node.js";
import { nodeApi } from "../clients/kubernetes/node-api.js";
import { cpuShare, memory } from "../config/schema/amounts.js";
import { annotations, hostName, labels, taint, text } from "../config/schema/names.js";
import { anyAddress, subnet } from "../config/schema/network.js";
import { validate } from "../config/validate.js";
import { InputError, type Problem } from "../model/errors.js";

/** All that the Node should have from `drover register`, as typed. What is left out is taken off again. */
export interface Machine {
  name: string;
  /** Each `key=value`. */
  label?: string[];
  annotation?: string[];
  taint?: string[];
  internalAddress?: string[];
  externalAddress?: string[];
  hostname?: string[];
  cpu?: string;
  memory?: string;
  podCidr?: string;
  providerId?: string;
}

const schema = z.object({
  name: hostName,
  label: labels,
  annotation: annotations,
  taint: z.array(taint).prefault([]),
  internalAddress: z.array(anyAddress).prefault([]),
  externalAddress: z.array(anyAddress).prefault([]),
  hostname: z.array(hostName).prefault([]),
  cpu: cpuShare.optional(),
  memory: memory.optional(),
  podCidr: subnet.optional(),
  providerId: text.optional(),
});

/** Creates or updates the Node of a machine that drover did not make. */
export async function registerMachine(
  machine: Machine,
  { check, ...choice }: KubeconfigChoice & { check?: boolean } = {},
): Promise<Registered> {
  const wanted = readMachine(machine);
  const client = new KubeClient(await openKubeconfig(choice));
  const nodes = nodeApi(client, "Check that `kubectl get nodes` works with this kubeconfig.");
  return registerNode(nodes, wanted, { check, owner: "register" });
}

function readMachine(machine: Machine): WantedNode {
  const problems: Problem[] = [];
  const maps = {
    label: readPairs("label", machine.label, problems),
    annotation: readPairs("annotation", machine.annotation, problems),
  };
  const { keys } = validate(schema, { ...machine, ...maps }, "flags", { problems, typedAs: () => undefined });
  if (!keys || problems.length > 0) throw new InputError(problems.map(byFlag));
  return {
    name: keys.name,
    labels: keys.label,
    annotations: keys.annotation,
    taints: keys.taint,
    internalAddresses: keys.internalAddress,
    externalAddresses: keys.externalAddress,
    hostnames: keys.hostname,
    allocatable: { cpuMillis: keys.cpu, memoryMiB: keys.memory },
    podCIDR: keys.podCidr,
    providerID: keys.providerId,
  };
}

function readPairs(flag: string, pairs: string[] = [], problems: Problem[]): Record<string, string> {
  const entries = new Map<string, string>();
  const refuse = (message: string, remedy: string) =>
    problems.push({ key: `flags.${flag}`, message, remedy });
  for (const pair of pairs) {
    const [, key, value = ""] = /^([^=]+)=(.*)$/s.exec(pair) ?? [];
    if (!key) refuse(`${JSON.stringify(pair)} has no key and value`, "Write key=value.");
    else if (key.startsWith("drover/")) refuse(`${key} is under drover's own prefix`, "Use another prefix.");
    else if (entries.has(key)) refuse(`${key} is given twice`, "Keep one.");
    else entries.set(key, value);
  }
  return Object.fromEntries(entries);
}

/** `flags.internalAddress.0` becomes `--internal-address`. */
function byFlag(problem: Problem): Problem {
  const [, field = "", item = ""] = /^flags\.(\w+)(?:\.\d+$)?\.?(.*)/.exec(problem.key ?? "") ?? [];
  const flag = `--${field.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`)} ${item}`.trim();
  return { ...problem, key: field === "name" ? "name" : flag };
}
