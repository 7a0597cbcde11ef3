import { createHash, X509Certificate } from "node:crypto";

/** What tells one cluster from another: the hash of its CA's public key, as kubeadm prints it. */
export function identityOf(caPem: string | Buffer): string {
  const publicKey = new X509Certificate(caPem).publicKey.export({ type: "spki", format: "der" });
  return `sha256:${createHash("sha256").update(publicKey).digest("hex")}`;
}
