import { buffer } from "node:stream/consumers";
import { ContainerClient, type RestError, StorageSharedKeyCredential } from "@azure/storage-blob";
import { InputError } from "../../model/errors.js";
import { type Backend, isTrue, keyPrefix, type Safeguard, safeguard } from "./store.js";

const OPTIONS = { retryOptions: { maxTries: 3, retryDelayInMs: 500, tryTimeoutInMs: 30_000 } };

export async function openAzure(url: URL): Promise<Backend> {
  const container = await connect(url, process.env);
  const base = keyPrefix(url);
  const blob = (key: string) => container.getBlockBlobClient(base + key);

  async function list(prefix: string): Promise<string[]> {
    const keys: string[] = [];
    for await (const { name } of container.listBlobsFlat({ prefix: base + prefix }))
      keys.push(name.slice(base.length));
    return keys;
  }

  return {
    container: `container ${url.hostname}`,
    shared: base !== "",
    async get(key) {
      const body = (await blob(key).download().catch(tolerate(404)))?.readableStreamBody;
      return body && buffer(body);
    },
    async put(key, data) {
      await blob(key).uploadData(Buffer.from(data));
    },
    list,
    async delete(key) {
      await blob(key).deleteIfExists();
    },
    async close() {},
    // Existence is tested by listing, because a container's SAS token allows that.
    exists: async () => Boolean(await container.listBlobsFlat({ prefix: base }).next().catch(tolerate(404))),
    isEmpty: async () => (await container.listBlobsFlat({ includeVersions: true }).next()).done === true,
    async create() {
      await container.create();
    },
    async harden() {
      if (!(await container.getProperties().catch(tolerate(403)))?.blobPublicAccess) return;
      const { signedIdentifiers } = await container.getAccessPolicy();
      await container.setAccessPolicy(undefined, signedIdentifiers);
    },
    async safeguards() {
      const properties = await container.getProperties().catch(tolerate(403));
      // Versioning and encryption are settings of the account, which this API shows only in a blob's properties.
      const sample = await blob(".pulumi/meta.yaml").getProperties().catch(tolerate(404));
      const untold = (note: string): Safeguard => ({ state: "unknown", note });
      const versioning = "az storage account blob-service-properties update --enable-versioning";
      return {
        private: properties
          ? safeguard(!properties.blobPublicAccess, "it is public: set its access level to private")
          : untold("this login may not read the container's settings"),
        versioned: sample
          ? safeguard(Boolean(sample.versionId), `a setting of the account: ${versioning}`)
          : untold("no state yet"),
        encrypted: sample
          ? safeguard(sample.isServerEncrypted === true, "a setting of the account")
          : untold("no state yet"),
      };
    },
    async purge(prefix) {
      for (const key of await list(prefix)) await blob(key).deleteIfExists({ deleteSnapshots: "include" });
      for await (const { name, versionId } of container.listBlobsFlat({
        prefix: base + prefix,
        includeVersions: true,
      })) {
        if (versionId) await container.getBlobClient(name).withVersion(versionId).deleteIfExists();
      }
    },
    async remove() {
      await container.delete();
    },
  };
}

/** Finds the account, the endpoint and the login as Pulumi does. */
async function connect(
  { hostname: name, searchParams: query }: URL,
  env: NodeJS.ProcessEnv,
): Promise<ContainerClient> {
  const key = env.AZURE_STORAGE_ACCOUNT && env.AZURE_STORAGE_KEY;
  const sas = env.AZURE_STORAGE_SAS_TOKEN;
  const connection = env.AZURE_STORAGE_CONNECTION_STRING || env.AZURE_STORAGEBLOB_CONNECTIONSTRING;
  if (connection && !key && !sas) return new ContainerClient(connection, name, OPTIONS);

  const account = query.get("storage_account") || env.AZURE_STORAGE_ACCOUNT;
  if (!account) {
    const remedy = "Set AZURE_STORAGE_ACCOUNT, or add ?storage_account=NAME to the URL.";
    throw new InputError([{ message: "No Azure storage account is named.", remedy }]);
  }
  const domain = query.get("domain") || env.AZURE_STORAGE_DOMAIN || "blob.core.windows.net";
  const protocol = query.get("protocol") || env.AZURE_STORAGE_PROTOCOL || "https";
  const local =
    /^(127\.0\.0\.1|localhost)/.test(domain) ||
    isTrue(query.get("localemu") ?? env.AZURE_STORAGE_IS_LOCAL_EMULATOR);
  const remote = isTrue(query.get("cdn") ?? env.AZURE_STORAGE_IS_CDN) ? domain : `${account}.${domain}`;
  const address = `${protocol}://${local ? `${domain}/${account}` : remote}/${name}`;

  if (key) return new ContainerClient(address, new StorageSharedKeyCredential(account, key), OPTIONS);
  if (sas) return new ContainerClient(`${address}?${sas.replace(/^\?/, "")}`, undefined, OPTIONS);
  const { DefaultAzureCredential } = await import("@azure/identity");
  return new ContainerClient(address, new DefaultAzureCredential(), OPTIONS);
}

function tolerate(status: number): (error: RestError) => undefined {
  return (error) => {
    if (error.statusCode !== status) throw error;
    return undefined;
  };
}
