/** What must be done before each name. Names that are no keys are taken as done. */
export type Graph = Map<string, string[]>;

/** A path that ends where it starts, if there is one. */
export function findCycle(graph: Graph): string[] | undefined {
  const clear = new Set<string>();
  const visit = (name: string, path: string[]): string[] | undefined => {
    if (path.includes(name)) return [...path.slice(path.indexOf(name)), name];
    if (clear.has(name)) return undefined;
    for (const next of graph.get(name) ?? []) {
      const cycle = visit(next, [...path, name]);
      if (cycle) return cycle;
    }
    clear.add(name);
    return undefined;
  };
  return [...graph.keys()].map((name) => visit(name, [])).find(Boolean);
}

export function reversed(graph: Graph): Graph {
  const names = [...graph.keys()];
  return new Map(names.map((name) => [name, names.filter((other) => graph.get(other)?.includes(name))]));
}

/**
 * Calls `work` once for each name, as soon as all before it have ended, with those of them that did not
 * succeed. `work` says whether it succeeded.
 */
export async function inOrder(
  graph: Graph,
  work: (name: string, unmet: string[]) => Promise<boolean>,
): Promise<void> {
  const started = new Map<string, Promise<boolean>>();
  const start = (name: string): Promise<boolean> => {
    const known = started.get(name);
    if (known) return known;
    const before = (graph.get(name) ?? []).filter((other) => graph.has(other));
    const run = Promise.all(before.map(start)).then((ends) =>
      work(
        name,
        before.filter((_, place) => !ends[place]),
      ),
    );
    started.set(name, run);
    return run;
  };
  // All work is awaited before an error is thrown, so that a bug in one stack's turn does not abandon the others'
  // engines.
  const ends = await Promise.allSettled([...graph.keys()].map(start));
  for (const end of ends) if (end.status === "rejected") throw end.reason;
}
