// A real Prometheus that scrapes the file `gauges` of its folder every second.
import { renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { obtain } from "../../../src/lab/supply/obtain.js";
import { messageOf } from "../../../src/model/errors.js";

const RECIPE = {
  name: "prometheus",
  registries: { conda: { packages: ["prometheus=2.34.0"], programs: ["prometheus"] } },
};
const EXPORTER = `require("node:http")
  .createServer((_, response) => response.end(require("node:fs").readFileSync("gauges")))
  .listen(process.argv[1], "127.0.0.1")`;

export function missingPrometheus() {
  return obtain(RECIPE).then(() => undefined, messageOf);
}

/** `wrap` puts a command into the network that it is to run in. */
export async function startPrometheus(
  folder: string,
  [port, exporterPort]: number[],
  wrap = (argv: string[]) => argv,
) {
  const expose = (text: string) => {
    writeFileSync(join(folder, "gauges.new"), `${text}\n`);
    renameSync(join(folder, "gauges.new"), join(folder, "gauges"));
  };
  expose("");
  const job = {
    job_name: "test",
    scrape_interval: "1s",
    static_configs: [{ targets: [`127.0.0.1:${exporterPort}`] }],
  };
  writeFileSync(join(folder, "prometheus.yml"), JSON.stringify({ scrape_configs: [job] }));
  const children = [
    [process.execPath, "--input-type=commonjs", "-e", EXPORTER, `${exporterPort}`],
    [join(await obtain(RECIPE), "prometheus"), `--web.listen-address=127.0.0.1:${port}`],
  ].map((argv) => {
    const [file = "", ...args] = wrap(argv);
    return execa(file, args, { cwd: folder, reject: false, stdio: "ignore" });
  });
  const stop = async () => {
    for (const child of children) child.kill("SIGKILL");
    await Promise.all(children);
  };
  return { url: `http://127.0.0.1:${port}`, expose, stop };
}
