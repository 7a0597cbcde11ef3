/** A kubeconfig's entries, and the route that a cluster and a user among them give. */
import { readFileSync } from "node:fs";
import type { Agent } from "node:http";
import { parse } from "yaml";
import { OperationError } from "../../model/errors.js";
import type { ClusterEntry, LoginPlugin } from "./login-plugin.js";
import type { Route } from "./routes.js";

export interface UserEntry {
  token?: string;
  tokenFile?: string;
  username?: string;
  password?: string;
  "client-certificate"?: string;
  "client-certificate-data"?: string;
  "client-key"?: string;
  "client-key-data"?: string;
  "auth-provider"?: { config?: { "id-token"?: string; "access-token"?: string } };
  exec?: LoginPlugin;
  as?: string;
  "as-uid"?: string;
  "as-groups"?: string[];
  "as-user-extra"?: Record<string, string[]>;
}

export interface Kubeconfig {
  "current-context"?: string;
  contexts?: { name: string; context?: { cluster?: string; user?: string } }[];
  clusters?: { name: string; cluster?: ClusterEntry }[];
  users?: { name: string; user?: UserEntry }[];
}

function pemOf(data: string | undefined, file: string | undefined): Buffer | undefined {
  return data ? Buffer.from(data, "base64") : file ? readFileSync(file) : undefined;
}

function headersOf(user: UserEntry): Record<string, string | string[]> {
  const provided = user["auth-provider"]?.config;
  const token = user.token || provided?.["id-token"] || provided?.["access-token"];
  const basic = user.username && Buffer.from(`${user.username}:${user.password ?? ""}`).toString("base64");
  const extras = Object.entries(user["as-user-extra"] ?? {}).map(([key, values]) => [
    `Impersonate-Extra-${encodeURIComponent(key)}`,
    values,
  ]);
  const headers = [
    ["Authorization", token ? `Bearer ${token}` : basic && `Basic ${basic}`],
    ["Impersonate-User", user.as],
    ["Impersonate-Uid", user["as-uid"]],
    ["Impersonate-Group", user["as-groups"]],
    ...extras,
  ];
  return Object.fromEntries(headers.filter(([, value]) => value?.length));
}

async function agentFor(proxy: string): Promise<Agent> {
  return proxy.startsWith("socks")
    ? new (await import("socks-proxy-agent")).SocksProxyAgent(proxy)
    : new (await import("https-proxy-agent")).HttpsProxyAgent(proxy);
}

/** A login plugin and a token file are the caller's to resolve. */
export async function routeOf(cluster: ClusterEntry, user: UserEntry): Promise<Route> {
  const { "proxy-url": proxy, "tls-server-name": servername } = cluster;
  const connection = {
    ca: pemOf(cluster["certificate-authority-data"], cluster["certificate-authority"]),
    cert: pemOf(user["client-certificate-data"], user["client-certificate"]),
    key: pemOf(user["client-key-data"], user["client-key"]),
    rejectUnauthorized: cluster["insecure-skip-tls-verify"] !== true,
    ...(servername && { servername }),
    // Without an agent each request has its own connection, so none is left on a master that has lost the endpoint.
    agent: proxy ? await agentFor(proxy) : false,
  };
  return {
    server: cluster.server.replace(/\/+$/, ""),
    applyTo(options) {
      Object.assign(options, connection, { headers: { ...options.headers, ...headersOf(user) } });
    },
  };
}

function currentEntries(text: string): [ClusterEntry | undefined, UserEntry | undefined] {
  const { "current-context": current, contexts, clusters, users }: Kubeconfig = parse(text);
  const context = contexts?.find(({ name }) => name === current)?.context;
  return [
    clusters?.find(({ name }) => name === context?.cluster)?.cluster,
    users?.find(({ name }) => name === context?.user)?.user,
  ];
}

/** The route of the current context, in the text of a stack's own kubeconfig. */
export async function routeIn(kubeconfig: string): Promise<Route> {
  try {
    const [cluster, user = {}] = currentEntries(kubeconfig);
    if (cluster?.server) return await routeOf(cluster, user);
  } catch {
    // The parser's message would quote the keys.
  }
  throw new OperationError("the kubeconfig is not the text of one");
}
