import { createReadStream } from "node:fs";
import { type BackupContents, inspectArchive } from "./archive.js";
import { type BackupKey, decrypt, prepareSeal } from "./encryption.js";
import { refuseExisting, requireFile, writeNewFile } from "./new-file.js";

export type { BackupContents, BackupManifest } from "./archive.js";
export { type BackupKey, checkBackupKey } from "./encryption.js";

/** Encrypts a plain tar.gz to `outPath`, which appears only once it has been decrypted and verified again. */
export async function sealBackup(
  plainPath: string,
  outPath: string,
  key: BackupKey,
): Promise<BackupContents> {
  await requireFile(plainPath);
  await refuseExisting(outPath);
  const seal = await prepareSeal(key);
  return writeNewFile(outPath, await seal.encrypt(plainPath), async (draft) =>
    inspectArchive(await decrypt(draft, seal.proof), plainPath),
  );
}

/** Decrypts a backup to the tar.gz `plainOutPath`, which appears only if all of it is sound. */
export async function openBackup(
  path: string,
  plainOutPath: string,
  key: BackupKey,
): Promise<BackupContents> {
  await requireFile(path);
  await refuseExisting(plainOutPath);
  return writeNewFile(plainOutPath, await decrypt(path, key), (draft) =>
    inspectArchive(createReadStream(draft), path),
  );
}

/** Checks a backup as `openBackup` does, and writes nothing. */
export async function verifyBackup(path: string, key: BackupKey): Promise<BackupContents> {
  await requireFile(path);
  return inspectArchive(await decrypt(path, key), path);
}
