import { createHash } from "node:crypto";
import { pipeline } from "node:stream/promises";
import { createGunzip } from "node:zlib";
import { Parser, type ReadEntry } from "tar";
import { BACKUP_FORMAT } from "../../model/backup.js";
import { DroverError, InputError, messageOf } from "../../model/errors.js";
import { DataIdSearch } from "./data-id.js";
import { checkPki } from "./pki.js";

export interface BackupManifest {
  format: number;
  cluster: string;
  kubernetesVersion: string;
  createdAt: string;
}

export interface BackupContents {
  manifest: BackupManifest;
  /** `sha256:` and the hash of the cluster CA's public key, as kubeadm's discovery uses it. */
  identity: string;
  /** The uid of its kube-system namespace, which tells this cluster's data from any other. */
  dataId?: string;
}

interface Entries {
  /** The manifest and the PKI, by path. */
  files: Map<string, Buffer>;
  snapshot?: SnapshotHash;
  dataId: DataIdSearch;
  /** What is wrong with the archive. It is reported only once the format is known, as a later format may allow it. */
  faults: string[];
}

const HASH_BYTES = 32;
const LARGEST_SMALL_FILE = 1 << 20;

/** Reads a plain tar.gz once, extracts nothing, and refuses one that a restore could not safely use. */
export async function inspectArchive(
  content: AsyncIterable<Uint8Array>,
  file: string,
): Promise<BackupContents> {
  try {
    const { files, snapshot, dataId, faults } = await readEntries(content);
    const manifest = readManifest(files.get("manifest.json"), file);
    if (faults.length > 0) throw new Error(faults[0]);
    if (!snapshot) throw new Error("snapshot.db is missing");
    if (!snapshot.holds()) throw new Error("snapshot.db does not match the SHA-256 at its end");
    return { manifest, identity: checkPki(files), ...(dataId.found && { dataId: dataId.found }) };
  } catch (error) {
    if (error instanceof DroverError) throw error;
    const message = `is not a sound backup: ${messageOf(error)}`;
    throw new InputError([{ file, message, remedy: "Take the backup again, or use another one." }]);
  }
}

async function readEntries(content: AsyncIterable<Uint8Array>): Promise<Entries> {
  const entries: Entries = { files: new Map(), dataId: new DataIdSearch(), faults: [] };
  const seen = new Set<string>();
  const onReadEntry = (entry: ReadEntry) => {
    const path = entry.path.replace(/^\.\//, "").replace(/\/$/, "");
    const fault = faultOf(entry, path, seen);
    seen.add(path);
    if (fault) {
      entries.faults.push(`${JSON.stringify(entry.path)} ${fault}`);
    } else if (path === "snapshot.db") {
      const snapshot = new SnapshotHash();
      entries.snapshot = snapshot;
      entry.on("data", (chunk) => snapshot.add(chunk));
      entry.on("data", (chunk) => entries.dataId.add(chunk));
    } else if (entry.type === "File" && isSmallFile(path)) {
      const chunks: Buffer[] = [];
      entry.on("data", (chunk) => chunks.push(chunk));
      entry.on("end", () => entries.files.set(path, Buffer.concat(chunks)));
    }
    entry.resume();
  };
  const parser = new Parser({ strict: true, onReadEntry });
  parser.on("ignoredEntry", (entry: ReadEntry) =>
    entries.faults.push(`${JSON.stringify(entry.path)} is not a plain file`),
  );
  await pipeline(content, createGunzip(), parser);
  return entries;
}

function faultOf(entry: ReadEntry, path: string, seen: Set<string>): string | undefined {
  if (entry.path.startsWith("/") || path.split("/").includes("..")) return "leads out of the archive";
  if (entry.type !== "File" && entry.type !== "Directory") return "is not a plain file";
  if (seen.has(path) || /(^|\/)\.?\//.test(path)) return "is there twice, or under a roundabout name";
  if (isSmallFile(path) && entry.size > LARGEST_SMALL_FILE) return "is too large";
  return undefined;
}

function isSmallFile(path: string): boolean {
  return path === "manifest.json" || path.startsWith("pki/");
}

function readManifest(bytes: Buffer | undefined, file: string): BackupManifest {
  if (!bytes) throw new Error("manifest.json is missing");
  let manifest: BackupManifest;
  try {
    manifest = { ...JSON.parse(bytes.toString()) };
  } catch {
    throw new Error("manifest.json is not JSON");
  }
  if (manifest.format > BACKUP_FORMAT) {
    const message = `has format ${manifest.format}, and this drover reads format ${BACKUP_FORMAT}`;
    throw new InputError([{ file, message, remedy: "Upgrade drover." }]);
  }
  if (manifest.format !== BACKUP_FORMAT) throw new Error("manifest.json has no format");
  for (const field of ["cluster", "kubernetesVersion", "createdAt"] as const) {
    if (typeof manifest[field] !== "string" || !manifest[field])
      throw new Error(`manifest.json has no ${field}`);
  }
  return manifest;
}

/** etcd ends a snapshot with the SHA-256 of all that comes before. */
class SnapshotHash {
  private readonly hash = createHash("sha256");
  private tail: Buffer = Buffer.alloc(0);
  private hashed = 0;

  add(chunk: Buffer): void {
    const bytes = Buffer.concat([this.tail, chunk]);
    const body = bytes.subarray(0, -HASH_BYTES);
    this.hash.update(body);
    this.hashed += body.length;
    this.tail = bytes.subarray(-HASH_BYTES);
  }

  holds(): boolean {
    return this.hashed > 0 && this.hash.digest().equals(this.tail);
  }
}
