import { OperationError } from "../model/errors.js";
import type { Host } from "./host.js";
import type { Member } from "./quorum.js";
import { waitFor } from "./wait.js";

interface Listed {
  ID: string;
  name?: string;
  peerURLs: string[];
  isLearner?: boolean;
}

/** `host` is a master, whose client certificate opens every member. */
async function call<T>(host: Host, address: string, path: string, body?: object): Promise<T> {
  const URL = `https://${address}:2379${path}`;
  const answer = JSON.parse(await host.script("etcd", { URL, BODY: body && JSON.stringify(body) }, 30));
  if (answer.code) throw new OperationError(`etcd answered: ${answer.message}`);
  return answer;
}

async function orUndefined<T>(work: Promise<T>): Promise<T | undefined> {
  try {
    return await work;
  } catch (error) {
    if (error instanceof OperationError) return undefined;
    throw error;
  }
}

export async function listMembers(
  host: Host,
  address: string = host.peer.address,
): Promise<Omit<Member, "healthy">[]> {
  const { members } = await call<{ members: Listed[] }>(host, address, "/v3/cluster/member/list", {});
  return members.map(({ ID, name, peerURLs, isLearner }) => ({
    id: ID,
    name: name ?? "",
    address: new URL(peerURLs[0] ?? "").hostname,
    learner: isLearner ?? false,
  }));
}

export async function etcdMembers(host: Host): Promise<Member[]> {
  return Promise.all(
    (await listMembers(host)).map(async (member) => {
      const answer = await orUndefined(
        call<{ health: string; reason?: string }>(host, member.address, "/health"),
      );
      const healthy = answer?.health === "true" && (await knowsHost(host, member.address));
      return { ...member, healthy, ...(answer?.reason && { reason: answer.reason }) };
    }),
  );
}

export interface EtcdStore {
  /** Such as NOSPACE. */
  alarms: string[];
  /** The size of the largest member's database. */
  bytes: number;
}

export async function etcdStore(host: Host, members: Member[]): Promise<EtcdStore> {
  type Status = { dbSize: string; errors?: string[] };
  const asked = members.map(({ address }) =>
    orUndefined(call<Status>(host, address, "/v3/maintenance/status", {})),
  );
  const answers = (await Promise.all(asked)).filter((answer) => answer !== undefined);
  const alarms = answers.flatMap(({ errors = [] }) => errors.join().match(/(?<=alarm: ?)[A-Z]+/g) ?? []);
  return { alarms: [...new Set(alarms)], bytes: Math.max(0, ...answers.map(({ dbSize }) => Number(dbSize))) };
}

/** An etcd that was started on an empty folder may be healthy, as a cluster of its own. */
async function knowsHost(host: Host, address: string): Promise<boolean> {
  if (address === host.peer.address) return true;
  const listed = await orUndefined(listMembers(host, address));
  return listed?.some((member) => member.address === host.peer.address) ?? false;
}

/** It may answer without a quorum, and can then still give a snapshot. */
export async function etcdAnswers(host: Host): Promise<boolean> {
  return (await orUndefined(call(host, host.peer.address, "/version"))) !== undefined;
}

export async function isMember(host: Host, address: string): Promise<boolean> {
  return (await listMembers(host)).some((member) => member.address === address);
}

/** Waits a while for `whyNot` to have no objection, since a member that just restarted needs a moment. */
export function awaitQuorum(
  host: Host,
  doing: string,
  whyNot: (members: Member[]) => string | undefined,
): Promise<Member[]> {
  return waitFor(`etcd to allow ${doing}`, 45, async () => {
    const members = await etcdMembers(host);
    const objection = whyNot(members);
    if (!objection) return members;
    const alarm = members.find(({ reason }) => reason?.startsWith("ALARM"))?.reason;
    throw new OperationError(
      alarm
        ? `etcd says ${alarm}.\n  See \`drover status\`.`
        : `${objection}.\n  Bring the missing master back, or remove or replace it first.`,
    );
  });
}

/** Spares the cluster an election. If it fails, the election happens, so a failure is let pass. */
export async function moveLeaderOff(host: Host, members: Member[], address: string): Promise<void> {
  const leaving = members.find((member) => member.address === address && member.healthy);
  const successor = members.find((member) => member !== leaving && member.healthy && !member.learner);
  if (!leaving || !successor) return;
  const status = await orUndefined(call<{ leader: string }>(host, address, "/v3/maintenance/status", {}));
  if (status?.leader !== leaving.id) return;
  await orUndefined(call(host, address, "/v3/maintenance/transfer-leadership", { targetID: successor.id }));
}

/** Done only when the list no longer shows it. etcd refuses for some seconds after any member has connected. */
export function removeMember(host: Host, address: string): Promise<void> {
  return waitFor(`the etcd member at ${address} to go`, 60, async () => {
    const member = (await listMembers(host)).find((listed) => listed.address === address);
    if (!member) return;
    await call(host, host.peer.address, "/v3/cluster/member/remove", { ID: member.id });
    if (await isMember(host, address)) throw new OperationError("it is still listed");
  });
}
