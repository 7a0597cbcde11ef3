// surface.txt lists what users may rely on. Add to it with `vitest --update`; take nothing out of it.
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { Command } from "commander";
import ts from "typescript";
import { expect, test } from "vitest";
import { CHECKOUT } from "../../src/lab/shell.js";

function exportsOf(entry: string, file: string): string[] {
  const path = join(CHECKOUT, "dist", file);
  const statements = ts.createSourceFile(path, ts.sys.readFile(path), ts.ScriptTarget.Latest).statements;
  const names = statements.flatMap(
    (statement) => statement.exportClause?.elements ?? statement.declarationList?.declarations ?? [],
  );
  return names.map(({ name }) => `${entry} ${name.text}`).sort();
}

function flagsOf(command: Command, path: string): string[] {
  const usage = [path, ...command.registeredArguments.map((argument) => argument.name().toUpperCase())].join(
    " ",
  );
  return [
    usage,
    ...command.options.map(({ flags }) => `${path} ${flags}`).sort(),
    ...command.commands
      .toSorted((a, b) => a.name().localeCompare(b.name()))
      .flatMap((verb) => flagsOf(verb, `${path} ${verb.name()}`)),
  ];
}

test("the library's public names and the CLI's flags are those on record", async () => {
  const program = new Command("drover").enablePositionalOptions();
  const folder = join(CHECKOUT, "src/cli/commands");
  for (const file of readdirSync(folder)) (await import(join(folder, file))).register(program);
  const lines = [
    ...exportsOf("import drover", "index.d.ts"),
    ...exportsOf("import drover/automation", "operations/index.d.ts"),
    ...exportsOf("import drover/program", "program.d.ts"),
    ...flagsOf(program, "drover"),
  ];
  await expect(`${lines.join("\n")}\n`).toMatchFileSnapshot("surface.txt");
});
