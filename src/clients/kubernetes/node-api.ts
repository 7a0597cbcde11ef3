import { InputError, messageOf, OperationError } from "../../model/errors.js";
import { type ApiAnswer, bodyOf, type KubeClient, type Method } from "./client.js";
import { ConflictError, type KubeNode, type NodeApi } from "./node.js";

const REMEDIES: Record<number, string> = {
  401: "The kubeconfig's login is not accepted. It may have expired.",
  403: "The user needs get, create and update on nodes, and update on nodes/status.",
};
const RUN_AGAIN = "Check the cluster's health, then run again.";

/** `ifSilent` is the remedy to give when the API does not answer at all. */
export function nodeApi(client: Pick<KubeClient, "call">, ifSilent: string = RUN_AGAIN): NodeApi {
  function send(method: Method, below: string, body?: KubeNode): Promise<ApiAnswer> {
    return client.call(method, `/api/v1/nodes${below}?fieldManager=drover`, body).catch((error) => {
      throw new OperationError(`${messageOf(error)}\n  ${ifSilent}`);
    });
  }

  async function write(method: Method, below: string, node: KubeNode): Promise<KubeNode> {
    return nodeIn(await send(method, below, node), node.metadata.name);
  }

  const pathOf = (name: string): string => `/${encodeURIComponent(name)}`;
  return {
    async get(name) {
      const answer = await send("GET", pathOf(name));
      return answer.status === 404 && bodyOf(answer).kind === "Status" ? undefined : nodeIn(answer, name);
    },
    create: (node) => write("POST", "", node),
    replace: (node) => write("PUT", pathOf(node.metadata.name), node),
    replaceStatus: (node) => write("PUT", `${pathOf(node.metadata.name)}/status`, node),
  };
}

function nodeIn(answer: ApiAnswer, name: string): KubeNode {
  const [{ status }, body] = [answer, bodyOf(answer)];
  if (status < 300 && body.kind === "Node") return body as KubeNode;
  const message = `The API server answered ${status} for the Node ${name}: ${body.message ?? "not with a Node"}`;
  if (status === 409) throw new ConflictError(message);
  if (status === 422) throw new InputError([{ message, remedy: "Correct that value." }]);
  throw new OperationError(`${message}\n  ${REMEDIES[status] ?? RUN_AGAIN}`);
}
