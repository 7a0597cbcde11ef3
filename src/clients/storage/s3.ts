import { readFileSync } from "node:fs";
import { Agent } from "node:https";
import {
  paginateListObjectsV2,
  S3,
  type S3ServiceException,
  type ServerSideEncryption,
} from "@aws-sdk/client-s3";
import { HttpsProxyAgent } from "https-proxy-agent";
import pLimit from "p-limit";
import { InputError } from "../../model/errors.js";
import { proxyFor } from "../proxy.js";
import { type Backend, isTrue, keyPrefix, type Safeguard, safeguard } from "./store.js";

const DELETES_AT_ONCE = 16;
const BLOCK_ALL = {
  BlockPublicAcls: true,
  IgnorePublicAcls: true,
  BlockPublicPolicy: true,
  RestrictPublicBuckets: true,
};

export function openS3(url: URL): Backend {
  const s3 = connect(url.searchParams);
  const Bucket = url.hostname;
  const base = keyPrefix(url);
  const kmsKey = url.searchParams.get("kmskeyid") ?? undefined;
  const cipher = (url.searchParams.get("ssetype") ?? (kmsKey && "aws:kms")) as
    | ServerSideEncryption
    | undefined;

  async function versions(Prefix: string): Promise<{ Key?: string; VersionId?: string }[]> {
    const page = await s3.listObjectVersions({ Bucket, Prefix });
    return [...(page.Versions ?? []), ...(page.DeleteMarkers ?? [])];
  }

  async function isPrivate(): Promise<Safeguard> {
    const block = await s3.getPublicAccessBlock({ Bucket }).catch(tolerate(404));
    const settings: Record<string, boolean> = { ...block?.PublicAccessBlockConfiguration };
    if (Object.keys(BLOCK_ALL).every((name) => settings[name])) return { state: "yes" };
    const { Grants = [] } = await s3.getBucketAcl({ Bucket });
    const policy = await s3.getBucketPolicyStatus({ Bucket }).catch(tolerate(404));
    const granted = Grants.some(({ Grantee }) => Grantee?.URI?.includes("/groups/global/"));
    const remedy = "turn on all of Block Public Access";
    if (granted || policy?.PolicyStatus?.IsPublic) return { state: "no", note: `it is public: ${remedy}` };
    return { state: "unknown", note: `nothing keeps an object from being made public: ${remedy}` };
  }

  async function isVersioned(): Promise<Safeguard> {
    const { Status } = await s3.getBucketVersioning({ Bucket });
    return safeguard(Status === "Enabled", "turn on the bucket's versioning");
  }

  async function isEncrypted(): Promise<Safeguard> {
    const answer = await s3.getBucketEncryption({ Bucket }).catch(tolerate(404));
    const rules = answer?.ServerSideEncryptionConfiguration?.Rules ?? [];
    return safeguard(rules.length > 0, "turn on the bucket's default encryption");
  }

  return {
    container: `bucket ${Bucket}`,
    shared: base !== "",
    async get(key) {
      const object = await s3.getObject({ Bucket, Key: base + key }).catch(tolerate(404));
      return object?.Body && Buffer.from(await object.Body.transformToByteArray());
    },
    async put(key, Body) {
      await s3.putObject({
        Bucket,
        Key: base + key,
        Body,
        ServerSideEncryption: cipher,
        SSEKMSKeyId: kmsKey,
      });
    },
    async list(prefix) {
      const keys: string[] = [];
      for await (const page of paginateListObjectsV2({ client: s3 }, { Bucket, Prefix: base + prefix })) {
        for (const { Key = "" } of page.Contents ?? []) keys.push(Key.slice(base.length));
      }
      return keys;
    },
    async delete(key) {
      await s3.deleteObject({ Bucket, Key: base + key });
    },
    close: async () => s3.destroy(),
    // Existence is tested by listing. Unlike HeadBucket, that needs no right beyond the prefix, and its refusal has a
    // message.
    exists: async () =>
      Boolean(await s3.listObjectsV2({ Bucket, Prefix: base, MaxKeys: 1 }).catch(tolerate(404))),
    isEmpty: () =>
      versions("")
        .then((found) => found.length === 0, tolerate(403, 501))
        .then(Boolean),
    async create() {
      const region = await s3.config.region();
      // S3 refuses to be told its default region.
      const place = region === "us-east-1" ? undefined : { LocationConstraint: region as never };
      await s3.createBucket({ Bucket, CreateBucketConfiguration: place });
    },
    async harden() {
      // Other stores that speak S3 lack some of these settings, so a refusal is borne. `safeguards` reports which are
      // on.
      const lacking = tolerate(400, 405, 501);
      await s3.putPublicAccessBlock({ Bucket, PublicAccessBlockConfiguration: BLOCK_ALL }).catch(lacking);
      await s3.putBucketVersioning({ Bucket, VersioningConfiguration: { Status: "Enabled" } }).catch(lacking);
      if (!cipher && (await isEncrypted().catch(lacking))?.state === "yes") return;
      const byDefault = { SSEAlgorithm: cipher ?? "AES256", KMSMasterKeyID: kmsKey };
      const Rules = [{ ApplyServerSideEncryptionByDefault: byDefault }];
      await s3.putBucketEncryption({ Bucket, ServerSideEncryptionConfiguration: { Rules } }).catch(lacking);
    },
    async safeguards() {
      const untold = (error: Error): Safeguard => ({
        state: "unknown",
        note: `the store answered ${error.name}`,
      });
      return {
        private: await isPrivate().catch(untold),
        versioned: await isVersioned().catch(untold),
        encrypted: await isEncrypted().catch(untold),
      };
    },
    async purge(prefix) {
      for (let page = await versions(base + prefix); page.length > 0; page = await versions(base + prefix)) {
        // Some stores refuse a batch without Content-MD5, which the SDK no longer sends.
        const limit = pLimit(DELETES_AT_ONCE);
        await Promise.all(
          page.map(({ Key, VersionId }) => limit(() => s3.deleteObject({ Bucket, Key, VersionId }))),
        );
      }
    },
    async remove() {
      await s3.deleteBucket({ Bucket });
    },
  };
}

