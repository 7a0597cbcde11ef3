import type { Command } from "commander";
import { withExamples } from "../options.js";

async function runArtifacts(flags: { file: string; kubeadm?: string; json?: boolean }): Promise<void> {
  const { loadStackFile } = await import("../../config/index.js");
  const { directoryOf } = await import("../../config/resolve.js");
  const { artifacts } = await import("../../operations/artifacts.js");
  const spec = loadStackFile(flags.file);
  const found = await artifacts(spec, { directory: directoryOf(flags.file), kubeadm: flags.kubeadm });
  const lists = {
    image: found.images,
    binary: found.binaries,
    archive: found.archives,
    apt: found.packages.apt,
    dnf: found.packages.dnf,
    plugin: found.plugins.map(({ name, version }) => `${name} ${version}`),
    chart: found.charts.map(({ chart, version, repo }) => [chart, version, repo].filter(Boolean).join(" ")),
  };
  const lines = Object.entries(lists).flatMap(([kind, items]) => items.map((item) => kind.padEnd(8) + item));
  console.log(flags.json ? JSON.stringify(found, null, 2) : lines.join("\n"));
  for (const gap of found.gaps) console.error(`warning: ${gap}`);
}

export function register(program: Command): void {
  const command = program
    .command("artifacts")
    .description("list the images, binaries, packages and plugins that an air-gapped site must mirror")
    .requiredOption("-f, --file <stackfile>", "the stack file, such as Pulumi.prod.yaml")
    .option(
      "--kubeadm <program>",
      "a kubeadm of the cluster's version, for the tags of etcd, CoreDNS and pause",
    )
    .option("--json", "print JSON");
  withExamples(
    command,
    "artifacts -f Pulumi.prod.yaml",
    "artifacts -f Pulumi.prod.yaml --kubeadm ./kubeadm --json",
  ).action(runArtifacts);
}
