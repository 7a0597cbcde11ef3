import { randomUUID } from "node:crypto";
import { hostname } from "node:os";
import { dirname } from "node:path";
import { execa } from "execa";
import { z } from "zod";
import {
  DROVER_FOLDER,
  isSelfManaged,
  openStore,
  printableUrl,
  type Store,
} from "../../clients/storage/index.js";
import { OperationError } from "../../model/errors.js";
import { isAlive } from "../engine/orphans.js";
import { RefusedError } from "../errors.js";
import type { Fleet } from "./file.js";

// These types are written out, because those that zod infers would need zod's own in a user's compiler.
export interface StackRecord {
  name: string;
  project: string;
  stack: string;
  /** Ids of the stacks that its resources may rest on. */
  dependsOn: string[];
  status: "waiting" | "running" | "completed" | "failed" | "deleted";
  /** How many runs have begun. Retries belong to their run. */
  generation: number;
  message: string;
  startedAt?: string;
  finishedAt?: string;
  /** The fingerprint of the last completed run. It is present only while the stack is as that run left it. */
  applied?: { program: string; config: string; inputs: string };
  /** What `foundationsOf` gave for the last completed run. */
  foundations?: Record<string, string>;
}

export interface Claim {
  host: string;
  pid: number;
  at: number;
}

const recordSchema: z.ZodType<StackRecord> = z.object({
  name: z.string(),
  project: z.string(),
  stack: z.string(),
  dependsOn: z.array(z.string()),
  status: z.enum(["waiting", "running", "completed", "failed", "deleted"]),
  generation: z.int(),
  message: z.string(),
  startedAt: z.string().optional(),
  finishedAt: z.string().optional(),
  applied: z.object({ program: z.string(), config: z.string(), inputs: z.string() }).optional(),
  foundations: z.record(z.string(), z.string()).optional(),
});

const claimSchema: z.ZodType<Claim> = z.object({ host: z.string(), pid: z.int(), at: z.number() });

const HEARTBEAT_MS = 15_000;
const LEASE_MS = 180_000;

async function backendOf(dir: string, env: Record<string, string>): Promise<string> {
  const set = env.PULUMI_BACKEND_URL || process.env.PULUMI_BACKEND_URL;
  if (set) return set;
  const { failed, stdout } = await execa("pulumi", ["whoami", "--json", "--non-interactive"], {
    cwd: dir,
    env,
    reject: false,
  });
  if (failed)
    throw new RefusedError(
      "no state backend is chosen, or pulumi can't be run",
      "Run `pulumi login URL`, or set PULUMI_BACKEND_URL.",
    );
  return JSON.parse(stdout).url;
}

function parsed<T>(schema: z.ZodType<T>, content: Buffer): T | undefined {
  try {
    return schema.parse(JSON.parse(content.toString()));
  } catch {
    return undefined;
  }
}

/** A fleet's records in the state backend, by stack id. Only the holder of a stack's claim writes its record. */
export class Ledger {
  constructor(
    private readonly store: Store,
    private readonly folder: string,
  ) {}

  static async during<T>(
    fleet: Fleet,
    env: Record<string, string>,
    work: (ledger: Ledger) => Promise<T>,
  ): Promise<T> {
    const cwd = dirname(fleet.file);
    const url = await backendOf(cwd, env);
    if (!isSelfManaged(url)) {
      throw new RefusedError(
        `a fleet keeps its records in the state backend, and ${printableUrl(url)} has no place for them`,
        "Use a file://, s3://, gs://, azblob:// or postgres:// backend.",
      );
    }
    const store = await openStore(url, { cwd });
    try {
      return await work(new Ledger(store, `${DROVER_FOLDER}fleets/${fleet.name}`));
    } finally {
      await store.close();
    }
  }

  async read(id: string): Promise<StackRecord | undefined> {
    const content = await this.store.get(this.keyOf(id));
    const record = content && parsed(recordSchema, content);
    if (!content || record) return record;
    throw new OperationError(
      `The record ${this.keyOf(id)} in the state backend can't be read.\n  Delete it: the stack then runs again.`,
    );
  }

  async all(): Promise<Map<string, StackRecord>> {
    const prefix = `${this.folder}/stacks/`;
    const records = new Map<string, StackRecord>();
    for (const key of (await this.store.list(prefix)).filter((each) => each.endsWith(".json"))) {
      const id = key.slice(prefix.length, -".json".length);
      const record = await this.read(id);
      if (record) records.set(id, record);
    }
    return records;
  }

  write(id: string, record: StackRecord): Promise<void> {
    return this.store.put(this.keyOf(id), JSON.stringify(record));
  }

  forget(id: string): Promise<void> {
    return this.store.delete(this.keyOf(id));
  }

  /** The runner that works on a stack now. A claim ends with its process, or when it is no longer renewed. */
  async holder(id: string, except?: string): Promise<Claim | undefined> {
    for (const key of await this.store.list(`${this.folder}/claims/${id}/`)) {
      const content = key !== except && key.endsWith(".json") && (await this.store.get(key));
      const claim = content && parsed(claimSchema, content);
      if (!claim || Date.now() - claim.at > LEASE_MS) continue;
      if (claim.host !== hostname() || isAlive(claim.pid)) return claim;
    }
    return undefined;
  }

  /**
   * Runs `work` unless another runner has the stack. Each writes its claim before it looks for others, as
   * Pulumi does with its locks, so of two that collide at least one sees the other and gives way.
   */
  async whileClaimed<T>(id: string, work: () => Promise<T>): Promise<{ result: T } | { holder: Claim }> {
    const earlier = await this.holder(id);
    if (earlier) return { holder: earlier };
    const key = `${this.folder}/claims/${id}/${randomUUID()}.json`;
    const renew = (): Promise<void> =>
      this.store.put(key, JSON.stringify({ host: hostname(), pid: process.pid, at: Date.now() }));
    await renew();
    let beat = Promise.resolve();
    // If renewals fail for long, Pulumi's own lock still keeps a second runner out.
    const timer = setInterval(() => {
      beat = beat.then(renew).catch(() => {});
    }, HEARTBEAT_MS);
    try {
      const holder = await this.holder(id, key);
      return holder ? { holder } : { result: await work() };
    } finally {
      clearInterval(timer);
      await beat;
      await this.store.delete(key);
    }
  }

  private keyOf(id: string): string {
    return `${this.folder}/stacks/${id}.json`;
  }
}
