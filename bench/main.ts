// npm run bench [-- PART... --rounds N]: measures drover against its targets, and exits 1 if it misses one.
import { cpus, totalmem } from "node:os";
import { parseArgs } from "node:util";
import { tableLines } from "../src/cli/print/table.js";
import { measureCli } from "./cli.js";
import { measureCluster, measureLarge, measureUpgrade, measureVerb } from "./cluster.js";
import { measureKubespray } from "./kubespray/measure.js";
import { Results } from "./results.js";
import { measureScale } from "./scale.js";

const PARTS: Record<string, (results: Results, rounds: number) => Promise<void>> = {
  cli: measureCli,
  scale: measureScale,
  cluster: measureCluster,
  upgrade: measureUpgrade,
  verb: measureVerb,
  large: measureLarge,
  kubespray: measureKubespray,
};
/** Kubespray is no part of this project, so it runs unasked only where it has been provided. */
const USUAL = Object.keys(PARTS).filter((name) => name !== "kubespray" || process.env.DROVER_BENCH_KUBESPRAY);

const { values, positionals } = parseArgs({
  options: { rounds: { type: "string", default: "5" } },
  allowPositionals: true,
});
const rounds = Number(values.rounds);
if (!Number.isInteger(rounds) || rounds < 1 || positionals.some((name) => !(name in PARTS))) {
  console.error(`Usage: npm run bench -- [${Object.keys(PARTS).join("] [")}] [--rounds N]`);
  process.exit(2);
}

// With it, every Node process reads a file of certificates before it starts. Nothing here has a use for them.
delete process.env.NODE_EXTRA_CA_CERTS;

const results = new Results();
const failed: string[] = [];
for (const [name, measure] of Object.entries(PARTS)) {
  if (!(positionals.length > 0 ? positionals : USUAL).includes(name)) continue;
  await measure(results, rounds).catch((error: unknown) => {
    console.error(error);
    failed.push(name);
  });
}
const rows = results.rows();
const memory = Math.round(totalmem() / 2 ** 30);
console.log(
  `\nMedians and ranges on ${cpus().length} x ${cpus()[0]?.model}, ${memory} GiB, Node ${process.version}`,
);
console.log(
  tableLines(
    ["WORK", "DROVER", "AGAINST", "RATIO", "LIMIT", "TARGET"],
    rows.map(({ cells }) => cells),
  ).join("\n"),
);
for (const name of failed) console.log(`The part ${name} FAILED: its error is above.`);
process.exitCode = failed.length === 0 && rows.every(({ met }) => met) ? 0 : 1;
