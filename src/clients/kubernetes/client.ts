import { once } from "node:events";
import http from "node:http";
import https from "node:https";
import { buffer } from "node:stream/consumers";
import { gunzipSync } from "node:zlib";
import { messageOf, OperationError } from "../../model/errors.js";
import type { Route } from "./routes.js";

export type Method = "GET" | "POST" | "PUT" | "PATCH" | "DELETE";

export interface ApiAnswer {
  status: number;
  text: string;
}

export interface CallOptions {
  /** How long to wait for the whole answer. @default 30 */
  seconds?: number;
  signal?: AbortSignal;
  headers?: Record<string, string>;
}

/**
 * The one sender of requests to a Kubernetes API. Bodies are plain JSON, because the typed models of the official
 * library drop the fields that they don't know, and a replace would erase those from a newer cluster's object.
 */
export class KubeClient {
  constructor(
    private readonly route: Route,
    private readonly defaults: CallOptions = {},
  ) {}

  /** Throws only if there is no answer. A PATCH is a merge patch, unless a header says otherwise. */
  async call(method: Method, path: string, body?: object, options: CallOptions = {}): Promise<ApiAnswer> {
    const { seconds = 30, signal: cancel, headers } = { ...this.defaults, ...options };
    const deadline = AbortSignal.timeout(seconds * 1000);
    try {
      const sending: https.RequestOptions = {
        method,
        signal: cancel ? AbortSignal.any([deadline, cancel]) : deadline,
        headers: {
          "accept-encoding": "gzip",
          "content-type": method === "PATCH" ? "application/merge-patch+json" : "application/json",
          "user-agent": "drover",
          ...headers,
        },
      };
      await this.route.applyTo(sending);
      return await exchange(new URL(`${this.route.server}${path}`), sending, body);
    } catch (error) {
      const asked = `${method} ${path.replace(/\?.*/, "")}`;
      let cause = messageOf(error);
      if (deadline.aborted) cause = `no answer to ${asked} within ${seconds} s`;
      else if (cancel?.aborted) cause = "no answer in time";
      throw new OperationError(`can't use the API server at ${this.route.server}: ${cause}`);
    }
  }

  /** Like `call`, but throws on a refusal too, and parses the answer. */
  async send<T>(method: Method, path: string, body?: object): Promise<T> {
    const answer = await this.call(method, path, body);
    if (answer.status < 300) return JSON.parse(answer.text);
    throw new OperationError(`${method} ${path} at ${this.route.server} failed: ${refusalIn(answer)}`);
  }

  get<T>(path: string): Promise<T> {
    return this.send("GET", path);
  }
}

async function exchange(url: URL, options: https.RequestOptions, body?: object): Promise<ApiAnswer> {
  const sent = (url.protocol === "http:" ? http : https).request(url, options);
  // An error after the headers also fails the reading of the response, so the request may ignore it.
  sent.on("error", () => {}).end(body && JSON.stringify(body));
  const [response] = (await once(sent, "response")) as [http.IncomingMessage];
  const bytes = await buffer(response);
  const text = (response.headers["content-encoding"] === "gzip" ? gunzipSync(bytes) : bytes).toString();
  return { status: response.statusCode ?? 0, text };
}

/** The object that was asked for, or a Status that says why not. It is empty if the answer is no JSON. */
export function bodyOf({ text }: ApiAnswer): { kind?: string; message?: string } {
  try {
    return { ...JSON.parse(text) };
  } catch {
    return {};
  }
}

/** The reason in an answer that is not a success. */
export function refusalIn(answer: ApiAnswer): string {
  return `${bodyOf(answer).message ?? answer.text.trim().slice(0, 300)} (${answer.status})`;
}
