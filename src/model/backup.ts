/** The format of a backup. It is counted apart from that of the state, and a newer one is refused. */
export const BACKUP_FORMAT = 1;

/** A backup that a master has written to the store. */
export interface StoredBackup {
  name: string;
  /** An ISO time. */
  takenAt: string;
  /** The start of the id of its cluster's data. A cluster that is made anew under the same name has another. */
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

export function isOfData({ series }: StoredBackup, dataId: string | undefined): boolean {
  return dataId?.startsWith(series) ?? true;
}
