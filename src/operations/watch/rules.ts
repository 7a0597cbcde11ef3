import { queryPrometheus, type Sample } from "../../clients/prometheus.js";
import { messageOf, OperationError } from "../../model/errors.js";
import type { Autoscale } from "../../model/spec.js";
import type { Answers } from "./situation.js";

export function countOf(samples: Sample[]): number {
  const [{ value } = { value: Number.NaN }] = samples;
  if (samples.length !== 1) throw new OperationError(`it gives ${samples.length} values, and a count is one`);
  if (!Number.isFinite(value) || value < 0) throw new OperationError(`${value} is no count`);
  return Math.ceil(value);
}

/** The nodes that the samples name in `label`. A port after the host, as `instance` has, is dropped. */
export function nodesOf(samples: Sample[], label: string): string[] {
  return samples.map(({ labels }) => {
    const value = labels[label];
    if (!value) throw new OperationError(`a series has no label ${label}`);
    return value.toLowerCase().replace(/:\d+$/, "");
  });
}

/** Runs a group's rules. One that fails is noted, and says nothing. */
export async function askRules(
  { prometheus = "", rules }: Autoscale,
  notes: string[],
  signal?: AbortSignal,
): Promise<Answers> {
  const ask = <T>(query: string, read: (samples: Sample[]) => T): Promise<T | undefined> =>
    queryPrometheus(prometheus, query, { signal, token: process.env.PROMETHEUS_TOKEN })
      .then(read)
      .catch((error) => void notes.push(`the rule ${query} decides nothing: ${messageOf(error)}`));
  const [counts, drops] = await Promise.all([
    Promise.all(rules.flatMap(({ count }) => (count === undefined ? [] : ask(count, countOf)))),
    Promise.all(
      rules.flatMap(({ drop, label }) =>
        drop === undefined ? [] : ask(drop, (samples) => nodesOf(samples, label)),
      ),
    ),
  ]);
  return { counts, drop: drops.every((names) => names !== undefined) ? drops.flat() : undefined };
}
