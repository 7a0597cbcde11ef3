import { type Command, Option } from "commander";
import { stackCommand, type TargetFlags, targetOf, wholeNumber } from "../options.js";

type WatchFlags = TargetFlags & {
  fleet?: string | true;
  interval?: number;
  listen: string | false;
  dryRun?: boolean;
};

async function runWatch(flags: WatchFlags): Promise<void> {
  const { attended } = await import("../run.js");
  const { fleet, interval, listen, dryRun } = flags;
  await attended(async ({ signal, forceSignal }) => {
    const { watch } = await import("../../operations/watch/index.js");
    await watch(
      fleet === undefined ? targetOf(flags) : { fleet: { file: fleet === true ? undefined : fleet } },
      {
        signal,
        forceSignal,
        dryRun,
        intervalSeconds: interval,
        listen: listen === false ? undefined : listen,
        onLog: (entry) => console.log(JSON.stringify(entry)),
      },
    );
  });
}

export function register(program: Command): void {
  stackCommand(
    program,
    "watch",
    "keep scaling, repairing and renewing a cluster; logs JSON",
    "watch -s prod --dry-run",
    "watch --fleet fleet.yaml",
  )
    .addOption(
      new Option("--fleet [fleetfile]", "watch every cluster of a fleet (default: fleet.yaml)").conflicts([
        "stack",
        "cwd",
        "file",
        "project",
        "cluster",
      ]),
    )
    .option("--interval <seconds>", "the pause between rounds (default: 30)", wholeNumber(1))
    .option("--listen <host:port>", "where /metrics and /healthz are served", "127.0.0.1:9464")
    .option("--no-listen", "serve neither")
    .option("--dry-run", "log decisions, and change nothing")
    .action(runWatch);
}
