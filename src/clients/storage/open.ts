import { DroverError, InputError, messageOf, OperationError } from "../../model/errors.js";
import type { Backend, Store } from "./store.js";

export interface OpenOptions {
  /** What a relative `file://` path starts from. @default process.cwd() */
  cwd?: string;
  /** Where a new GCS bucket goes. @default Google's own, US */
  location?: string;
}

interface Kind {
  /** Imports its SDK, which is an optional dependency. */
  open(url: string, options: OpenOptions): Promise<Backend>;
  packages?: string;
  advice: string;
}

const KINDS: Record<string, Kind> = {
  file: {
    open: async (url, { cwd }) => (await import("./file.js")).openFolder(url, cwd),
    advice: "Check the path and its permissions.",
  },
  s3: {
    open: async (url) => (await import("./s3.js")).openS3(parse(url)),
    packages: "@aws-sdk/client-s3",
    advice:
      "Check the URL's region and endpoint, and the login (AWS_PROFILE, or AWS_ACCESS_KEY_ID and its secret).",
  },
  gs: {
    open: async (url, { location }) => (await import("./gcs.js")).openGcs(parse(url), location),
    packages: "@google-cloud/storage google-auth-library",
    advice:
      "Check GOOGLE_CLOUD_PROJECT and the login (GOOGLE_CREDENTIALS, or Application Default Credentials).",
  },
  azblob: {
    open: async (url) => (await import("./azure.js")).openAzure(parse(url)),
    packages: "@azure/storage-blob @azure/identity",
    advice:
      "Check AZURE_STORAGE_ACCOUNT and the login (AZURE_STORAGE_KEY, AZURE_STORAGE_SAS_TOKEN or `az login`).",
  },
  postgres: {
    open: async (url) => (await import("./postgres.js")).openPostgres(parse(url, false)),
    packages: "pg",
    advice: "Check the URL's host, user and sslmode (require, if left out), and the password or PGPASSWORD.",
  },
};

/** False for Pulumi Cloud, whose state drover reaches only through Pulumi. */
export function isSelfManaged(url: string): boolean {
  return kindOf(url) !== undefined;
}

export function printableUrl(url: string): string {
  return url.replace(/(:\/\/[^:/@]*):.*@/, "$1:****@").replace(/([?&]\w*password=)[^&]*/gi, "$1****");
}

export function openStore(url: string, options: OpenOptions = {}): Promise<Store> {
  return openBackend(url, options);
}

export async function withBackend<T>(
  url: string,
  options: OpenOptions,
  use: (backend: Backend) => Promise<T>,
): Promise<T> {
  const backend = await openBackend(url, options);
  try {
    return await use(backend);
  } finally {
    await backend.close();
  }
}

async function openBackend(url: string, options: OpenOptions): Promise<Backend> {
  const kind = kindOf(url);
  if (!kind) {
    const remedy = "Give a file://, s3://, gs://, azblob:// or postgres:// URL, as for `pulumi login`.";
    throw new InputError([{ message: `${printableUrl(url)} is not a self-managed state backend.`, remedy }]);
  }
  const explain = (error: unknown): never => {
    if (error instanceof DroverError) throw error;
    const { code, name } = error as NodeJS.ErrnoException;
    if (code === "ERR_MODULE_NOT_FOUND") {
      throw new OperationError(
        `This backend needs an optional dependency.\n  Run: npm install ${kind.packages}`,
      );
    }
    const detail = messageOf(error).split("\n")[0] || code || name;
    throw new OperationError(`Can't use ${printableUrl(url)}: ${detail}\n  ${kind.advice}`);
  };
  const backend = await kind.open(url, options).catch(explain);
  // Five SDKs fail in five ways. Here each failure of each method becomes one that a user can act on.
  const explained = Object.entries(backend).map(([name, member]) => [
    name,
    typeof member === "function" ? (...args: unknown[]) => member(...args).catch(explain) : member,
  ]);
  return Object.fromEntries(explained);
}

function kindOf(url: string): Kind | undefined {
  return Object.entries(KINDS).find(([scheme]) => url.startsWith(`${scheme}://`))?.[1];
}

function parse(url: string, needsBucket = true): URL {
  if (URL.canParse(url) && (!needsBucket || new URL(url).hostname)) return new URL(url);
  const remedy = needsBucket
    ? "Write it as SCHEME://BUCKET or SCHEME://BUCKET/PREFIX."
    : "Write it as postgres://USER@HOST:PORT/DATABASE, with special characters percent-encoded.";
  throw new InputError([{ message: `${printableUrl(url)} is not a valid URL.`, remedy }]);
}
