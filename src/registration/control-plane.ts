import { type ApiAnswer, type CallOptions, type Method, refusalIn } from "../clients/kubernetes/client.js";
import type { KubeNode, NodeApi } from "../clients/kubernetes/node.js";
import { nodeApi } from "../clients/kubernetes/node-api.js";
import { SshError, type SshResult } from "../clients/ssh.js";
import { OperationError } from "../model/errors.js";
import type { Peer } from "../model/steps.js";
import type { Access } from "./access.js";
import type { Host } from "./host.js";
import { inspect, whyForeign } from "./inspect.js";
import type { Pod } from "./pods.js";
import { waitFor } from "./wait.js";

export class NoMasterError extends OperationError {}

export interface LiveNode extends KubeNode {
  spec?: KubeNode["spec"] & { unschedulable?: boolean };
  status?: KubeNode["status"] & {
    conditions?: { type: string; status: string; message?: string }[];
    nodeInfo?: { bootID: string; machineID: string; kubeletVersion: string };
    volumesAttached?: { name: string }[];
  };
}

export function isReady(it: LiveNode | Pod | undefined): boolean {
  return it?.status?.conditions?.some(({ type, status }) => type === "Ready" && status === "True") ?? false;
}

export interface Search {
  /** A master that must not be used, since it is about to go down. */
  except?: string;
  /** A master to try before the others. */
  first?: string;
  /** The one master that will do. */
  only?: string;
  seconds?: number;
}

/** Each master talks to its own API server, so that nothing here hangs on where the endpoint is. */
const KUBECTL = ["kubectl", "--kubeconfig", "/etc/kubernetes/admin.conf", "--server"];

/** The Kubernetes API, through SSH to a healthy master. It needs no stored credential. */
export class ControlPlane {
  readonly nodes: NodeApi = { ...nodeApi(this), get: (name) => this.node(name) };

  private constructor(
    readonly host: Host,
    readonly caPem: string,
    readonly identity: string,
    readonly dataId: string,
  ) {}

  static async find(
    access: Access,
    { except, first, only, seconds = 90 }: Search = {},
  ): Promise<ControlPlane> {
    const masters = access.contact.masters
      .filter(({ name }) => name !== except && name === (only ?? name))
      .sort((a, b) => Number(b.name === first) - Number(a.name === first));
    const tryEach = async (): Promise<ControlPlane> => {
      const reasons: string[] = [];
      for (const master of masters) {
        const found = await ControlPlane.through(access, master);
        if (typeof found !== "string") return found;
        reasons.push(`\n  ${master.name}: ${found}`);
      }
      throw new NoMasterError(reasons.join(""));
    };
    try {
      return await waitFor("a healthy master", masters.length > 0 ? seconds : 0, tryEach, NoMasterError);
    } catch (error) {
      if (!(error instanceof Error && error.cause instanceof NoMasterError)) throw error;
      const remedy = "Bring a majority of the masters back. If they are lost for good, use `drover restore`.";
      throw new NoMasterError(`No master answers.${error.cause.message}\n  ${remedy}`);
    }
  }

  static async findIfAny(access: Access, search: Search): Promise<ControlPlane | undefined> {
    try {
      return await ControlPlane.find(access, search);
    } catch (error) {
      if (error instanceof NoMasterError) return undefined;
      throw error;
    }
  }

  /** The control plane, or the reason why this master won't serve. */
  private static async through(access: Access, master: Peer): Promise<ControlPlane | string> {
    try {
      const host = await access.connect(master);
      const state = await inspect(host);
      const { applied, controlPlaneExpired, caPem, identity, dataId } = state;
      if (!applied.joined || !caPem || !identity) return "it has not joined the cluster";
      const foreign = whyForeign(state, access.contact);
      if (foreign) return `it ${foreign}`;
      if (controlPlaneExpired) return "its certificates have expired; run `drover renew`";
      return dataId ? new ControlPlane(host, caPem, identity, dataId) : "its API server is not ready";
    } catch (error) {
      if (error instanceof SshError) return error.message;
      throw error;
    }
  }

  attempt(args: string[], seconds = 30, input?: string): Promise<SshResult> {
    return this.host.attempt(this.command(args), { seconds, input });
  }

  /** For calls that may be repeated: it bears a leader election or a busy API server. */
  kubectl(args: string[], seconds = 30): Promise<string> {
    const title = `kubectl ${args.slice(0, 2).join(" ")}`;
    return waitFor("the API", 20, () => this.host.run(title, this.command(args), { seconds }));
  }

  /** Like `kubectl`, for a plain request. `bearable` is a status that is no failure. */
  send(method: Method, path: string, body?: object, bearable?: number): Promise<string> {
    return waitFor("the API", 20, async () => {
      const answer = await this.call(method, path, body);
      if (answer.status < 300 || answer.status === bearable) return answer.text;
      throw new OperationError(`${method} ${path} on ${this.host.peer.name} failed: ${refusalIn(answer)}`);
    });
  }

  /** Sends the request once, and throws only if there is no answer. */
  async call(method: Method, path: string, body?: object, options?: CallOptions): Promise<ApiAnswer> {
    return (await this.host.api()).call(method, path, body, options);
  }

  async get<T>(path: string): Promise<T> {
    return JSON.parse(await this.send("GET", path));
  }

  async getIfAny<T>(path: string): Promise<T | undefined> {
    const answer = JSON.parse(await this.send("GET", path, undefined, 404));
    return answer.kind === "Status" ? undefined : answer;
  }

  async node(name: string): Promise<LiveNode | undefined> {
    const query = new URLSearchParams({ fieldSelector: `metadata.name=${name}` });
    return (await this.get<{ items: LiveNode[] }>(`/api/v1/nodes?${query}`)).items.map((node) => ({
      apiVersion: "v1",
      kind: "Node",
      ...node,
    }))[0];
  }

  private command(args: string[]): string[] {
    return [...KUBECTL, `https://${this.host.peer.address}:6443`, ...args];
  }
}
