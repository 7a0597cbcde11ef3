import { once } from "node:events";
import type { IncomingMessage } from "node:http";
import { Agent, request } from "node:https";
import type { Duplex } from "node:stream";
import { buffer } from "node:stream/consumers";
import { gunzipSync } from "node:zlib";
import { messageOf, OperationError } from "../../model/errors.js";

export interface Route {
  /** The address that the server's certificate must bear. */
  host: string;
  /** In PEM. */
  credentials: { ca: string; cert: string; key: string };
  /** Opens a stream of bytes to the server. */
  dial(): Duplex;
}

export interface ApiAnswer {
  status: number;
  text: string;
}

export type Method = "GET" | "POST" | "PUT" | "PATCH" | "DELETE";

class RoutedAgent extends Agent {
  constructor(private readonly route: Route) {
    super({ ...route.credentials, keepAlive: true, maxFreeSockets: 1 });
  }

  override createConnection(options: object): Duplex | null | undefined {
    return super.createConnection({ ...options, socket: this.route.dial() } as object);
  }
}

/**
 * HTTPS to one API server, over a connection that is kept. The Kubernetes client library would take a step
 * longer to load than all its calls take.
 */
export class ApiChannel {
  private readonly agent: Agent;

  constructor(private readonly route: Route) {
    this.agent = new RoutedAgent(route);
  }

  /** Throws only if there is no answer. */
  async call(method: Method, path: string, body?: object, seconds = 30): Promise<ApiAnswer> {
    const { host } = this.route;
    const headers = {
      "accept-encoding": "gzip",
      "content-type": method === "PATCH" ? "application/merge-patch+json" : "application/json",
      "user-agent": "drover",
    };
    const signal = AbortSignal.timeout(seconds * 1000);
    try {
      const sent = request({ agent: this.agent, host, method, path, headers, signal });
      // An error after the headers is the response's too.
      sent.on("error", () => {}).end(body && JSON.stringify(body));
      const [response] = (await once(sent, "response")) as [IncomingMessage];
      const bytes = await buffer(response);
      const text = (response.headers["content-encoding"] === "gzip" ? gunzipSync(bytes) : bytes).toString();
      return { status: response.statusCode ?? 0, text };
    } catch (error) {
      const why = signal.aborted ? `within ${seconds} s` : `(${messageOf(error)})`;
      throw new OperationError(`the API server at ${host} did not answer ${method} ${path} ${why}`);
    }
  }

  close(): void {
    this.agent.destroy();
  }
}

/** The reason in an answer that is not a success. */
export function refusalIn({ status, text }: ApiAnswer): string {
  try {
    return `${JSON.parse(text).message} (${status})`;
  } catch {
    return `${text.trim().slice(0, 300)} (${status})`;
  }
}
