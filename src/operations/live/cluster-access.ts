import { InputError } from "../../model/errors.js";
import { aliasesOf, namesOf } from "../../model/lookup.js";
import type { NodeRecord, Roster } from "../../model/roster.js";
import { Access } from "../../registration/access.js";
import { contactOf } from "../../registration/contact.js";
import { RefusedError } from "../errors.js";
import type { RunOptions } from "../events.js";
import { Session } from "../session.js";
import type { StackTarget } from "../source.js";
import { type ClusterState, requireCluster } from "../state.js";

export function findNode({ nodes }: Roster, alias: string): NodeRecord {
  const node = nodes.find((each) => aliasesOf(each).includes(alias.toLowerCase()));
  if (node) return node;
  throw new InputError([
    {
      message: `the cluster has no node ${alias}`,
      remedy: `Give the name, FQDN or address of one of ${namesOf(nodes)}.`,
    },
  ]);
}

export function requireKubernetes({ roster }: ClusterState): void {
  const { name, bootstrap } = roster.cluster.fixed;
  if (bootstrap === "none")
    throw new RefusedError(
      `${name} has \`bootstrap: none\`, so drover runs no Kubernetes on it`,
      "Use the tool that set it up.",
    );
}

/** Runs `work` on the cluster that the state describes. It reads no stack file. */
export function withCluster<T>(
  target: StackTarget,
  options: RunOptions,
  work: (cluster: ClusterState, session: Session) => Promise<T>,
): Promise<T> {
  return Session.during(target, options, async (session) =>
    work(requireCluster(await session.readState(), session.source.stack), session),
  );
}

export function withAccess<T>(
  { spec, roster, hostKeys, dataId }: ClusterState,
  work: (access: Access) => Promise<T>,
): Promise<T> {
  return Access.during({ ...contactOf(spec, roster), hostKeys, dataId }, work);
}
