/** The format of a backup. It is counted apart from that of the state, and a newer one is refused. */
export const BACKUP_FORMAT = 1;
