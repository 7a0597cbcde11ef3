import { createReadStream } from "node:fs";
import { Readable } from "node:stream";
import { Decrypter, Encrypter, generateX25519Identity, identityToRecipient } from "age-encryption";
import { InputError, messageOf } from "../../model/errors.js";

/** `recipients` (age1…) can only seal. `identity` is the text of an age key file, and seals and opens. */
export type BackupKey = { passphrase: string } | { recipients: string[] } | { identity: string };

interface Seal {
  encrypt(file: string): Promise<AsyncIterable<Uint8Array>>;
  /** A key that opens what `encrypt` wrote, so that the backup can be read back and verified. */
  proof: BackupKey;
}

/** Refuses a malformed key, so that a caller can do so before it takes a snapshot. */
export async function checkBackupKey(key: BackupKey): Promise<void> {
  await prepareSeal(key);
}

export async function prepareSeal(key: BackupKey): Promise<Seal> {
  const encrypter = new Encrypter();
  let proof = key;
  if ("passphrase" in key) {
    if (!key.passphrase) throw badKey("The backup's passphrase is empty.", "Give one, or an age recipient.");
    encrypter.setPassphrase(key.passphrase);
  } else if ("identity" in key) {
    for (const identity of identities(key.identity))
      encrypter.addRecipient(await identityToRecipient(identity));
  } else {
    if (key.recipients.length === 0)
      throw badKey("The backup has no recipient.", "Give one, or a passphrase.");
    for (const [index, recipient] of key.recipients.entries()) {
      try {
        encrypter.addRecipient(recipient.trim());
      } catch {
        // The message does not quote the recipient, which may be a secret key given by mistake.
        throw badKey(
          `Recipient ${index + 1} is not an age public key.`,
          "It starts with age1; see `age-keygen -y`.",
        );
      }
    }
    // The recipients' secret keys are elsewhere, so the file is also sealed to a throwaway key with which it can be
    // read back.
    proof = { identity: await generateX25519Identity() };
    encrypter.addRecipient(await identityToRecipient(proof.identity));
  }
  return { proof, encrypt: (file) => encrypter.encrypt(webStream(file)) };
}

export async function decrypt(file: string, key: BackupKey): Promise<AsyncIterable<Uint8Array>> {
  if ("recipients" in key)
    throw badKey("A recipient can't open a backup.", "Give the age identity that belongs to it.");
  const decrypter = new Decrypter();
  if ("passphrase" in key) decrypter.addPassphrase(key.passphrase);
  else for (const identity of identities(key.identity)) decrypter.addIdentity(identity);

  const header = await readStart(file);
  if (!header.startsWith("age-encryption.org/")) {
    throw new InputError([
      { file, message: "is not an encrypted backup", remedy: "Give a file that `drover backup` wrote." },
    ]);
  }
  const plain = await decrypter.decrypt(webStream(file)).catch((error: unknown) => {
    if (!/no identity matched/.test(messageOf(error))) throw damaged(file);
    const remedy = header.includes("\n-> scrypt ")
      ? "Give the passphrase that it was sealed with."
      : "Give the age identity of a recipient that it was sealed for.";
    throw new InputError([{ file, message: "does not open with this key", remedy }]);
  });
  return (async function* authenticated() {
    try {
      yield* plain;
    } catch {
      throw damaged(file);
    }
  })();
}

function identities(text: string): string[] {
  const lines = text.split("\n").map((line) => line.trim());
  const keys = lines.filter((line) => line && !line.startsWith("#"));
  try {
    for (const key of keys) new Decrypter().addIdentity(key);
    if (keys.length > 0) return keys;
  } catch {
    // The library's error is dropped, because its message can quote the key.
  }
  throw badKey(
    "The identity is not an age secret key.",
    "It starts with AGE-SECRET-KEY-, as `age-keygen` writes it.",
  );
}

async function readStart(file: string): Promise<string> {
  return (await createReadStream(file, { end: 63, encoding: "latin1" }).toArray()).join("");
}

function webStream(file: string): ReadableStream<Uint8Array> {
  return Readable.toWeb(createReadStream(file), {
    strategy: { highWaterMark: 4 },
  }) as ReadableStream<Uint8Array>;
}

function badKey(message: string, remedy: string): InputError {
  return new InputError([{ message, remedy }]);
}

function damaged(file: string): InputError {
  const message = "is cut short or has been altered";
  return new InputError([
    { file, message, remedy: "Copy it again from where it is kept, or use another backup." },
  ]);
}
