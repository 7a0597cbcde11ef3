const HEARTBEAT_MS = 30_000;

export function say(message: string): void {
  console.error(`lab: ${message}`);
}

/** Announces slow work, and shows that it is still alive until it ends. */
export async function withProgress<T>(title: string, work: () => Promise<T>): Promise<T> {
  const start = Date.now();
  const elapsed = (): string => `${Math.round((Date.now() - start) / 1000)} s`;
  say(`${title} ...`);
  const heartbeat = setInterval(() => say(`${title} ... ${elapsed()}`), HEARTBEAT_MS);
  try {
    const result = await work();
    say(`${title}: done in ${elapsed()}`);
    return result;
  } finally {
    clearInterval(heartbeat);
  }
}
