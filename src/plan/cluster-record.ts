import { refOf } from "../model/lookup.js";
import type { ClusterRecord, Scaling } from "../model/roster.js";
import { dataPlaceOf } from "./data-place.js";
import { unsealed } from "./fingerprint.js";
import type { Membership } from "./membership.js";
import type { Run } from "./node-work.js";
import { fixedOf } from "./settings.js";

/** The cluster's record as it will be once the run is done. */
export function clusterRecordOf(
  run: Run,
  members: Membership,
  scaling: Record<string, Scaling>,
): ClusterRecord {
  const last = run.history.roster?.cluster;
  const { userMount, trustedUserMounts } = run.spec.environment.vault;
  const staying = new Set(members.staying.map(({ serial }) => serial));
  const leaving = members.leavers.map(({ node }) => refOf(node));
  // A node that leaves stays listed, as the run may fail. So do those that have left, so that the next preview is empty.
  const isLeaving = (serial: number): boolean => leaving.some((node) => node.serial === serial);
  const listed = (now: number[], before: number[] = []): number[] =>
    now.length > 0
      ? [...new Set([...now, ...before.filter(isLeaving)])]
      : before.filter((serial) => !staying.has(serial));
  const [spares, goFirst] = [listed(members.spares, last?.spares), listed(members.moved, last?.goFirst)];
  const dataPlace = dataPlaceOf(run.spec);
  return {
    ...(last?.identity !== undefined && { identity: last.identity }),
    ...((last?.isInherited || (run.restore && last?.identity === undefined)) && { isInherited: true }),
    fixed: fixedOf(run.spec),
    ...(Object.keys(dataPlace).length > 0 && { dataPlace }),
    kubernetesVersion: run.version,
    nextSerial: members.nextSerial,
    ...run.requests.recorded,
    settings: unsealed(run.settings, last?.settings),
    userMounts: [...new Set([userMount, ...trustedUserMounts])].sort(),
    templates: run.templates,
    left: leaving.length > 0 ? leaving : (last?.left ?? []).filter(({ serial }) => !staying.has(serial)),
    ...(spares.length > 0 && { spares }),
    ...(goFirst.length > 0 && { goFirst }),
    abandoned: members.abandoned,
    ...(Object.keys(scaling).length > 0 && { scaling }),
  };
}
