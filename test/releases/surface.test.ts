// surface.txt holds what the manual shows, and so what users may rely on. `npm run surface` writes it anew.
// A line that changes or goes there is a break, unless it only widens: give its upgrade step in CHANGELOG.md.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { type Argument, Command, type Option } from "commander";
import { expect, test } from "vitest";
import { clusterJsonSchema, environmentJsonSchema, type JsonSchema } from "../../src/config/json-schema.js";
import { rowsOf } from "../../src/config/reference.js";
import { CHECKOUT } from "../../src/lab/shell.js";
import { exportsOf, signaturesOf } from "./signatures.js";

const read = (path: string): string => readFileSync(join(CHECKOUT, path), "utf8");
const filesIn = (folder: string, ending: RegExp): string[] =>
  readdirSync(join(CHECKOUT, folder), { recursive: true, encoding: "utf8" })
    .filter((file) => ending.test(file))
    .map((file) => `${folder}/${file}`);

const PAGES = ["README.md", ...filesIn("docs", /\.md$/)].filter((page) => page !== "docs/internals.md");
const EXAMPLES = filesIn("examples", /\.m?js$/).map(read);

const ENTRIES = {
  drover: { declarations: "index.d.ts", page: "docs/library.md" },
  "drover/automation": { declarations: "operations/index.d.ts", page: "docs/automation.md" },
  "drover/program": { declarations: "program.d.ts", page: "docs/library.md" },
  "drover/testing": { declarations: "testing.d.ts", page: "docs/library.md" },
};

/** The code on an entry's own page, in other pages' paragraphs that name it, and in the examples that import it. */
function codeAbout(entry: string, page: string): string {
  const paragraphs = PAGES.flatMap((each) => read(each).split("\n\n"));
  const prose = [
    read(page),
    ...paragraphs.filter((text) => entry !== "drover" && text.includes(`\`${entry}\``)),
  ];
  const examples = EXAMPLES.filter((text) => text.includes(`from "${entry}"`));
  return [...(prose.join("\n").match(/```[\s\S]*?```|`[^`]+`/g) ?? []), ...examples].join("\n");
}

function librarySurface(
  entry: string,
  { declarations, page }: { declarations: string; page: string },
): string[] {
  const code = codeAbout(entry, page);
  const words = new Set(code.match(/\w+/g));
  const roots = new Map([...exportsOf(declarations)].filter(([name]) => words.has(name)));
  return signaturesOf(roots, {
    shows: (name) => words.has(name),
    constructs: (name) => code.includes(`new ${name}(`),
  });
}

function valuesOf({ argChoices, defaultValue }: Argument | Option): string {
  const choices = argChoices ? ` of ${argChoices.join("|")}` : "";
  return defaultValue === undefined ? choices : `${choices} = ${JSON.stringify(defaultValue)}`;
}

/** The manual leaves each verb's flags to its `--help`, so they are all that the help shows. */
function commandSurface(command: Command, path: string): string[] {
  const help = command.createHelp();
  const parameters = command.registeredArguments.map((argument) => {
    const name = `${argument.name()}${argument.variadic ? "..." : ""}${valuesOf(argument)}`;
    return argument.required ? `<${name}>` : `[${name}]`;
  });
  const flags = help.visibleOptions(command).filter(({ long }) => long !== "--help");
  const verbs = help.visibleCommands(command).filter((verb) => verb.name() !== "help");
  return [
    [path, ...parameters].join(" "),
    ...flags
      .map((flag) => `${path} ${flag.flags}${valuesOf(flag)}${flag.mandatory ? " (required)" : ""}`)
      .sort(),
    ...verbs
      .toSorted((a, b) => a.name().localeCompare(b.name()))
      .flatMap((verb) => commandSurface(verb, `${path} ${verb.name()}`)),
  ];
}

function keySurface(schema: JsonSchema): string[] {
  return rowsOf(schema)
    .map(({ path, type, fallback }) => {
      const value =
        fallback === "required" ? " (required)" : fallback && ` = ${fallback.replaceAll("`", "")}`;
      return `${path}: ${type}${value}`;
    })
    .sort();
}

test("every name that the manual or an example imports is exported", () => {
  const imports = [...PAGES.map(read), ...EXAMPLES].flatMap((text) => [
    ...text.matchAll(/import \{(.*?)\} from "(drover[^"]*)"/g),
  ]);
  expect(imports.length).toBeGreaterThan(0);
  for (const [, names, entry] of imports)
    expect([...exportsOf(ENTRIES[entry].declarations).keys()]).toEqual(
      expect.arrayContaining(names.match(/\w+/g)),
    );
});

test("the names, flags and keys that the manual shows have the signatures on record (`npm run surface`)", async () => {
  const program = new Command("drover").enablePositionalOptions();
  const folder = join(CHECKOUT, "src/cli/commands");
  for (const file of readdirSync(folder)) (await import(join(folder, file))).register(program);
  const cluster = clusterJsonSchema();
  const sections = [
    ...Object.entries(ENTRIES).map(([entry, where]) => [
      `# import "${entry}"`,
      ...librarySurface(entry, where),
    ]),
    ["# Commands", ...commandSurface(program, "drover")],
    ["# Cluster keys", ...keySurface(cluster)],
    ["# Node keys", ...keySurface(cluster.properties.master)],
    ["# Environment keys", ...keySurface(environmentJsonSchema())],
  ];
  await expect(`${sections.map((lines) => lines.join("\n")).join("\n\n")}\n`).toMatchFileSnapshot(
    "surface.txt",
  );
});
