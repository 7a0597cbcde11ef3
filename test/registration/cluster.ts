import { rootCertificates } from "node:tls";
import { onTestFinished, vi } from "vitest";
import { SshError } from "../../src/clients/ssh.js";
import { briefingOf } from "../../src/components/briefing.js";
import { OperationError } from "../../src/model/errors.js";
import { identityOf } from "../../src/model/identity.js";
import type { Facts } from "../../src/model/plan.js";
import { Access } from "../../src/registration/access.js";
import type { Briefing } from "../../src/registration/briefing.js";
import { wantedMarks } from "../../src/registration/job.js";
import { FLANNEL_OBJECTS } from "../../src/render/flannel.js";
import { type File, Stack } from "../state/stack.js";
import { specWith } from "../support/specs.js";

const CA = rootCertificates[0];
const MEMORY_KIB = 2 ** 22;
/** These scripts change nothing that a test asks about. */
const UNLOGGED = [
  "inspect",
  "mark",
  "etcd",
  "trouble",
  "keepalived",
  "join-taints",
  "containerd-config",
  "updates",
];

function briefingFor(stack: Stack, file: File, facts?: Facts): Briefing {
  const { env, ...cluster } = file;
  const objects = Array(FLANNEL_OBJECTS).fill({ object: { metadata: { name: "flannel" } } });
  const survey = {
    spec: specWith(cluster, env),
    previous: { ...stack.previous, objects },
    plan: stack.plan(file, facts),
  };
  const briefing = briefingOf({ ...survey, machines: new Map(), addons: [] }, String);
  return { ...briefing, contact: { ...briefing.contact, identity: identityOf(CA) } };
}

/** One machine of the stand-in, which a test may edit. */
class Machine {
  up = true;
  hasServingCertificate = true;
  apiReady: boolean;
  inEtcd: boolean;
  marks: Record<string, string | undefined>;
  /** Further lines of what inspect.sh prints. */
  facts: string[] = [];
  /** Over what fitness.sh prints of a sound node. */
  fitness: object = {};
  node;

  constructor(
    readonly peer,
    briefing: Briefing,
  ) {
    this.apiReady = this.inEtcd = peer.role === "master";
    const job = { briefing, record: peer, state: { memoryKiB: MEMORY_KIB } };
    this.marks = { joined: "yes", data: "data", ...wantedMarks(job) };
    const nodeInfo = { kubeletVersion: `v${peer.kubernetesVersion}`, bootID: "boot" };
    const status = { nodeInfo, conditions: [{ type: "Ready", status: "True" }] };
    this.node = {
      apiVersion: "v1",
      kind: "Node",
      metadata: { name: peer.name, annotations: {} },
      spec: {},
      status,
    };
  }

  inspect(): string {
    const marks = Object.entries(this.marks).flatMap(([key, value]) =>
      value ? `applied.${key} ${value}` : [],
    );
    const api = this.apiReady ? ["apiReady", "dataId data"] : [];
    return [...marks, ...api, ...this.facts, `ca ${btoa(CA)}`, "bootId boot", `memoryKiB ${MEMORY_KIB}`].join(
      "\n",
    );
  }
}

/**
 * A stand-in for the hosts, etcd and API of the cluster that `before` makes, in place of Vault and SSH. The steps' own code
 * runs against it, with no waiting. `log` has all that they change, and `on` is called with each line before it takes effect.
 */
export class Cluster {
  readonly log: string[] = [];
  readonly stack: Stack;
  readonly machines: Record<string, Machine>;
  /** The API's lists besides the Nodes, by the last word of their path. */
  readonly lists: Record<string, object[]> = {};
  readonly on: Record<string, () => void> = {};

  constructor(before: File = {}) {
    this.stack = Stack.after(before);
    const briefing = this.brief(before);
    this.machines = Object.fromEntries(
      briefing.roster.nodes.map((peer) => [peer.name.slice(5), new Machine(peer, briefing)]),
    );
    vi.useFakeTimers().setTimerTickMode("nextTimerAsync");
    vi.spyOn(console, "error").mockImplementation(() => {});
    vi.spyOn(Access, "during").mockImplementation((contact, work) => {
      const connect = async ({ name }) => this.#host(this.machines[name.slice(5)]);
      return work(
        Object.assign(Object.create(Access.prototype), { contact, connect, disconnect: async () => {} }),
      );
    });
    onTestFinished(() => void vi.useRealTimers().restoreAllMocks());
  }

  brief(file: File = {}, facts?: Facts): Briefing {
    return briefingFor(this.stack, file, facts);
  }

  /** Runs a node's step in the run that `file` asks for. */
  run<Result>(step: (input, briefing: Briefing) => Promise<Result>, name: string, file: File = {}) {
    return step({ node: this.machines[name].peer }, this.brief(file));
  }

  failAt(line: string, message = "it failed"): void {
    this.on[line] = () => {
      throw new OperationError(message);
    };
  }

