import { spawnSync } from "node:child_process";
import { readdirSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, test, vi } from "vitest";
import { cached, entryFolder } from "../../src/lab/cache.js";
import { scratchCache } from "./scratch.js";

const entry = { name: "thing", inputs: 1 };

test("callers that ask at once share one build, even past the lock of a dead process", async () => {
  scratchCache();
  symlinkSync(String(spawnSync("true").pid), `${entryFolder(entry)}.lock`);
  const build = vi.fn(() => sleep(200));
  const folders = await Promise.all(Array.from({ length: 8 }, () => cached(entry, build)));
  expect(new Set(folders)).toEqual(new Set([entryFolder(entry)]));
  expect(build).toHaveBeenCalledOnce();
});

test("a failed build leaves nothing", async () => {
  const cache = scratchCache();
  const build = async (folder: string) => {
    writeFileSync(join(folder, "half"), "");
    throw new Error("disk full");
  };
  await expect(cached(entry, build)).rejects.toThrow("disk full");
  expect(readdirSync(cache)).toEqual([]);
});

test("other inputs leave the old entry as it is", async () => {
  scratchCache();
  const old = await cached(entry, async (folder) => writeFileSync(join(folder, "old"), ""));
  const next = await cached({ ...entry, inputs: 2 }, async (folder) =>
    writeFileSync(join(folder, "new"), ""),
  );
  expect([readdirSync(old), readdirSync(next)]).toEqual([["old"], ["new"]]);
});