/** Reads the URL's parameters as Pulumi does. */
function connect(query: URLSearchParams): S3 {
  if (query.has("role")) {
    const remedy = "Put the role in an AWS profile, and name that with ?profile=.";
    throw new InputError([{ message: "drover does not read ?role= in an S3 URL.", remedy }]);
  }
  const flag = (...names: string[]) => names.some((name) => isTrue(query.get(name)));
  const host = query.get("endpoint") || undefined;
  const scheme = flag("disableSSL", "disable_https") ? "http" : "https";
  const { env } = process;
  const endpoint = host && !host.includes("://") ? `${scheme}://${host}` : host;
  const region = query.get("region") || env.AWS_REGION || env.AWS_DEFAULT_REGION || undefined;
  const server =
    endpoint || env.AWS_ENDPOINT_URL_S3 || env.AWS_ENDPOINT_URL || `https://s3.${region}.amazonaws.com`;
  return new S3({
    endpoint,
    region,
    profile: query.get("profile") || undefined,
    forcePathStyle: flag("use_path_style", "s3ForcePathStyle", "hostname_immutable"),
    useFipsEndpoint: flag("fips") || undefined,
    useDualstackEndpoint: flag("dualstack") || undefined,
    // Many stores that speak S3 reject the SDK's newer checksums.
    requestChecksumCalculation: "WHEN_REQUIRED",
    responseChecksumValidation: "WHEN_REQUIRED",
    requestHandler: { connectionTimeout: 10_000, socketTimeout: 30_000, httpsAgent: agentFor(server) },
  });
}

/** Pulumi heeds HTTPS_PROXY and AWS_CA_BUNDLE, and the JavaScript SDK heeds neither. */
function agentFor(server: string): Agent {
  const [proxy, bundle] = [proxyFor(server), process.env.AWS_CA_BUNDLE];
  const agent = (
    proxy ? new HttpsProxyAgent(proxy, { keepAlive: true }) : new Agent({ keepAlive: true })
  ) as Agent;
  if (bundle) agent.options.ca = readFileSync(bundle);
  return agent;
}

function tolerate(...statuses: number[]): (error: S3ServiceException) => undefined {
  return (error) => {
    if (!statuses.includes(error.$metadata?.httpStatusCode ?? 0)) throw error;
    return undefined;
  };
}
