import http from "node:http";
import https from "node:https";
import { text } from "node:stream/consumers";
import type { KubeConfig } from "@kubernetes/client-node";
import { messageOf } from "../../model/errors.js";

export interface ApiRequest {
  method: string;
  /** With its query. */
  path: string;
  body?: object;
  headers?: Record<string, string>;
}

export interface Answer {
  status: number;
  /** What was asked for, or a Status that says why not. It is empty if the answer was no JSON. */
  body: { kind?: string; message?: string };
}

export function serverOf(config: KubeConfig): string | undefined {
  return config.getCurrentCluster()?.server.replace(/\/+$/, "");
}

/**
 * The library supplies TLS and logins. Bodies go as plain JSON: its typed models drop the fields that they
 * don't know, so a replace through them would erase those from a newer cluster's object.
 */
export async function request(
  config: KubeConfig,
  { method, path, body, headers }: ApiRequest,
  timeoutSeconds: number,
): Promise<Answer> {
  const signal = AbortSignal.timeout(timeoutSeconds * 1000);
  try {
    const options: https.RequestOptions = {
      method,
      signal,
      headers: { "content-type": "application/json", ...headers },
    };
    await config.applyToHTTPSOptions(options);
    const url = new URL(`${serverOf(config)}${path}`);
    const response = await new Promise<http.IncomingMessage>((resolve, reject) => {
      const sent = (url.protocol === "http:" ? http : https).request(url, options, resolve);
      sent.on("error", reject).end(body && JSON.stringify(body));
    });
    return { status: response.statusCode ?? 0, body: parseBody(await text(response)) };
  } catch (error) {
    throw new Error(signal.aborted ? `no answer in ${timeoutSeconds} s` : messageOf(error));
  }
}

function parseBody(body: string): Answer["body"] {
  try {
    return { ...JSON.parse(body) };
  } catch {
    return {};
  }
}
