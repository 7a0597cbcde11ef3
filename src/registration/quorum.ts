export interface Member {
  id: string;
  /** Empty until the member has started. */
  name: string;
  address: string;
  healthy: boolean;
  /** Why it says that it is not. */
  reason?: string;
  learner: boolean;
}

/** Each rule judges the health that etcd would have afterwards, and returns why not, if not. */

function majority(voters: number): number {
  return Math.floor(voters / 2) + 1;
}

function others(members: Member[], address: string): Member[] {
  return members.filter((member) => !member.learner && member.address !== address);
}

function unwell(members: Member[]): string {
  const names = members.filter(({ healthy }) => !healthy).map(({ name, address }) => name || address);
  return `${names.join(" and ")} ${names.length === 1 ? "is" : "are"} not healthy`;
}

export function whyNotLeave(members: Member[], address: string): string | undefined {
  if (!members.some((member) => member.address === address && !member.learner)) return undefined;
  const rest = others(members, address);
  if (rest.length === 0) return "it is the only member of etcd";
  if (rest.filter(({ healthy }) => healthy).length >= majority(rest.length)) return undefined;
  return `etcd would lose quorum, as ${unwell(rest)}`;
}

/** With one or two masters a restart is an outage, which the plan announces. */
export function whyNotRestart(members: Member[], address: string, masters: number): string | undefined {
  if (!members.some((member) => member.address === address && member.healthy)) return undefined;
  const rest = others(members, address);
  const healthy = rest.filter((member) => member.healthy).length;
  if (healthy >= majority(rest.length + 1)) return undefined;
  if (healthy < rest.length) return `etcd would lose quorum, as ${unwell(rest)}`;
  return lacksMasters(rest.length + 1, masters)
    ? `etcd would lose quorum, as only ${rest.length + 1} of ${masters} masters are members`
    : undefined;
}

/** With fewer than three members a restart is an outage, which no plan announces for three masters or more. */
export function lacksMasters(members: number, masters: number): boolean {
  return members < 3 && masters >= 3;
}

/** etcd takes no new member while one is down. */
export function whyNotJoin(members: Member[]): string | undefined {
  return members.every(({ healthy }) => healthy) ? undefined : unwell(members);
}
