/** A lock on a stack: who took it, with which process, and when. */
export interface Lock {
  user: string;
  host: string;
  pid: number;
  since: Date;
}
