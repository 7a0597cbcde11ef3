// Real PostgreSQL, and emulators of S3, GCS and Azure Blob, each on loopback with dummy credentials.
import { once } from "node:events";
import {
  chownSync,
  existsSync,
  mkdtempSync,
  readdirSync,
  realpathSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { connect } from "node:net";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { execa } from "execa";
import { vi } from "vitest";
import { cached } from "../../../src/lab/cache.js";
import { findOnPath, run } from "../../../src/lab/shell.js";
import { obtain } from "../../../src/lab/supply/obtain.js";
import { freePorts } from "../ports.js";

export interface Server {
  /** The backend URL for a bucket, container or database of that name. */
  url(name: string): string;
  env: Record<string, string>;
  stop(): Promise<void>;
}

/** Installs a server into the lab's cache, and returns what starts it. */
export type Supplier = () => Promise<() => Promise<Server>>;

async function listen(port: number, [file = "", ...args]: string[], options = {}, killSignal = "SIGKILL") {
  const server = execa(file, args, { ...options, reject: false, stdio: "ignore", killSignal });
  await vi.waitFor(
    async () => {
      const socket = connect(port, "127.0.0.1");
      await once(socket, "connect");
      socket.destroy();
    },
    { timeout: 120_000, interval: 200 },
  );
  return async () => {
    server.kill();
    await server;
  };
}

export const folder: Supplier = async () => async () => {
  const root = mkdtempSync(join(tmpdir(), "drover-state-"));
  return {
    url: (name) => `file://${root}/${name}`,
    env: {},
    stop: async () => rmSync(root, { recursive: true }),
  };
};

/** The folder that moto is installed in, for PYTHONPATH. */
export async function motoFolder() {
  const packages = ["moto[s3]==5.2.5", "flask", "flask-cors"];
  return cached(
    { name: "moto", inputs: [packages, await run(["python3", "-V"])], title: "fetching moto" },
    (into) => run(["python3", "-m", "pip", "install", "-q", "--no-compile", "--target", into, ...packages]),
  );
}

export const moto: Supplier = async () => {
  const site = await motoFolder();
  return async () => {
    const [port = 0] = await freePorts(1);
    const env = {
      AWS_ACCESS_KEY_ID: "dummy",
      AWS_SECRET_ACCESS_KEY: "dummy",
      AWS_EC2_METADATA_DISABLED: "true",
    };
    const argv = ["python3", "-m", "moto.server", "-H", "127.0.0.1", "-p", `${port}`];
    return {
      url: (name) =>
        `s3://${name}?endpoint=127.0.0.1:${port}&disableSSL=true&s3ForcePathStyle=true&region=eu-west-1`,
      env,
      stop: await listen(port, argv, { env: { ...env, PYTHONPATH: site } }),
    };
  };
};

export const azurite: Supplier = async () => {
  const version = "azurite@3.35.0";
  const prefix = await cached({ name: "azurite", inputs: version, title: "fetching azurite" }, (into) =>
    run(["npm", "install", "--prefix", into, "--ignore-scripts", "--no-audit", "--no-fund", version]),
  );
  return async () => {
    const [port = 0] = await freePorts(1);
    const key = Buffer.from("dummy").toString("base64");
    const flags = ["--inMemoryPersistence", "--disableTelemetry", "--skipApiVersionCheck", "--silent"];
    const argv = [
      join(prefix, "node_modules/.bin/azurite-blob"),
      "--blobHost",
      "127.0.0.1",
      "--blobPort",
      `${port}`,
    ];
    return {
      url: (name) => `azblob://${name}?protocol=http&domain=127.0.0.1:${port}`,
      env: { AZURE_STORAGE_ACCOUNT: "dummy", AZURE_STORAGE_KEY: key },
      stop: await listen(port, [...argv, ...flags], {
        cwd: tmpdir(),
        env: { AZURITE_ACCOUNTS: `dummy:${key}` },
      }),
    };
  };
};

export const fakeGcs: Supplier = async () => {
  const [program, path] = ["fake-gcs-server", "github.com/fsouza/fake-gcs-server"];
  const go = [{ program, modules: [`${path}@v1.56.1`], main: { path } }];
  const bin = await obtain({ name: program, minutes: 2, registries: { go } });
  return async () => {
    const [port = 0] = await freePorts(1);
    const host = `127.0.0.1:${port}`;
    const env = {
      STORAGE_EMULATOR_HOST: host,
      GOOGLE_OAUTH_ACCESS_TOKEN: "dummy",
      GOOGLE_CLOUD_PROJECT: "dummy",
      // Google's libraries would otherwise look for a metadata server.
      GCE_METADATA_HOST: host,
      METADATA_SERVER_DETECTION: "none",
    };
    const flags = [
      "-scheme=http",
      "-host=127.0.0.1",
      `-port=${port}`,
      "-backend=memory",
      `-public-host=${host}`,
    ];
    return {
      url: (name) => `gs://${name}`,
      env,
      stop: await listen(port, [join(bin, program), ...flags], { env }),
    };
  };
};

export const postgres: Supplier = async () => {
  const debian = "/usr/lib/postgresql";
  const folders = existsSync(debian)
    ? readdirSync(debian).map((version) => join(debian, version, "bin"))
    : [];
  const initdb = findOnPath("initdb", [process.env.PATH, ...folders].join(":"));
  if (!initdb) throw new Error("PostgreSQL's server is not installed (Debian: apt-get install postgresql).");
  const bin = dirname(realpathSync(initdb));
  return async () => {
    const [port = 0] = await freePorts(1);
    const cwd = mkdtempSync(join(tmpdir(), "drover-postgres-"));
    // PostgreSQL refuses to run as root.
    const nobody = process.getuid?.() === 0 ? { uid: 65534, gid: 65534 } : undefined;
    if (nobody) chownSync(cwd, nobody.uid, nobody.gid);
    writeFileSync(join(cwd, "password"), "dummy-password");
    const options = { cwd, ...nobody };
    await execa(
      initdb,
      ["-D", "data", "-U", "drover", "--pwfile=password", "--auth=scram-sha-256", "--no-sync"],
      options,
    );
    const argv = [join(bin, "postgres"), "-D", "data", "-h", "127.0.0.1", "-p", `${port}`, "-k", cwd, "-F"];
    const stop = await listen(port, argv, options, "SIGINT");
    const ready = [join(bin, "pg_isready"), "-h", "127.0.0.1", "-p", `${port}`];
    await vi.waitFor(() => run(ready), { timeout: 30_000, interval: 200 });
    return {
      url: (name) => `postgres://drover:dummy-password@127.0.0.1:${port}/${name}?sslmode=disable`,
      env: {},
      stop: () => stop().then(() => rmSync(cwd, { recursive: true })),
    };
  };
};
