import { createPrivateKey, createPublicKey, X509Certificate } from "node:crypto";
import { identityOf } from "../../model/identity.js";

/** kubeadm makes every other certificate anew from these CAs. */
const AUTHORITIES = ["ca", "front-proxy-ca", "etcd/ca"];

/** Checks that a restore has the keys it needs, and returns the cluster's identity. `files` is by archive path. */
export function checkPki(files: Map<string, Buffer>): string {
  const read = <T>(name: string, parse: (pem: Buffer) => T): T => {
    const pem = files.get(`pki/${name}`);
    if (!pem) throw new Error(`pki/${name} is missing`);
    try {
      return parse(pem);
    } catch {
      throw new Error(`pki/${name} is not valid PEM`);
    }
  };
  const certificate = (name: string) => read(`${name}.crt`, (pem) => new X509Certificate(pem));
  const privateKey = (name: string) => read(`${name}.key`, createPrivateKey);

  const pairs = [...files.keys()]
    .flatMap((path) => /^pki\/(.+)\.crt$/.exec(path)?.[1] ?? [])
    .filter((name) => files.has(`pki/${name}.key`));
  for (const name of new Set([...AUTHORITIES, ...pairs])) {
    if (!certificate(name).checkPrivateKey(privateKey(name))) {
      throw new Error(`pki/${name}.key does not belong to pki/${name}.crt`);
    }
  }
  if (!createPublicKey(privateKey("sa")).equals(read("sa.pub", createPublicKey))) {
    throw new Error("pki/sa.key does not belong to pki/sa.pub");
  }
  return read("ca.crt", identityOf);
}
