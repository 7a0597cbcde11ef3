import { createECDH, createPrivateKey, createPublicKey, hkdfSync } from "node:crypto";
import type { NodeRecord } from "../model/roster.js";

export interface HostKey {
  publicKey: string;
  /** In OpenSSH's own format, the only one from which every sshd reads an Ed25519 key. */
  privateKey: string;
}

const PKCS8_ED25519_PREFIX = Buffer.from("302e020100300506032b657004220420", "hex");

export function derive(stash: string, purpose: string, bytes: number): Buffer {
  return Buffer.from(hkdfSync("sha256", stash, "drover", purpose, bytes));
}

function uint32(value: number): Buffer {
  const bytes = Buffer.alloc(4);
  bytes.writeUInt32BE(value);
  return bytes;
}

function fields(...values: (string | Buffer)[]): Buffer {
  return Buffer.concat(
    values.map((value) => Buffer.from(value)).flatMap((bytes) => [uint32(bytes.length), bytes]),
  );
}

/** A key's type, and its public and private fields as OpenSSH lists them. */
type KeyParts = [type: string, open: (string | Buffer)[], secret: Buffer];

function ed25519(seed: Buffer): KeyParts {
  const key = createPrivateKey({
    key: Buffer.concat([PKCS8_ED25519_PREFIX, seed]),
    format: "der",
    type: "pkcs8",
  });
  const point = createPublicKey(key).export({ format: "der", type: "spki" }).subarray(-32);
  return ["ssh-ed25519", [point], Buffer.concat([seed, point])];
}

function ecdsa(seed: Buffer): KeyParts {
  // With these first two bits the number is below the curve's order, and OpenSSH's format for it needs no padding.
  const scalar = Buffer.concat([Buffer.of((seed.readUInt8() & 0x3f) | 0x40), seed.subarray(1)]);
  const curve = createECDH("prime256v1");
  curve.setPrivateKey(scalar);
  return ["ecdsa-sha2-nistp256", ["nistp256", curve.getPublicKey()], scalar];
}

/** The throwaway host key by which drover knows a new VM. The node deletes it once it has its own. */
export function firstContactKey(
  stash: string,
  node: Pick<NodeRecord, "fqdn" | "serial" | "generation" | "boot">,
): HostKey {
  const seed = derive(stash, `host key ${node.fqdn} ${node.serial} ${node.generation}`, 32);
  const [type, open, hidden] = node.boot["ssh.keyType"] === "ecdsa" ? ecdsa(seed) : ed25519(seed);
  const publicBlob = fields(type, ...open);
  const secret = Buffer.concat([uint32(0), uint32(0), publicBlob, fields(hidden, "")]);
  const padding = Buffer.from([1, 2, 3, 4, 5, 6, 7].slice(0, (8 - (secret.length % 8)) % 8));
  const file = Buffer.concat([
    Buffer.from("openssh-key-v1\0"),
    fields("none", "none", ""),
    uint32(1),
    fields(publicBlob, Buffer.concat([secret, padding])),
  ]);
  const body = file.toString("base64").replace(/.{1,70}/g, "$&\n");
  return {
    publicKey: `${type} ${publicBlob.toString("base64")}`,
    privateKey: `-----BEGIN OPENSSH PRIVATE KEY-----\n${body}-----END OPENSSH PRIVATE KEY-----\n`,
  };
}
