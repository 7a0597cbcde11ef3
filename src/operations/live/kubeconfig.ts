import { parse, stringify } from "yaml";
import { duration } from "../../config/schema/amounts.js";
import { validate } from "../../config/validate.js";
import { InputError, type Problem } from "../../model/errors.js";
import { ControlPlane } from "../../registration/control-plane.js";
import { RefusedError } from "../errors.js";
import type { RunOptions } from "../events.js";
import type { StackTarget } from "../source.js";
import { requireKubernetes, withAccess, withCluster } from "./cluster-access.js";
import { saveKubeconfig } from "./kubeconfig-file.js";

export interface KubeconfigOptions extends RunOptions {
  /** Makes a new certificate for this user, who has only the rights that RBAC grants. Left out: the admin's. */
  user?: string;
  groups?: string[];
  /** A certificate can't be revoked, so keep it short. @default "8h" */
  ttl?: string;
  /** Also writes it to this file, with mode 0600. Only an earlier kubeconfig of this cluster is replaced. */
  output?: string;
}

function lifetimeOf({ user, groups = [], ttl }: KubeconfigOptions): number {
  const problems: Problem[] = [];
  if (user === undefined && (groups.length > 0 || ttl !== undefined)) {
    problems.push({
      message: "--group and --ttl describe a user's certificate",
      remedy: "Name the user with --user.",
    });
  }
  // kubeadm reads each group as a line of CSV.
  for (const name of [...(user === undefined ? [] : [user]), ...groups].filter(
    (each) => !/^[^\p{Cc},"]{1,64}$/u.test(each),
  )) {
    problems.push({
      message: `${JSON.stringify(name)} can't name a user or group`,
      remedy: "Use 1 to 64 characters, with no comma or quote.",
    });
  }
  const { keys: seconds } = validate(duration, ttl ?? "8h", "--ttl", { problems, typedAs: () => undefined });
  if (seconds === undefined || problems.length > 0) throw new InputError(problems);
  return seconds;
}

export async function kubeconfig(target: StackTarget, options: KubeconfigOptions = {}): Promise<string> {
  const text = await obtain(target, options);
  if (options.output !== undefined) saveKubeconfig(options.output, text);
  return text;
}

async function obtain(target: StackTarget, options: KubeconfigOptions): Promise<string> {
  const { user, groups = [] } = options;
  const seconds = lifetimeOf(options);
  return withCluster(target, options, async (cluster) => {
    requireKubernetes(cluster);
    const admin = cluster.kubeconfig;
    if (!admin) throw new RefusedError("the stack has no kubeconfig yet", "Run `drover up` to its end.");
    if (user === undefined) return admin;

    const issued = await withAccess(cluster, async (access) => {
      const { host } = await ControlPlane.find(access, { seconds: 10 });
      const flags = [
        `--client-name=${user}`,
        `--validity-period=${seconds}s`,
        ...groups.map((group) => `--org=${group}`),
      ];
      return parse(
        await host.run("making a certificate", ["kubeadm", "kubeconfig", "user", ...flags], { seconds: 60 }),
      );
    });
    const { name } = cluster.roster.cluster.fixed;
    const login = `${user}@${name}`;
    return stringify({
      ...parse(admin),
      users: [{ name: login, user: issued.users[0].user }],
      contexts: [{ name: login, context: { cluster: name, user: login } }],
      "current-context": login,
    });
  });
}
