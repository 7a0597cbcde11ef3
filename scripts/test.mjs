// `npm test`. The smaller clusters of the lab mostly wait, so the engine tests run beside them. Three masters need all
// the cores, as do the time limits of the unit tests. Arguments go to each run of Vitest.
import { execa } from "execa";

const LARGE_CLUSTER = "test/cluster/create.e2e.ts";
const STAGES = [
  [["--project=unit"]],
  [["--project=e2e", LARGE_CLUSTER]],
  [["--project=engine"], ["--project=e2e", `--exclude=${LARGE_CLUSTER}`]],
];

for (const stage of STAGES) {
  const runs = stage.map((own) =>
    execa("vitest", ["run", ...own, ...process.argv.slice(2)], {
      preferLocal: true,
      stdio: "inherit",
      reject: false,
    }),
  );
  if ((await Promise.all(runs)).some(({ failed }) => failed)) process.exitCode = 1;
}
