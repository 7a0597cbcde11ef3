/** A stack file's content. `file` is only for messages. */
export interface StackText {
  file: string;
  text: string;
  /** Needed only where the file has a `cluster` under several prefixes. */
  project?: string;
}
