// The package's types as its users compile them. It is with the engine tests for the time that it takes.
import { cpSync, mkdirSync, mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import ts from "typescript";
import { beforeAll, expect, test } from "vitest";
import { CHECKOUT } from "../src/lab/shell.js";
import { init } from "../src/operations/init.js";

const codeIn = (page: string) =>
  [...readFileSync(join(CHECKOUT, "docs", page), "utf8").matchAll(/```[jt]s\n([\s\S]*?)```/g)].map(
    ([, code]) => code,
  );

let folder: string;
beforeAll(() => {
  folder = mkdtempSync(join(tmpdir(), "drover-types-"));
  init(folder, { typescript: true });
  mkdirSync(join(folder, "node_modules"));
  symlinkSync(CHECKOUT, join(folder, "node_modules/drover"));
  for (const scope of ["@pulumi", "@types/node"]) {
    mkdirSync(join(folder, "node_modules", scope, ".."), { recursive: true });
    symlinkSync(join(CHECKOUT, "node_modules", scope), join(folder, "node_modules", scope));
  }
  return () => rmSync(folder, { recursive: true });
});

/** The problems in these files and in drover's declarations. Other packages' own are not looked for. */
function compile(files: Record<string, string>, compilerOptions: object) {
  for (const [name, text] of Object.entries(files)) writeFileSync(join(folder, name), text);
  const json = { compilerOptions, files: Object.keys(files) };
  const { fileNames, options } = ts.parseJsonConfigFileContent(
    json,
    ts.sys,
    folder,
    {},
    join(folder, "tsconfig.json"),
  );
  const program = ts.createProgram(fileNames, options);
  const sources = program.getSourceFiles();
  const problems = sources
    .filter(({ fileName }) => !fileName.includes("/node_modules/"))
    .flatMap((file) => program.getSemanticDiagnostics(file))
    .map(
      ({ file, messageText }) => `${file?.fileName}: ${ts.flattenDiagnosticMessageText(messageText, " ")}`,
    );
  return { program, problems, sources: sources.map(({ fileName }) => fileName) };
}

test("`init`'s program and the manual's compile under Pulumi's stock tsconfig, and each key has its meaning on hover", () => {
  const { compilerOptions } = JSON.parse(readFileSync(join(folder, "tsconfig.json"), "utf8"));
  const { program, problems, sources } = compile(
    {
      "index.ts": readFileSync(join(folder, "index.ts"), "utf8"),
      "entries.ts":
        'export * as automation from "drover/automation";\nexport * as program from "drover/program";\n',
      "hover.ts":
        'import { Cluster } from "drover";\nnew Cluster("a", { env: "main", name: "a", maxUnavailable: 2 });\n',
      "own.ts": readFileSync(join(CHECKOUT, "examples/own-program/index.js"), "utf8"),
      ...Object.fromEntries(codeIn("library.md").map((code, place) => [`manual-${place}.ts`, code])),
    },
    compilerOptions,
  );
  expect(problems).toEqual([]);
  const packages = new Set(
    sources.flatMap((file) => /node_modules\/(zod|yaml|execa|semver|@kubernetes)\//.exec(file)?.[1] ?? []),
  );
  expect([...packages], "a user has no types of these, or they need other settings").toEqual([]);

  const checker = program.getTypeChecker();
  const args = program.getSourceFile(join(folder, "hover.ts")).statements[1].expression.arguments[1];
  const meanings = checker
    .getContextualType(args)
    .types.flatMap((type) => type.getProperty("maxUnavailable")?.getDocumentationComment(checker) ?? []);
  expect(ts.displayPartsToString(meanings)).toContain("How many workers may be drained at once.");
});

test("the example scripts and the manual's compile as strict TypeScript", () => {
  cpSync(join(CHECKOUT, "examples"), folder, { recursive: true });
  const examples = ["throwaway.mjs", "scheduled-scale.mjs"].map((name) => [
    name,
    readFileSync(join(folder, name), "utf8"),
  ]);
  const manual = codeIn("automation.md").map((code, place) => [`script-${place}.mts`, code]);
  const options = {
    strict: true,
    allowJs: true,
    checkJs: true,
    noEmit: true,
    module: "nodenext",
    target: "es2022",
  };
  expect(compile(Object.fromEntries([...examples, ...manual]), options).problems).toEqual([]);
});
