import { type Command, Option } from "commander";
import { highestRisk, type Risk } from "../../model/plan.js";
import type { ProgressEvent } from "../../operations/events.js";
import type { FleetOptions } from "../../operations/fleet/index.js";
import type { ManifestOptions } from "../../operations/fleet/manifests.js";
import { riskOption, wholeNumber, withExamples } from "../options.js";

interface FleetFlags {
  file?: string;
  json?: boolean;
  yes?: boolean;
  parallel?: number;
  retries?: number;
  backoff?: number;
  refresh?: boolean;
  prune?: boolean;
  maxRisk?: Risk;
  markdown?: boolean;
  failOn?: Risk;
}

/** Says which stack an event is from. Stacks run side by side, so each event is a line of its own. */
function labelled(stack: string, event: ProgressEvent): ProgressEvent | undefined {
  if (event.type === "review") return undefined;
  if (event.type === "warning") return { ...event, message: `${stack}: ${event.message}` };
  if (event.type === "node") return { ...event, node: `${stack}: ${event.node}` };
  return {
    type: "output",
    source: stack,
    line: event.type === "step" ? event.title : `${event.source}: ${event.line}`,
  };
}

function running(verb: "fleetPreview" | "fleetUp" | "fleetDestroy") {
  return async (
    stacks: string[],
    { file, json, markdown, failOn, yes, backoff, ...flags }: FleetFlags,
  ): Promise<void> => {
    const { attended } = await import("../run.js");
    const { ask } = await import("../confirm.js");
    const { resultsMarkdown, resultsText } = await import("../print/fleet.js");
    const fleet = await import("../../operations/fleet/index.js");
    const results = await attended(({ onEvent, signal, forceSignal }) => {
      const confirm: FleetOptions["confirm"] = ({ apply, destroy }) => {
        const parts = [
          apply.length > 0 && `Apply what has changed in ${apply.join(", ")}.`,
          destroy.length > 0 && `DESTROY ${destroy.join(", ")}.`,
        ];
        return ask([...parts.filter(Boolean), "Go ahead?"].join(" "), signal);
      };
      const tell = (stack: string, event: ProgressEvent): void => {
        const shown = labelled(stack, event);
        if (shown) onEvent?.(shown);
      };
      return fleet[verb](
        { file },
        {
          ...flags,
          stacks,
          signal,
          forceSignal,
          backoffSeconds: backoff,
          onEvent: tell,
          confirm: yes ? undefined : confirm,
        },
      );
    });
    console.log(
      json ? JSON.stringify(results, null, 2) : (markdown ? resultsMarkdown : resultsText)(results),
    );
    if (results.some(({ outcome }) => outcome === "failed")) process.exitCode = 1;
    const { enforceFailOn } = await import("../print/review.js");
    const risks = results.flatMap(({ risk }) => (risk && risk !== "none" ? risk : []));
    enforceFailOn({ risk: highestRisk(risks) ?? "none" }, { failOn });
  };
}

async function runStatus({ file, json }: FleetFlags): Promise<void> {
  const { fleetStatus } = await import("../../operations/fleet/status.js");
  const { fleetStatusText } = await import("../print/fleet.js");
  const stacks = await fleetStatus({ file });
  console.log(json ? JSON.stringify(stacks, null, 2) : fleetStatusText(stacks));
  if (stacks.some(({ status }) => status === "failed")) process.exitCode = 1;
}

export function register(program: Command): void {
  const fleet = withExamples(
    program.command("fleet").description("work on many stacks, in the order of their dependencies"),
    "fleet up --yes",
  );
  const verb = (usage: string, description: string, ...examples: string[]): Command =>
    withExamples(fleet.command(usage).description(description), ...examples)
      .option("-f, --file <fleetfile>", "the fleet (default: fleet.yaml)")
      .option("--json", "print JSON");
  const parallel = (): Option =>
    new Option("--parallel <count>", "stacks to work on at once (default: 4)").argParser(wholeNumber(1));
  const changing = (command: Command): Command =>
    command
      .option("-y, --yes", "go ahead without asking")
      .option("--prune", "destroy the stacks that were dropped from the file")
      .addOption(parallel())
      .option("--retries <count>", "how often to try a failed stack again (default: 2)", wholeNumber(0))
      .option(
        "--backoff <seconds>",
        "the wait before the first retry, which then doubles (default: 10)",
        wholeNumber(0),
      );

  verb(
    "preview [stacks...]",
    "show which stacks `fleet up` would run, and what each would do",
    "fleet preview",
  )
    .option("--refresh", "preview unchanged stacks too")
    .option("--prune", "also preview the destroy of the stacks that were dropped from the file")
    .addOption(new Option("--markdown", "print Markdown, for a pull request").conflicts("json"))
    .addOption(riskOption("--fail-on <risk>", "exit 2 if a change has this risk or a higher one"))
    .addOption(parallel())
    .action(running("fleetPreview"));

  changing(
    verb(
      "up [stacks...]",
      "apply the stacks that have changed, each after its dependencies",
      "fleet up --yes",
      "fleet up web --max-risk medium",
    ),
  )
    .option("--refresh", "run unchanged stacks too, each after a refresh")
    .addOption(riskOption("--max-risk <risk>", "refuse a change to a cluster, or a prune, of a higher risk"))
    .action(running("fleetUp"));

  changing(
    verb("destroy [stacks...]", "destroy stacks, each after those that depend on it", "fleet destroy web"),
  ).action(running("fleetDestroy"));

  withExamples(
    fleet
      .command("manifests")
      .description("print the fleet as Stack objects of the Pulumi Kubernetes Operator"),
    "fleet manifests --repo https://git.example.com/infra.git --backend s3://team-state/drover",
  )
    .option("-f, --file <fleetfile>", "the fleet (default: fleet.yaml)")
    .requiredOption("--repo <url>", "the git repository that holds the fleet file")
    .requiredOption("--backend <url>", "the state backend, with no login in it")
    .option("--branch <name>", "the branch to follow (default: main)")
    .option("--namespace <name>", "where the objects go")
    .option("--secret <name>", "the Secret whose keys become each run's variables (default: drover)")
    .option("--service-account <name>", "the account of the runs' pods (default: drover)")
    .action(async ({ file, ...options }: ManifestOptions & { file?: string }) => {
      const { fleetManifests } = await import("../../operations/fleet/manifests.js");
      const { stringify } = await import("yaml");
      const format = { aliasDuplicateObjects: false, compat: "yaml-1.1" };
      process.stdout.write(
        fleetManifests({ file }, options)
          .map((object) => stringify(object, format))
          .join("---\n"),
      );
    });

  verb("status", "show each stack's last run; exit 1 if any has failed", "fleet status --json").action(
    runStatus,
  );
}
