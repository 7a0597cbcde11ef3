import { randomUUID } from "node:crypto";
import * as fs from "node:fs";
import { dirname, join } from "node:path";
import type { Properties } from "../values.js";
import { defaultInventory, type Inventory } from "./inventory.js";

export interface DiskRecord {
  label: string;
  size: number;
  unitNumber?: number;
  thinProvisioned?: boolean;
  eagerlyScrub?: boolean;
  keepOnRemove?: boolean;
  path?: string;
}

export interface MachineRecord {
  id: string;
  name: string;
  /** The lab's guest template. */
  image: string;
  /** Whether a guest was booted for it. */
  booted: boolean;
  /** By the names of the provider's properties. */
  settings: Properties;
  disks: DiskRecord[];
}

export interface RuleRecord {
  id: string;
  name: string;
  computeClusterId: string;
  virtualMachineIds: string[];
}

export interface JournalEntry {
  /** Milliseconds since the epoch. */
  at: number;
  /** `vsphere` here. Other stand-ins may write to the same journal, so that all share one order. */
  actor: string;
  /** Here: lookup, clone, reconfigure, restart, detach, delete, create-rule, update-rule or delete-rule. */
  action: string;
  name: string;
  phase: "start" | "end" | "failed";
  detail?: unknown;
}

function readText(file: string): string | undefined {
  try {
    return fs.readFileSync(file, "utf8");
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === "ENOENT") return undefined;
    throw error;
  }
}

/** Readers see the old file or the new one. With `link`, of two writers of a new file exactly one wins. */
function publish(file: string, value: unknown, how: "rename" | "link"): void {
  fs.mkdirSync(dirname(file), { recursive: true });
  const draft = `${file}.${randomUUID()}`;
  fs.writeFileSync(draft, JSON.stringify(value, null, 1), { mode: 0o600 });
  try {
    (how === "link" ? fs.linkSync : fs.renameSync)(draft, file);
  } finally {
    fs.rmSync(draft, { force: true });
  }
}

/** One file for each record, by its name, so that several plugins need no lock. */
export class Table<Row extends { id: string; name: string }> {
  private readonly names = new Map<string, string>();

  constructor(private readonly folder: string) {}

  all(): Row[] {
    const files = fs.existsSync(this.folder) ? fs.readdirSync(this.folder).sort() : [];
    const rows = files
      .filter((file) => file.endsWith(".json"))
      .flatMap((file) => this.named(decodeURIComponent(file.slice(0, -".json".length))) ?? []);
    for (const { id, name } of rows) this.names.set(id, name);
    return rows;
  }

  named(name: string): Row | undefined {
    const text = readText(this.file(name));
    return text === undefined ? undefined : JSON.parse(text);
  }

  withId(id: string): Row | undefined {
    const remembered = this.named(this.names.get(id) ?? "");
    return remembered?.id === id ? remembered : this.all().find((row) => row.id === id);
  }

  add(row: Row): void {
    try {
      publish(this.file(row.name), row, "link");
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== "EEXIST") throw error;
      throw new Error(`The name '${row.name}' already exists.`);
    }
  }

  save(row: Row): void {
    publish(this.file(row.name), row, "rename");
  }

  remove({ name }: Row): void {
    fs.rmSync(this.file(name), { force: true });
  }

  private file(name: string): string {
    return join(this.folder, `${encodeURIComponent(name)}.json`);
  }
}

/** What the stand-in vCenter knows, in a folder. An empty folder is the default inventory. */
export class Records {
  readonly machines: Table<MachineRecord>;
  readonly rules: Table<RuleRecord>;

  constructor(readonly folder: string) {
    this.machines = new Table(join(folder, "machines"));
    this.rules = new Table(join(folder, "rules"));
  }

  inventory(): Inventory {
    const text = readText(join(this.folder, "inventory.json"));
    return text === undefined ? defaultInventory() : JSON.parse(text);
  }

  /** The plugin only reads the inventory. */
  edit(change: (inventory: Inventory) => void): void {
    const inventory = this.inventory();
    change(inventory);
    publish(join(this.folder, "inventory.json"), inventory, "rename");
  }

  journal(): JournalEntry[] {
    const lines = (readText(join(this.folder, "journal.jsonl")) ?? "").split("\n");
    return lines.slice(0, -1).map((line) => JSON.parse(line));
  }

  note(entry: Omit<JournalEntry, "at">): void {
    fs.mkdirSync(this.folder, { recursive: true });
    fs.appendFileSync(
      join(this.folder, "journal.jsonl"),
      `${JSON.stringify({ at: Date.now(), ...entry })}\n`,
    );
  }

  /** Does the work between two entries of the journal. */
  async during<T>(entry: Omit<JournalEntry, "at" | "phase">, work: () => T | Promise<T>): Promise<T> {
    this.note({ ...entry, phase: "start" });
    try {
      const result = await work();
      this.note({ ...entry, phase: "end", detail: undefined });
      return result;
    } catch (error) {
      this.note({ ...entry, phase: "failed", detail: undefined });
      throw error;
    }
  }
}
