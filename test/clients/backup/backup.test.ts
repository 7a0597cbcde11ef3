import { createHash, generateKeyPairSync, randomBytes } from "node:crypto";
import * as fs from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { Decrypter, Encrypter, generateX25519Identity, identityToRecipient } from "age-encryption";
import { execa } from "execa";
import { Header, type HeaderData } from "tar";
import { afterAll, beforeAll, beforeEach, expect, test } from "vitest";
import { checkBackupKey, openBackup, sealBackup, verifyBackup } from "../../../src/clients/backup/index.js";
import { messageOf } from "../../../src/model/errors.js";
import { describeUnless } from "../../support/needs.js";
import { etcdFolder, kubernetesFolder, startEtcd } from "../kubernetes/server.js";

const obstacle = await etcdFolder()
  .then(kubernetesFolder)
  .then(() => undefined, messageOf);
const manifest = {
  format: 1,
  cluster: "prod",
  kubernetesVersion: "1.34.3",
  createdAt: "2026-01-01T00:00:00Z",
};
const key = { identity: await generateX25519Identity() };

describeUnless(obstacle, "a backup of etcd's snapshot and kubeadm's PKI", () => {
  const root = fs.mkdtempSync(join(tmpdir(), "drover-backup-"));
  const [source, plain] = [join(root, "source"), join(root, "plain.tgz")];
  const read = (path: string) => fs.readFileSync(join(source, path));
  let out: string;
  const at = (name: string) => join(out, name);

  beforeAll(async () => {
    fs.mkdirSync(source);
    const etcd = await startEtcd(root);
    const save = [`--endpoints=${etcd.url}`, "snapshot", "save", "snapshot.db"];
    await execa(join(await etcdFolder(), "etcdctl"), save, { cwd: source }).finally(etcd.stop);
    const apiVersion = "kubeadm.k8s.io/v1beta4";
    const config = [
      {
        kind: "InitConfiguration",
        localAPIEndpoint: { advertiseAddress: "192.0.2.1" },
        nodeRegistration: { name: "m", criSocket: `unix://${root}/none` },
      },
      {
        kind: "ClusterConfiguration",
        kubernetesVersion: "v1.34.3",
        certificatesDir: join(source, "pki"),
        encryptionAlgorithm: "ECDSA-P256",
      },
    ];
    fs.writeFileSync(
      join(root, "kubeadm.yaml"),
      config.map((part) => JSON.stringify({ apiVersion, ...part })).join("\n---\n"),
    );
    await execa(join(await kubernetesFolder(), "kubeadm"), [
      "init",
      "phase",
      "certs",
      "all",
      "--config",
      join(root, "kubeadm.yaml"),
    ]);
    fs.writeFileSync(join(source, "manifest.json"), JSON.stringify(manifest));
    await execa("tar", ["-czf", plain, "-C", source, "."]);
  });
  beforeEach(() => {
    out = fs.mkdtempSync(join(root, "out-"));
  });
  afterAll(() => fs.rmSync(root, { recursive: true }));

  /** The good archive with files changed or left out, and with further entries that tar itself would not write. */
  function archive(changes: Record<string, Buffer | string | undefined>, extras: HeaderData[] = []) {
    const paths = fs
      .readdirSync(source, { recursive: true, encoding: "utf8" })
      .filter((path) => path.includes("."));
    const files = { ...Object.fromEntries(paths.map((path) => [path, read(path)])), ...changes };
    const entry = (fields: HeaderData, body = Buffer.alloc(0)) => {
      const header = Buffer.alloc(512);
      new Header({ type: "File", mode: 0o600, size: body.length, ...fields }).encode(header);
      return [header, body, Buffer.alloc(-body.length & 511)];
    };
    const blocks = [
      ...Object.entries(files).flatMap(([path, body]) =>
        body === undefined ? [] : entry({ path }, Buffer.from(body)),
      ),
      ...extras.flatMap((fields) => entry(fields)),
    ];
    return Buffer.concat([...blocks, Buffer.alloc(1024)]);
  }

  test.each([
    ["a passphrase", { passphrase: "correct horse" }],
    ["an identity file", { identity: `# created today\r\n${key.identity}\r\n` }],
  ])("comes back the same with %s, in private files", async (_, secret) => {
    const sealed = await sealBackup(plain, at("backup"), secret);
    expect(await openBackup(at("backup"), at("opened"), secret)).toEqual(sealed);
    expect(fs.readFileSync(at("opened"))).toEqual(fs.readFileSync(plain));
    expect(fs.readdirSync(out).map((name) => [name, fs.statSync(at(name)).mode & 0o777])).toEqual([
      ["backup", 0o600],
      ["opened", 0o600],
    ]);
  });

  test("is sealed for recipients without their secret, as a plain age file, and names the cluster", async () => {
    const contents = await sealBackup(plain, at("backup"), {
      recipients: [await identityToRecipient(key.identity)],
    });
    const decrypter = new Decrypter();
    decrypter.addIdentity(key.identity);
    expect(Buffer.from(await decrypter.decrypt(fs.readFileSync(at("backup"))))).toEqual(
      fs.readFileSync(plain),
    );
    const { stdout } = await execa("openssl", ["x509", "-pubkey", "-noout"], { input: read("pki/ca.crt") });
    const publicKey = Buffer.from(stdout.replace(/-----.*-----/g, ""), "base64");
    expect(contents).toEqual({
      manifest,
      identity: `sha256:${createHash("sha256").update(publicKey).digest("hex")}`,
    });
  });

  test("a wrong key is told from a cut or a changed byte, and none leaves a file", async () => {
    const body = randomBytes(300_000);
    const snapshot = Buffer.concat([body, createHash("sha256").update(body).digest()]);
    fs.writeFileSync(at("plain"), gzipSync(archive({ "snapshot.db": snapshot })));
    await sealBackup(at("plain"), at("backup"), key);
    const open = (file: string, secret: object = key) => openBackup(at(file), at("opened"), secret);
    await expect(open("backup", { identity: await generateX25519Identity() })).rejects.toThrow(
      /does not open with/,
    );
    await expect(open("backup", { passphrase: "x" })).rejects.toThrow(/Give the age identity/);
    await expect(open("plain")).rejects.toThrow(/not an encrypted backup/);
    await expect(open("absent")).rejects.toThrow(/can't be read/);

    const good = fs.readFileSync(at("backup"));
    const payload = good.indexOf("\n", good.indexOf("\n--- ") + 1) + 1 + 16;
    const cuts = [40, payload - 8, payload, payload + 65552, good.length - 1].map((end) =>
      good.subarray(0, end),
    );
    const flips = [payload - 25, 200_000].map((index) =>
      good.map((byte, i) => (i === index ? byte ^ 1 : byte)),
    );
    for (const bytes of [...cuts, ...flips, Buffer.concat([good, Buffer.from("x")])]) {
      fs.writeFileSync(at("damaged"), bytes);
      await expect(open("damaged")).rejects.toThrow(/cut short or has been altered/);
      await expect(verifyBackup(at("damaged"), key)).rejects.toThrow(/cut short or has been altered/);
    }
    expect(fs.readdirSync(out)).toEqual(["backup", "damaged", "plain"]);
  });

  test("never overwrites, even when two run at once", async () => {
    const results = await Promise.allSettled([1, 2].map(() => sealBackup(plain, at("backup"), key)));
    expect(results.flatMap((result) => result.reason?.message ?? [])).toEqual([
      expect.stringContaining("exists already"),
    ]);
    await expect(openBackup(at("backup"), at("backup"), key)).rejects.toThrow(/exists already/);
    expect((await verifyBackup(at("backup"), key)).manifest).toEqual(manifest);
    await expect(sealBackup(plain, at("no/backup"), key)).rejects.toThrow(/its folder exists/);
  });

  const otherKey = generateKeyPairSync("ec", { namedCurve: "P-256" }).privateKey.export({
    type: "pkcs8",
    format: "pem",
  });
  const changed =
    (changes: object, extras: HeaderData[] = []) =>
    () =>
      gzipSync(archive(changes, extras));
  test.each([
    ["snapshot.db does not match", () => changed({ "snapshot.db": read("snapshot.db").subarray(0, -32) })()],
    ["snapshot.db is missing", changed({ "snapshot.db": undefined })],
    ["pki/etcd/ca.key is missing", changed({ "pki/etcd/ca.key": undefined })],
    ["pki/ca.key does not belong", changed({ "pki/ca.key": otherKey })],
    ["pki/apiserver.key does not belong", changed({ "pki/apiserver.key": otherKey })],
    ["pki/sa.key does not belong", changed({ "pki/sa.key": otherKey })],
    ["pki/ca.crt is not valid PEM", changed({ "pki/ca.crt": "text" })],
    ["manifest.json has no cluster", changed({ "manifest.json": '{"format":1}' })],
    ["Upgrade drover", changed({ "manifest.json": '{"format":2}', "snapshot.db": undefined })],
    ["leads out of the archive", changed({}, [{ path: "pki/../../x" }])],
    ["leads out of the archive", changed({}, [{ path: "/x" }])],
    ["is not a plain file", changed({}, [{ path: "pki/x", type: "SymbolicLink", linkpath: "ca.key" }])],
    ["is not a plain file", changed({}, [{ path: "pki/x", type: "Link", linkpath: "pki/ca.key" }])],
    ["is there twice", changed({}, [{ path: "./pki/ca.key" }])],
    ["is there twice", changed({}, [{ path: "pki/./ca.key" }])],
    ["not a sound backup", () => changed({})().subarray(0, -4)],
    ["not a sound backup", () => gzipSync(archive({ last: "x".repeat(4096) }).subarray(0, -2048))],
    ["not a sound backup", () => gzipSync("not a tar")],
    ["not a sound backup", () => Buffer.alloc(0)],
  ])("both sides refuse archive %#: %s", async (message, bytes) => {
    const encrypter = new Encrypter();
    encrypter.addRecipient(await identityToRecipient(key.identity));
    fs.writeFileSync(at("plain"), bytes());
    fs.writeFileSync(at("sealed"), await encrypter.encrypt(bytes()));
    await expect(sealBackup(at("plain"), at("new"), key)).rejects.toThrow(message);
    await expect(openBackup(at("sealed"), at("new"), key)).rejects.toThrow(message);
    expect(fs.readdirSync(out)).toEqual(["plain", "sealed"]);
  });
});

test.each([
  [{ passphrase: "" }, /passphrase is empty/],
  [{ recipients: [] }, /no recipient/],
  [{ recipients: [key.identity] }, /^Recipient 1 is not an age public key.\n[^\n]*age-keygen -y`.$/],
  [{ identity: "hunter2" }, /^(?![\s\S]*hunter2)The identity is not/],
])("malformed key %# is refused without being quoted", async (secret, message) => {
  await expect(checkBackupKey(secret)).rejects.toThrow(message);
});
