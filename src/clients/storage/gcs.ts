import { Storage, type StorageOptions } from "@google-cloud/storage";
import { OAuth2Client } from "google-auth-library";
import { InputError } from "../../model/errors.js";
import { type Backend, keyPrefix, type Safeguard, safeguard } from "./store.js";

export function openGcs(url: URL, location?: string): Backend {
  const bucket = connect(process.env).bucket(url.hostname);
  const base = keyPrefix(url);
  const safeSettings = {
    versioning: { enabled: true },
    iamConfiguration: { publicAccessPrevention: "enforced", uniformBucketLevelAccess: { enabled: true } },
  };
  const firstFiles = async (prefix: string, versions: boolean) =>
    (await bucket.getFiles({ prefix, versions, maxResults: 1, autoPaginate: false }))[0];

  async function isPrivate(prevention?: string): Promise<Safeguard> {
    if (prevention === "enforced") return { state: "yes" };
    const [policy] = await bucket.iam.getPolicy().catch(() => []);
    const members = policy?.bindings?.flatMap((binding) => binding.members) ?? [];
    const remedy = "enforce public access prevention";
    if (members.includes("allUsers") || members.includes("allAuthenticatedUsers")) {
      return { state: "no", note: `it is public: ${remedy}` };
    }
    return { state: "unknown", note: `nothing on the bucket keeps it from being made public: ${remedy}` };
  }

  return {
    container: `bucket ${bucket.name}`,
    shared: base !== "",
    get: async (key) =>
      (
        await bucket
          .file(base + key)
          .download()
          .catch(tolerate(404))
      )?.[0],
    put: (key, data) => bucket.file(base + key).save(data, { resumable: false }),
    async list(prefix) {
      const [files] = await bucket.getFiles({ prefix: base + prefix });
      return files.map(({ name }) => name.slice(base.length));
    },
    async delete(key) {
      await bucket.file(base + key).delete({ ignoreNotFound: true });
    },
    async close() {},
    // Existence is tested by listing, because a login with rights to objects alone may not read the bucket itself.
    exists: async () => Boolean(await firstFiles(base, false).catch(tolerate(404))),
    isEmpty: async () => (await firstFiles("", true)).length === 0,
    async create() {
      await bucket.create({ ...safeSettings, ...(location && { location }) });
    },
    async harden() {
      await bucket.setMetadata(safeSettings);
    },
    async safeguards() {
      const metadata = (await bucket.getMetadata().catch(tolerate(403)))?.[0];
      const encrypted: Safeguard = { state: "yes", note: "GCS encrypts every object" };
      const untold: Safeguard = { state: "unknown", note: "this login may not read the bucket's settings" };
      if (!metadata) return { private: untold, versioned: untold, encrypted };
      return {
        private: await isPrivate(metadata.iamConfiguration?.publicAccessPrevention),
        versioned: safeguard(metadata.versioning?.enabled === true, "turn on the bucket's object versioning"),
        encrypted,
      };
    },
    purge: (prefix) => bucket.deleteFiles({ prefix: base + prefix, versions: true }),
    async remove() {
      await bucket.delete();
    },
  };
}

/** Finds the login and the endpoint as Pulumi does. */
function connect(env: NodeJS.ProcessEnv): Storage {
  const options: StorageOptions = {
    projectId: env.GOOGLE_CLOUD_PROJECT || env.GOOGLE_PROJECT,
    timeout: 30_000,
    retryOptions: { totalTimeout: 60 },
  };
  if (env.GOOGLE_CREDENTIALS) {
    options.credentials = parseCredentials(env.GOOGLE_CREDENTIALS);
  } else if (env.GOOGLE_OAUTH_ACCESS_TOKEN) {
    options.authClient = new OAuth2Client({ credentials: { access_token: env.GOOGLE_OAUTH_ACCESS_TOKEN } });
    options.useAuthWithCustomEndpoint = true;
  }
  const emulator = env.STORAGE_EMULATOR_HOST;
  if (!emulator) return new Storage(options);
  // To Pulumi the variable is host:port. This SDK, while it is constructed, would take it for a whole base URL.
  delete env.STORAGE_EMULATOR_HOST;
  try {
    return new Storage({
      ...options,
      projectId: options.projectId || "emulator",
      apiEndpoint: `http://${emulator}`,
    });
  } finally {
    env.STORAGE_EMULATOR_HOST = emulator;
  }
}

function parseCredentials(text: string): StorageOptions["credentials"] {
  try {
    return JSON.parse(text);
  } catch {
    // The JSON parser's message is not passed on, because it would quote the key.
    const remedy = "It holds a key file's content. For a path, use GOOGLE_APPLICATION_CREDENTIALS.";
    throw new InputError([{ key: "GOOGLE_CREDENTIALS", message: "is not JSON", remedy }]);
  }
}

function tolerate(status: number): (error: { code?: number }) => undefined {
  return (error) => {
    if (error.code !== status) throw error;
    return undefined;
  };
}