  #note(line: string): void {
    const short = line.replaceAll("prod-", "");
    this.log.push(short);
    this.on[short]?.();
  }

  #host(machine?: Machine) {
    if (!machine?.up) throw new SshError("no route to host");
    const { peer } = machine;
    const attempt = (argv: string[]) => {
      try {
        return { exitCode: 0, stdout: this.#command(peer.name, argv), stderr: "" };
      } catch (error) {
        return { exitCode: 1, stdout: "", stderr: error.message };
      }
    };
    return {
      peer,
      attempt: async (argv) => attempt(argv),
      run: async (_title, argv) => this.#command(peer.name, argv),
      script: async (name, variables = {}) => this.#script(machine, name, variables),
      api: async () => ({
        call: async (...request) => ({ status: 200, text: JSON.stringify(this.#answer(...request)) }),
      }),
    };
  }

  #script(machine: Machine, name: string, { MARK, MARKS, URL: url, BODY, CONTAINERD_CONFIG }): string {
    if (!UNLOGGED.includes(name)) this.#note(`${name}.sh ${machine.peer.name}`);
    if (name === "inspect") return machine.inspect();
    if (name === "stage-runtime") return CONTAINERD_CONFIG;
    if (name === "fitness") {
      const facts = { clock: Date.now() / 1000, runtime: "ok", cgroups: "v2", ...machine.fitness };
      return Object.entries(facts)
        .map((fact) => fact.join(" "))
        .join("\n");
    }
    if (name === "etcd") return JSON.stringify(this.#etcd(new URL(url), BODY && JSON.parse(BODY)));
    if (MARK) machine.marks[name] = MARK;
    if (name === "control-plane") machine.apiReady = true;
    for (const [key, value] of MARKS?.split("\n").map((line) => line.split(" ")) ?? [])
      machine.marks[key] = value;
    return "";
  }

  #command(host: string, argv: string[]): string {
    if (argv[0] === "systemctl") this.#note(`${argv[1]} ${argv[2]} ${host}`);
    if (argv[0] !== "kubectl") return "";
    const [verb, kind, name, last = ""] = argv.slice(5);
    const probed = verb === "get" && this.machines[/prod-(\w+)/.exec(name)[1]];
    if (probed && !(probed.up && probed.hasServingCertificate)) throw new OperationError("no answer");
    if (verb === "drain") {
      const hurry =
        argv.includes("--grace-period=1") && this.machines[kind.slice(5)].up ? " with no grace" : "";
      this.#note(`${argv.includes("--disable-eviction") ? "delete pods of" : "evict"} ${kind}${hurry}`);
    }
    if (verb === "taint" && !last.endsWith("-")) this.#note(`out of service ${name}`);
    if (verb === "delete" && kind === "node") {
      this.#note(`delete node ${name}`);
      this.machines[name.slice(5)].node = undefined;
    }
    return "";
  }

  #etcd({ hostname, pathname }: URL, body): object {
    const members = Object.values(this.machines).filter(({ inEtcd }) => inEtcd);
    const asked = members.find(({ peer }) => peer.address === hostname);
    if (!asked?.up) throw new OperationError("no answer");
    if (pathname.endsWith("remove")) {
      this.#note(`remove member ${body.ID}`);
      this.machines[body.ID.slice(5)].inEtcd = false;
    }
    if (pathname.endsWith("leadership")) this.#note(`lead ${body.targetID}`);
    const listed = members.map(({ peer: { name, address } }) => ({
      ID: name,
      name,
      peerURLs: [`https://${address}:2380`],
    }));
    return { health: "true", leader: "prod-m01", members: listed };
  }

  #answer(method: string, path: string, body): object {
    const kind = path.split("?")[0].split("/").at(-1);
    const machine = this.machines[/prod-(\w+)/.exec(path)?.[1]];
    const nodes = (machine ? [machine] : Object.values(this.machines)).flatMap(({ node }) => node ?? []);
    if (kind === "nodes") return { items: nodes };
    if (path.includes("/leases/")) return { spec: { renewTime: machine.up ? `${Date.now()}` : "long ago" } };
    if (!path.includes("/nodes/")) return { metadata: {}, items: this.lists[kind] ?? [] };
    if (method === "PUT") machine.node = body;
    if (method === "PATCH" && path.includes("force=true")) this.#note("apply labels");
    else if (method === "PATCH" && body.spec.taints) machine.node.spec.taints = body.spec.taints;
    else if (method === "PATCH") {
      const { unschedulable } = body.spec;
      this.#note(`${unschedulable ? "cordon" : "uncordon"} ${machine.peer.name}`);
      machine.node.spec.unschedulable = unschedulable ?? undefined;
      machine.node.metadata.annotations = unschedulable ? body.metadata.annotations : {};
    }
    return machine.node ?? { kind: "Status" };
  }
}
