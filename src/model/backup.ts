/** The format of a backup. It is counted apart from that of the state, and a newer one is refused. */
export const BACKUP_FORMAT = 1;

/** A backup that a master has written to the store. */
export interface StoredBackup {
  name: string;
  /** An ISO time. */
  takenAt: string;
  /** It stands for the stack that wrote it. A stack that is made anew has another, even if it is restored from this one. */
  series: string;
}

const AFTER_CLUSTER = /^-(\d{4})(\d\d)(\d\d)T(\d\d)(\d\d)(\d\d)Z-([\da-f]{8})\.tar\.gz\.age$/;

/** The cluster's backups among these names, oldest first. registration/guest/backups/main.py gives them their names. */
export function backupsAmong(names: string[], cluster: string): StoredBackup[] {
  return names.toSorted().flatMap((name) => {
    const match = name.startsWith(cluster) && AFTER_CLUSTER.exec(name.slice(cluster.length));
    if (!match) return [];
    const [, year, month, day, hour, minute, second, series = ""] = match;
    return { name, takenAt: `${year}-${month}-${day}T${hour}:${minute}:${second}Z`, series };
  });
}

/** `run` is the name of the stack's briefings, which stays the same for as long as its state does. */
export function seriesOf(run: string): string {
  return run.slice(0, 8);
}
