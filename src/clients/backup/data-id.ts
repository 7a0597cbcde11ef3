/**
 * The bytes before the uid in the protobuf of the kube-system Namespace: the name, three empty fields, and the uid's
 * tag.
 */
const BEFORE_UID = Buffer.from('\n\x0bkube-system\x12\x00\x1a\x00"\x00*$', "latin1");
const KIND = "\x12\tNamespace\x12";
/** The object's kind is at most this many bytes before its name, as only lengths and a tag lie between them. */
const KIND_WITHIN = KIND.length + 7;
const UID_LENGTH = 36;

/** Finds the uid of the kube-system namespace in an etcd snapshot. It finds none where Namespaces are stored encrypted. */
export class DataIdSearch {
  found?: string;
  private tail: Buffer = Buffer.alloc(0);

  add(chunk: Buffer): void {
    if (this.found) return;
    const bytes = Buffer.concat([this.tail, chunk]);
    for (let at = bytes.indexOf(BEFORE_UID); at >= 0; at = bytes.indexOf(BEFORE_UID, at + 1)) {
      const uid = bytes.subarray(at + BEFORE_UID.length).subarray(0, UID_LENGTH);
      const isNamespace = bytes.subarray(Math.max(at - KIND_WITHIN, 0), at).includes(KIND);
      if (isNamespace && uid.length === UID_LENGTH) this.found = uid.toString();
    }
    this.tail = bytes.subarray(-(KIND_WITHIN + BEFORE_UID.length + UID_LENGTH));
  }
}
