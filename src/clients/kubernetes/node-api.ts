import http from "node:http";
import https from "node:https";
import { text } from "node:stream/consumers";
import type { KubeConfig } from "@kubernetes/client-node";
import { InputError, messageOf, OperationError } from "../../model/errors.js";
import { ConflictError, type KubeNode, type NodeApi } from "./node.js";

interface Answer {
  status: number;
  /** A Node, or a Status that says why not. */
  body: { kind?: string; message?: string };
}

const REMEDIES: Record<number, string> = {
  401: "The kubeconfig's login is not accepted. It may have expired.",
  403: "The user needs get, create and update on nodes, and update on nodes/status.",
};

/**
 * The library supplies TLS and logins. Bodies go as plain JSON: its typed models drop the fields
 * that they don't know, so a replace through them would erase those from a newer cluster's Node.
 */
export function nodeApi(config: KubeConfig, timeoutSeconds = 30): NodeApi {
  const server = config.getCurrentCluster()?.server.replace(/\/+$/, "");

  async function send(method: string, path: string, node?: KubeNode): Promise<Answer> {
    const signal = AbortSignal.timeout(timeoutSeconds * 1000);
    try {
      const options: https.RequestOptions = {
        method,
        signal,
        headers: { "content-type": "application/json" },
      };
      await config.applyToHTTPSOptions(options);
      const url = new URL(`${server}/api/v1/nodes${path}?fieldManager=drover`);
      const response = await new Promise<http.IncomingMessage>((resolve, reject) => {
        const request = (url.protocol === "http:" ? http : https).request(url, options, resolve);
        request.on("error", reject).end(node && JSON.stringify(node));
      });
      return { status: response.statusCode ?? 0, body: parseBody(await text(response)) };
    } catch (error) {
      const cause = signal.aborted ? `no answer in ${timeoutSeconds} s` : messageOf(error);
      throw new OperationError(
        `Can't use the API server at ${server}: ${cause}\n  Check that \`kubectl get nodes\` works with this kubeconfig.`,
      );
    }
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

function parseBody(body: string): Answer["body"] {
  try {
    return { ...JSON.parse(body) };
  } catch {
    return {};
  }
}
