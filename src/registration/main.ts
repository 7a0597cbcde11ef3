// What every command resource runs. The step's input comes on stdin, and its result goes to stdout.
import { existsSync } from "node:fs";
import { text } from "node:stream/consumers";
import { DroverError, OperationError } from "../model/errors.js";
import { FORMAT } from "../model/roster.js";
import { ENV, NOT_BEGUN, readInput, STOP_FILE, type StepInput } from "../model/steps.js";
import { isWhole, readBriefing } from "./briefing.js";

const TITLES: Record<StepInput["step"], string> = {
  prepare: "the check before the first drain",
  drain: "making room before it changes",
  trust: "first contact and trust",
  registration: "registration",
  leave: "leaving the cluster",
  members: "settling the cluster's members",
  kubeconfig: "fetching the kubeconfig",
  network: "waiting for the pod network",
  volumes: "the check for attached volumes",
};

async function run(input: StepInput & { format: number }): Promise<object | string | undefined> {
  if (existsSync(process.env[STOP_FILE] ?? "")) throw new OperationError(NOT_BEGUN);
  if (input.format > FORMAT) throw new OperationError("A newer drover wrote this stack.\n  Upgrade drover.");
  if (input.step === "volumes") {
    await (await import("./steps/volumes.js")).volumes();
    return undefined;
  }
  const briefing = readBriefing(process.env[ENV.run] ?? "");
  if (input.step === "leave") {
    await (await import("./steps/leave.js")).leave(input, briefing);
    return undefined;
  }
  if (!isWhole(briefing)) {
    throw new OperationError(
      "The program left no briefing for this run.\n  Give it and Pulumi the same user and TMPDIR.",
    );
  }
  const previous = process.env.PULUMI_COMMAND_STDOUT;
  switch (input.step) {
    case "prepare":
      await (await import("./steps/prepare.js")).prepare(briefing);
      return undefined;
    case "drain":
      await (await import("./steps/drain.js")).drain(input, briefing);
      return undefined;
    case "trust":
      return (await import("./steps/trust.js")).trust(input, briefing, previous && JSON.parse(previous));
    case "registration":
      return (await import("./steps/registration.js")).registration(input, briefing);
    case "members":
      await (await import("./steps/members.js")).members(briefing);
      return undefined;
    case "network":
      await (await import("./steps/network.js")).network(briefing);
      return undefined;
    case "kubeconfig":
      return (await import("./steps/kubeconfig.js")).kubeconfig(input, briefing);
  }
}

// Exiting, unlike dying of the signal, deletes the SSH key.
for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.once(signal, () => process.exit(1));

const input = readInput(await text(process.stdin));
if (process.env[ENV.deleting]) input.step = "leave";
try {
  const result = await run(input);
  if (result) process.stdout.write(typeof result === "string" ? result : JSON.stringify(result));
} catch (error) {
  if (!(error instanceof DroverError)) throw error;
  const title = TITLES[input.step];
  console.error(`${input.node ? `${input.node.name}: ` : ""}${title} failed: ${error.message}`);
  process.exitCode = 1;
}
