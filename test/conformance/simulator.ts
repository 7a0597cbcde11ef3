import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { createInterface } from "node:readline";
import { cacheFolder } from "../../src/lab/cache.js";
import { defaultInventory, type Item, type Kind } from "../../src/lab/plugins/vsphere/inventory.js";
import { findOnPath } from "../../src/lab/shell.js";
import { obtain } from "../../src/lab/supply/obtain.js";

const fixture = (name: string) => readFileSync(join(import.meta.dirname, "fixtures", name), "utf8");

/** The real plugin, from PATH. The lab's own folders hold stand-ins, so they don't count. */
export function realPlugin(name: "vsphere" | "command"): string[] {
  const folders = (process.env.PATH ?? "").split(delimiter).filter((each) => !each.startsWith(cacheFolder()));
  const file = findOnPath(`pulumi-resource-${name}`, folders.join(delimiter));
  if (!file)
    throw new Error(`Conformance needs the real pulumi-resource-${name} on PATH. See docs/vsphere.md.`);
  return [file];
}

/** What is needed by others comes first. */
const ORDER: Kind[] = [
  "datacenter",
  "folder",
  "cluster",
  "host",
  "resource pool",
  "datastore cluster",
  "datastore",
  "network",
];
/** These come with the simulator, or with their datacenter, cluster or host. */
const BUILT_IN = /\/(vm|Resources|VM Network|vSAN Default Storage Policy)$/;

export type Simulator = Awaited<ReturnType<typeof startSimulator>>;

/** govmomi's vCenter simulator with the stand-in's default inventory, and the project options that use it. */
export async function startSimulator(more: Omit<Item, "id">[] = []) {
  const programs = {
    "pulumi-resource-vsphere": realPlugin("vsphere"),
    "pulumi-resource-command": realPlugin("command"),
  };
  const build = {
    program: "simulator",
    modules: ["github.com/vmware/govmomi@v0.56.2"],
    main: { source: fixture("simulator.go") },
  };
  const folder = await obtain({ name: "simulator", minutes: 1, registries: { go: [build] } });
  const child = spawn(join(folder, "simulator"), { stdio: ["pipe", "pipe", "inherit"] });
  const lines = createInterface(child.stdout)[Symbol.asyncIterator]();
  const answer = async () => JSON.parse((await lines.next()).value ?? '{"error":"the simulator has ended"}');

  /** The orders are those of `obey` in fixtures/simulator.go. */
  async function order(action: string, path = "", fields: object = {}) {
    child.stdin.write(`${JSON.stringify({ do: action, path, ...fields })}\n`);
    const result = await answer();
    if (result.error) throw new Error(`${action} ${path}: ${result.error}`);
    return result;
  }

  const url = new URL(await answer());
  const rank = ({ kind }: { kind: Kind }) => (ORDER.includes(kind) ? ORDER.indexOf(kind) : ORDER.length);
  const items = [...defaultInventory().items, ...more].filter(({ path }) => !BUILT_IN.test(path));
  for (const { kind, path, template } of items.toSorted((a, b) => rank(a) - rank(b))) {
    await order(`add ${kind}`, path, kind === "library item" ? { text: fixture("item.ovf") } : template);
  }

  const variables = {
    VSPHERE_SERVER: url.host,
    VSPHERE_USER: url.username,
    VSPHERE_PASSWORD: url.password,
    VSPHERE_ALLOW_UNVERIFIED_SSL: "true",
    // Tasks that are awaited at once take each other's updates from the simulator, and then hang.
    PULUMI_PARALLEL: "1",
  };
  return {
    options: { programs, variables },
    order,
    describe: (name: string) => order("describe", name),
    machines: async (): Promise<string[]> => (await order("list machines")).sort(),
    async stop() {
      child.stdin.end();
      await once(child, "exit");
    },
  };
}
