import type { KubeConfig } from "@kubernetes/client-node";
import { InputError, messageOf, OperationError } from "../../model/errors.js";
import { ConflictError, type KubeNode, type NodeApi } from "./node.js";
import { type Answer, request, serverOf } from "./request.js";

const REMEDIES: Record<number, string> = {
  401: "The kubeconfig's login is not accepted. It may have expired.",
  403: "The user needs get, create and update on nodes, and update on nodes/status.",
};

export function nodeApi(config: KubeConfig, timeoutSeconds = 30): NodeApi {
  const server = serverOf(config);

  function send(method: string, name: string, body?: KubeNode): Promise<Answer> {
    const path = `/api/v1/nodes${name}?fieldManager=drover`;
    return request(config, { method, path, body }, timeoutSeconds).catch((error) => {
      throw new OperationError(
        `Can't use the API server at ${server}: ${messageOf(error)}\n  Check that \`kubectl get nodes\` works with this kubeconfig.`,
      );
    });
  }

  function nodeOf({ status, body }: Answer): KubeNode {
    if (status < 300 && body.kind === "Node") return body as KubeNode;
    const message = `The API server at ${server} answered ${status}: ${body.message ?? "not with a Node"}`;
    if (status === 409) throw new ConflictError(message);
    if (status === 422) throw new InputError([{ message, remedy: "Correct that value." }]);
    throw new OperationError(
      `${message}\n  ${REMEDIES[status] ?? "Check the cluster's health, then run again."}`,
    );
  }

  const pathOf = (name: string): string => `/${encodeURIComponent(name)}`;
  return {
    async get(name) {
      const answer = await send("GET", pathOf(name));
      return answer.status === 404 && answer.body.kind === "Status" ? undefined : nodeOf(answer);
    },
    create: (node) => send("POST", "", node).then(nodeOf),
    replace: (node) => send("PUT", pathOf(node.metadata.name), node).then(nodeOf),
    replaceStatus: (node) => send("PUT", `${pathOf(node.metadata.name)}/status`, node).then(nodeOf),
  };
}
