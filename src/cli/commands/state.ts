import type { Command } from "commander";
import { quote } from "shlex";
import type { CheckedState, StoredStack } from "../../clients/storage/index.js";
import { InputError, OperationError } from "../../model/errors.js";

const URL_HELP = "file://, s3://, gs://, azblob:// or postgres://, as for `pulumi login`";
const EXAMPLES = `
Examples:
  drover state create 's3://team-state/drover?region=eu-west-1'
  drover state check postgres://drover@db.example.com/state
  drover state delete file://~/drover-state`;

const storage = () => import("../../clients/storage/index.js");

export function register(program: Command): void {
  const state = program
    .command("state")
    .description("create, check or delete a self-managed backend for Pulumi's state")
    .addHelpText("afterAll", EXAMPLES);

  state
    .command("create")
    .description("make the backend: private, and versioned and encrypted where the store offers it")
    .argument("<url>", URL_HELP)
    .option("--location <name>", "where a new GCS bucket goes, such as EU")
    .action(async (url: string, { location }: { location?: string }) => {
      if (location && !url.startsWith("gs://")) {
        throw new InputError([
          { key: "--location", message: "is for gs:// alone", remedy: "For S3, put ?region= in the URL." },
        ]);
      }
      const { createState, printableUrl } = await storage();
      const result = await createState(url, { location });
      console.log(
        `${result.created ? "created" : "unchanged"}: state in ${result.container}\n${describe(result)}`,
      );
      failIfPublic(result);
      console.error(`Use it with: pulumi login ${quote(printableUrl(url))}`);
    });

  state
    .command("check")
    .description("try writing and reading, and show the safeguards, stacks and locks")
    .argument("<url>", URL_HELP)
    .option("--json", "print the findings as JSON")
    .action(async (url: string, { json }: { json?: boolean }) => {
      const result = await (await storage()).checkState(url);
      console.log(
        json ? JSON.stringify(result, null, 2) : `usable: ${result.container}\n${describe(result)}`,
      );
      failIfPublic(result);
    });

  state
    .command("delete")
    .description("delete the state and its history, unless a stack has resources or is locked")
    .argument("<url>", URL_HELP)
    .option("-y, --yes", "do not ask")
    .action(async (url: string, { yes }: { yes?: boolean }) => {
      const { deleteState, printableUrl } = await storage();
      const { container, result } = await deleteState(url, async (stacks) => {
        if (!yes) await confirmDeletion(printableUrl(url), stacks);
      });
      const outcomes = {
        absent: `unchanged: there is no ${container}`,
        emptied: `deleted: the state; the ${container} stays, as it is not the state's alone`,
        removed: `deleted: the state and the ${container}`,
      };
      console.log(outcomes[result]);
    });
}

function describe({ safeguards, stacks, locks }: CheckedState): string {
  const rows = [
    ...Object.entries(safeguards).map(([name, { state, note }]) => [
      name,
      note ? `${state} (${note})` : state,
    ]),
    ...stacks.map(({ name, resources }) => ["stack", `${name} (resources: ${resources ?? "can't be read"})`]),
    ...locks.map(({ stack, holder, host, pid, since }) => [
      "lock",
      `${stack}, held by ${holder} on ${host} (pid ${pid}) since ${since.toISOString()}`,
    ]),
  ];
  return rows.map(([name = "", value]) => `  ${name.padEnd(9)}  ${value}`).join("\n");
}

function failIfPublic({ container, safeguards }: CheckedState): void {
  if (safeguards.private.state !== "no") return;
  throw new OperationError(
    `The ${container} is not private.\n  Close it before it holds a stack; ${safeguards.private.note}`,
  );
}

async function confirmDeletion(url: string, stacks: StoredStack[]): Promise<void> {
  const { ask } = await import("../confirm.js");
  const names = stacks.map(({ name }) => name).join(", ");
  if (await ask(`Delete the state at ${url} for good${names && `, with the history of ${names}`}?`)) return;
  throw new InputError([
    { message: "Nothing was deleted.", remedy: "Answer yes, or give --yes, to delete it." },
  ]);
}
