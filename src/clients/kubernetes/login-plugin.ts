/** Runs a kubeconfig's `exec` plugin by client-go's protocol. */
import { readFileSync } from "node:fs";
import { execa } from "execa";
import { OperationError } from "../../model/errors.js";
import { bodyOf } from "./client.js";

export interface ClusterEntry {
  server: string;
  "certificate-authority"?: string;
  "certificate-authority-data"?: string;
  "insecure-skip-tls-verify"?: boolean;
  "proxy-url"?: string;
  "tls-server-name"?: string;
  extensions?: { name: string; extension: unknown }[];
}

export interface LoginPlugin {
  apiVersion: string;
  command: string;
  args?: string[];
  env?: { name: string; value: string }[];
  installHint?: string;
  provideClusterInfo?: boolean;
  interactiveMode?: "Never" | "IfAvailable" | "Always";
}

interface Credential {
  status?: { token?: string; clientCertificateData?: string; clientKeyData?: string };
}

function clusterInfoOf({ extensions, "certificate-authority": caFile, ...same }: ClusterEntry): object {
  return {
    ...(caFile && { "certificate-authority-data": readFileSync(caFile, "base64") }),
    ...same,
    config: extensions?.find(({ name }) => name === "client.authentication.k8s.io/exec")?.extension,
  };
}

/** Gives the login in a kubeconfig's own keys. The plugin has the terminal, on which it may ask or show a link. */
export async function runLoginPlugin(
  plugin: LoginPlugin,
  cluster: ClusterEntry,
): Promise<Record<string, string>> {
  const { apiVersion, command, args = [], env = [], interactiveMode } = plugin;
  const failure = (
    what: string,
    remedy = "Check that `kubectl get nodes` works with this kubeconfig.",
  ): OperationError => new OperationError(`The login plugin ${command} ${what}.\n  ${remedy}`);
  const interactive = process.stdin.isTTY === true && interactiveMode !== "Never";
  if (interactiveMode === "Always" && !interactive) throw failure("needs a terminal", "Run this in one.");
  const spec = { interactive, ...(plugin.provideClusterInfo && { cluster: clusterInfoOf(cluster) }) };
  const { stdout, failed, code } = await execa(command, args.map(String), {
    env: {
      ...Object.fromEntries(env.map(({ name, value }) => [name, value])),
      KUBERNETES_EXEC_INFO: JSON.stringify({ apiVersion, kind: "ExecCredential", spec }),
    },
    stdin: interactive ? "inherit" : "ignore",
    stderr: "inherit",
    reject: false,
  });
  if (code === "ENOENT")
    throw failure("is not installed", plugin.installHint?.trim() || "Install it, or mend its path.");
  if (failed) throw failure("has failed");
  const {
    token,
    clientCertificateData: cert,
    clientKeyData: key,
  } = (bodyOf({ status: 200, text: stdout }) as Credential).status ?? {};
  if (!token && !(cert && key)) throw failure("gave neither a token nor a certificate");
  return {
    ...(token && { token }),
    ...(cert && key && { "client-certificate-data": btoa(cert), "client-key-data": btoa(key) }),
  };
}
