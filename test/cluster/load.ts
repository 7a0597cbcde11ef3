import { expect } from "vitest";
import type { Client } from "./client.js";

/** The longest time without an acknowledged write, in seconds. */
export function longestGap(client: Client, from: number, to: number) {
  const times = [
    from,
    ...client.notes().flatMap(({ wrote, at }) => (wrote && at > from && at < to ? [at] : [])),
    to,
  ];
  return times.reduce((longest, at, place) => Math.max(longest, at - (times[place - 1] ?? at)), 0) / 1000;
}

/** Whatever the change, the cluster's users must not be hurt by it, nor by what follows until it has settled. */
export async function expectNoHarm(
  client: Client,
  name: string,
  change: () => Promise<unknown>,
  settle: () => Promise<unknown>,
) {
  const start = Date.now();
  await change();
  const end = Date.now();
  await settle();
  const seen = client.notes().filter(({ at }) => at >= start);
  const calls = seen.filter((note) => "served" in note);
  const served = calls.filter((note) => note.served).length;
  const gap = longestGap(client, start, end);
  console.error(
    `${name}: ${Math.round((end - start) / 1000)} s, API gap ${gap} s, ${served} of ${calls.length} calls served`,
  );
  expect(seen.filter(({ ready }) => ready < 2)).toEqual([]);
  expect(seen.filter(({ voters }) => voters).length).toBeGreaterThan(0);
  expect(seen.filter(({ up, voters }) => up <= voters / 2)).toEqual([]);
  expect(gap).toBeLessThan(10);
}
