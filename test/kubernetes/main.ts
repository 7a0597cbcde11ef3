// `npm run test:kubernetes`: Kubernetes' conformance suite, on a cluster of the default version. See docs/tested.md.
import { existsSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { Command } from "commander";
import { writeAtomically } from "../../src/files/atomic.js";
import { cacheFolder } from "../../src/lab/cache.js";
import { run } from "../../src/lab/shell.js";
import { obtain } from "../../src/lab/supply/obtain.js";
import { DEFAULT_KUBERNETES_VERSION as VERSION } from "../../src/model/releases.js";
import { ANY_CGROUPS, TestLab } from "../support/lab.js";
import { CAUSES } from "./causes.js";
import { suiteImages } from "./images.js";
import { suite } from "./programs.js";
import { type Results, resultsIn, verdictOn } from "./results.js";

const options = new Command("npm run test:kubernetes --")
  .description("Runs the conformance tests that have not passed yet, and judges all results so far.")
  .option("--part <text>", "only tests whose name holds this, such as sig-network or Serial", "")
  .option("--minutes <number>", "stop the suite after this long", "360")
  .option("--at-once <number>", "how many tests run side by side", "8")
  .option("--fresh", "forget the results so far")
  .parse()
  .opts();

const programs = await obtain(suite(VERSION));
const resultsFile = join(cacheFolder(), `conformance-${VERSION}.json`);
const reportFile = join(cacheFolder(), `conformance-${VERSION}.report.json`);
const ginkgo = (flags: string[], own: string[] = []): string[] => [
  join(programs, "ginkgo"),
  "--no-color",
  `--json-report=${reportFile}`,
  ...flags,
  join(programs, "e2e.test"),
  "--",
  "--provider=skeleton",
  ...own,
];

function takeReport(): Results {
  const results = resultsIn(JSON.parse(readFileSync(reportFile, "utf8")));
  rmSync(reportFile);
  return results;
}

async function allTests(): Promise<Results> {
  await run(ginkgo(["--dry-run", "--focus=\\[Conformance\\]"]));
  return Object.fromEntries(Object.keys(takeReport()).map((name) => [name, null]));
}

async function runTests(names: string[]): Promise<Results> {
  const lab = await TestLab.up({ kubernetes: [VERSION], images: [await suiteImages(programs)] });
  // Ctrl-C reaches Ginkgo too, which then writes its report.
  process.on("SIGINT", () => {});
  try {
    const project = await lab.project({
      cluster: { kubernetesVersion: undefined, masters: 1, nodes: 3, ...ANY_CGROUPS },
    });
    await project.up();
    const focus = names.map((name) => `--focus=${name.replace(/[^\w\s]/g, "\\$&")}$`);
    const flags = [
      `--procs=${options.atOnce}`,
      `--timeout=${options.minutes}m`,
      "--silence-skips",
      "--force-newlines",
      ...focus,
    ];
    await lab.attempt(
      ginkgo(flags, [`--kubeconfig=${await project.saveKubeconfig()}`, "--dump-logs-on-failure=false"]),
      {
        onLine: (line) => console.log(line.slice(0, 400)),
      },
    );
    return takeReport();
  } finally {
    await lab.down();
  }
}

const results: Results =
  existsSync(resultsFile) && !options.fresh
    ? JSON.parse(readFileSync(resultsFile, "utf8"))
    : await allTests();
const due = Object.keys(results).filter((name) => name.includes(options.part) && !results[name]?.passed);
if (due.length > 0) Object.assign(results, await runTests(due));
writeAtomically(resultsFile, JSON.stringify(results, null, 1));
const { passes, lines } = verdictOn(results, CAUSES);
console.log(lines.join("\n"));
process.exitCode = passes ? 0 : 1;
