/** The most that drover may take, given what it is compared with. */
export interface Target {
  against: string;
  times?: number;
  plus?: number;
  unit?: string;
}

export const TARGETS = {
  "up, 3 masters + 3 workers": { against: "the script" },
  "add 1 worker": { against: "the script", plus: 5 },
  "add 10 workers": { against: "the script", times: 1.15 },
  "API gap": { against: "the script", plus: 1 },
  "upgrade, 3 + 3": { against: "the script", times: 0.8 },
  "up, beside Kubespray": { against: "cluster.yml", times: 1 / 5 },
  "add 1, beside Kubespray": { against: "scale.yml", times: 1 / 5 },
  "drover up --yes": { against: "pulumi up --yes", times: 1.1 },
  "preview, 6 nodes": { against: "an empty program", times: 1.75 },
  "first up, 500 nodes": { against: "50 nodes", times: 15 },
  "preview, 500 nodes": { against: "50 nodes", times: 11 },
  "no-op up, 500 nodes": { against: "50 nodes", times: 11 },
  "memory, 500 nodes": { against: "the limit", unit: "GB" },
  "plan, 5000 nodes": { against: "500 nodes", times: 11 },
  "--help": { against: "node -e 0", times: 4 },
} satisfies Record<string, Target>;

export type Work = keyof typeof TARGETS;
export type Side = "drover" | "other";

/** The sides take turns in going first. */
export function turnsOf(round: number): Side[] {
  return round % 2 === 0 ? ["other", "drover"] : ["drover", "other"];
}

export function median(values: number[]): number {
  const sorted = values.toSorted((a, b) => a - b);
  const middle = (sorted.length - 1) / 2;
  return ((sorted[Math.floor(middle)] ?? Number.NaN) + (sorted[Math.ceil(middle)] ?? Number.NaN)) / 2;
}

export class Results {
  private readonly samples = new Map<Work, Record<Side, number[]>>();

  add(work: Work, side: Side, value: number): void {
    const samples = this.samples.get(work) ?? { drover: [], other: [] };
    samples[side].push(value);
    this.samples.set(work, samples);
    console.error(`${work}, ${side === "drover" ? side : TARGETS[work].against}: ${value.toFixed(2)}`);
  }

  async time<T>(work: Work, side: Side, run: () => Promise<T>): Promise<T> {
    const start = performance.now();
    const result = await run();
    this.add(work, side, (performance.now() - start) / 1000);
    return result;
  }

  /** One row for each work that was measured on both sides. */
  rows(): { cells: string[]; met: boolean }[] {
    const whole = [...this.samples].filter(([, { drover, other }]) => drover.length > 0 && other.length > 0);
    return whole.map(([work, samples]) => {
      const { against, times = 1, plus = 0, unit = "s" }: Target = TARGETS[work];
      const [ours, theirs] = [median(samples.drover), median(samples.other)];
      const limit = theirs * times + plus;
      const met = ours <= limit;
      const figure = (value: number): string => value.toFixed(value < 10 ? 2 : 1);
      const show = (values: number[]): string =>
        `${figure(median(values))} ${unit} (${figure(Math.min(...values))} to ${figure(Math.max(...values))})`;
      const ratio = (ours / theirs).toFixed(2);
      return {
        met,
        cells: [
          work,
          show(samples.drover),
          `${against}: ${show(samples.other)}`,
          ratio,
          `${figure(limit)} ${unit}`,
          met ? "met" : "MISSED",
        ],
      };
    });
  }
}
