/** Where drover keeps objects of its own. They go when the state is deleted. */
export const DROVER_FOLDER = ".pulumi/drover/";

/** The objects under a backend URL. Keys are relative to it, as Pulumi's are: `.pulumi/meta.yaml`. */
export interface Store {
  get(key: string): Promise<Buffer | undefined>;
  put(key: string, data: Buffer | string): Promise<void>;
  /** Sorted keys that start with `prefix`, at any depth. */
  list(prefix: string): Promise<string[]>;
  /** A key that is not there is no error. */
  delete(key: string): Promise<void>;
  close(): Promise<void>;
}

export interface Safeguard {
  /** `n/a`: this kind of store has no such thing. `unknown`: it would not say. */
  state: "yes" | "no" | "unknown" | "n/a";
  note?: string;
}

export type Safeguards = Record<"private" | "versioned" | "encrypted", Safeguard>;

/** A store, and the folder, bucket, container or table that it lives in. */
export interface Backend extends Store {
  /** Such as `bucket team-state`. */
  container: string;
  /** The URL names a part of the container, so the rest may be someone else's. */
  shared: boolean;
  exists(): Promise<boolean>;
  /** Whether the whole container is empty, and not only the URL's prefix. */
  isEmpty(): Promise<boolean>;
  create(): Promise<void>;
  /** Turns on each safeguard that the store offers. */
  harden(): Promise<void>;
  safeguards(): Promise<Safeguards>;
  /** Deletes the objects under a prefix, and their old versions. */
  purge(prefix: string): Promise<void>;
  /** Removes the empty container. */
  remove(): Promise<void>;
}

export function safeguard(holds: boolean, remedy: string): Safeguard {
  return holds ? { state: "yes" } : { state: "no", note: remedy };
}

/** What Pulumi puts before each key: the URL's `?prefix=` as it is, and then its path as a folder. */
export function keyPrefix(url: URL): string {
  const path = decodeURIComponent(url.pathname).replace(/^\/+/, "");
  return `${url.searchParams.get("prefix") ?? ""}${path && !path.endsWith("/") ? `${path}/` : path}`;
}

/** As Go reads a URL's or a variable's boolean. */
export function isTrue(value: string | null | undefined): boolean {
  return /^(1|t|true)$/i.test(value ?? "");
}
