/** Reads a user's kubeconfig as kubectl does. */
import { existsSync, readFileSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, dirname, join, resolve } from "node:path";
import { parse } from "yaml";
import { InputError, messageOf, type Problem } from "../../model/errors.js";
import { proxyFor } from "../proxy.js";
import { type Kubeconfig, routeOf, type UserEntry } from "./entries.js";
import { type ClusterEntry, runLoginPlugin } from "./login-plugin.js";
import type { Route } from "./routes.js";

/** As kubectl's flags of the same names. */
export interface KubeconfigChoice {
  /** @default the files of KUBECONFIG, else ~/.kube/config */
  kubeconfig?: string;
  context?: string;
  /** `cluster` and `user` each override the one that the context names. */
  cluster?: string;
  user?: string;
}

/** The route to the chosen cluster, as the chosen user. Unlike kubectl, it never guesses a server. */
export async function openKubeconfig(
  choice: KubeconfigChoice,
  env: NodeJS.ProcessEnv = process.env,
): Promise<Route> {
  const { cluster, user } = chooseEntries(choice, env);
  const { exec, tokenFile, ...login } = user;
  if (tokenFile) login.token = readFileSync(tokenFile, "utf8").trim();
  const hasLogin =
    login.token || login.username || login["client-certificate"] || login["client-certificate-data"];
  if (exec && !hasLogin) Object.assign(login, await runLoginPlugin(exec, cluster));

  const isSecure =
    cluster["certificate-authority"] ||
    cluster["certificate-authority-data"] ||
    cluster["insecure-skip-tls-verify"];
  const server = cluster.server.includes("://")
    ? cluster.server
    : `${isSecure ? "https" : "http"}://${cluster.server}`;
  return routeOf({ ...cluster, server, "proxy-url": cluster["proxy-url"] || proxyFor(server, env) }, login);
}

function chooseEntries(
  choice: KubeconfigChoice,
  env: NodeJS.ProcessEnv,
): { cluster: ClusterEntry; user: UserEntry } {
  const files = findFiles(choice, env);
  const configs = files.map(readKubeconfig);
  const problems: Problem[] = [];

  /** The first file that has a name wins, as in kubectl. */
  function pick<T extends { name: string }>(kind: string, name: string | undefined, all: T[]): T | undefined {
    const found = all.find((entry) => entry.name === name);
    if (found) return found;
    const names = [...new Set(all.map((entry) => entry.name))];
    problems.push({
      file: files.join(", "),
      message: name ? `has no ${kind} "${name}"` : `names no ${kind} to use`,
      remedy:
        names.length > 0 ? `Choose one with --${kind}: ${names.join(", ")}.` : "Give another --kubeconfig.",
    });
    return undefined;
  }

  const contextName = choice.context ?? configs.map((config) => config["current-context"]).find(Boolean);
  const needsContext = choice.context || !choice.cluster || (!choice.user && contextName);
  const contexts = configs.flatMap((config) => config.contexts ?? []);
  const context = needsContext ? pick("context", contextName, contexts)?.context : undefined;
  if (problems.length > 0) throw new InputError(problems);
  const named = pick(
    "cluster",
    choice.cluster ?? context?.cluster,
    configs.flatMap((config) => config.clusters ?? []),
  );
  const userName = choice.user ?? context?.user;
  const user = userName
    ? pick(
        "user",
        userName,
        configs.flatMap((config) => config.users ?? []),
      )?.user
    : undefined;
  if (named && !named.cluster?.server)
    problems.push({
      file: files.join(", "),
      message: `gives the cluster "${named.name}" no server`,
      remedy: "Add it.",
    });
  if (!named?.cluster || problems.length > 0) throw new InputError(problems);
  return { cluster: named.cluster, user: user ?? {} };
}

function findFiles({ kubeconfig }: KubeconfigChoice, env: NodeJS.ProcessEnv): string[] {
  const usual = (env.KUBECONFIG || join(env.HOME || homedir(), ".kube", "config")).split(delimiter);
  const candidates = kubeconfig ? [kubeconfig] : usual.filter(Boolean);
  const files = candidates.filter((file) => existsSync(file));
  if (files.length > 0) return files;
  const message = `There is no kubeconfig at ${candidates.join(" or ")}.`;
  throw new InputError([{ message, remedy: "Name one with --kubeconfig or KUBECONFIG." }]);
}

/** Its paths start at its own folder. So does a plugin's command, if it has a slash. */
function readKubeconfig(file: string): Kubeconfig {
  const anchor = (key: string, value: unknown): unknown => {
    const isPath = ["certificate-authority", "client-certificate", "client-key", "tokenFile"].includes(key);
    const isOwn =
      typeof value === "string" && value && (isPath || (key === "command" && value.includes("/")));
    return isOwn ? resolve(dirname(file), value) : (value ?? undefined);
  };
  try {
    const config = parse(readFileSync(file, "utf8"), (key, value) => anchor(String(key), value), {
      merge: true,
      uniqueKeys: false,
    });
    if (config !== undefined && typeof config !== "object") throw new Error("it is not a map");
    return config ?? {};
  } catch (error) {
    // Only the error's first line is shown, because the others quote the file, which holds keys.
    const message = `is not a kubeconfig: ${messageOf(error).split("\n")[0]}`;
    throw new InputError([{ file, message, remedy: "Check it with `kubectl config view`." }]);
  }
}
