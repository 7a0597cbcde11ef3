import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, join } from "node:path";
import { KubeConfig } from "@kubernetes/client-node";
import { InputError, messageOf, type Problem } from "../../model/errors.js";

/** As kubectl's flags of the same names. */
export interface KubeconfigChoice {
  /** @default the files of KUBECONFIG, else ~/.kube/config */
  kubeconfig?: string;
  context?: string;
  /** `cluster` and `user` each override the one that the context names. */
  cluster?: string;
  user?: string;
}

/** A config of the chosen cluster and user alone. Unlike the library's default, it never guesses a server. */
export function loadKubeconfig(choice: KubeconfigChoice, env: NodeJS.ProcessEnv = process.env): KubeConfig {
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

  const contextName = choice.context ?? configs.find((config) => config.currentContext)?.currentContext;
  const needsContext = choice.context || !choice.cluster || !choice.user;
  const context = needsContext
    ? pick(
        "context",
        contextName,
        configs.flatMap((config) => config.contexts),
      )
    : undefined;
  if (problems.length > 0) throw new InputError(problems);
  const cluster = pick(
    "cluster",
    choice.cluster ?? context?.cluster,
    configs.flatMap((config) => config.clusters),
  );
  const user = pick(
    "user",
    choice.user ?? context?.user,
    configs.flatMap((config) => config.users),
  );
  if (!cluster || !user) throw new InputError(problems);

  const chosen = new KubeConfig();
  chosen.loadFromClusterAndUser(cluster, user);
  return chosen;
}

function findFiles({ kubeconfig }: KubeconfigChoice, env: NodeJS.ProcessEnv): string[] {
  const usual = (env.KUBECONFIG || join(env.HOME || homedir(), ".kube", "config")).split(delimiter);
  const candidates = kubeconfig ? [kubeconfig] : usual.filter(Boolean);
  const files = candidates.filter((file) => existsSync(file));
  if (files.length > 0) return files;
  const message = `There is no kubeconfig at ${candidates.join(" or ")}.`;
  throw new InputError([{ message, remedy: "Name one with --kubeconfig or KUBECONFIG." }]);
}

function readKubeconfig(file: string): KubeConfig {
  const config = new KubeConfig();
  try {
    config.loadFromFile(file);
  } catch (error) {
    // Only the error's first line is shown, because the others quote the file, which holds keys.
    const message = `is not a kubeconfig: ${messageOf(error).split("\n")[0]}`;
    throw new InputError([{ file, message, remedy: "Check it with `kubectl config view`." }]);
  }
  return config;
}
