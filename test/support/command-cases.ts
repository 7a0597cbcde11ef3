import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { fixtureProgram } from "./binding.js";
import { Project } from "./engine.js";

const note = (word: string) => `echo "${word}" >> notes`;
const NOTING = {
  create: `${note("$N create")}; echo out-$V`,
  update: `${note("$N update after $PULUMI_COMMAND_STDOUT")}; echo out-$V`,
  delete: note("$N delete $V after $PULUMI_COMMAND_STDOUT"),
};

/** A resource before and after an edit, and what the edit does. Cases may name earlier ones. */
const EDITS = [
  { name: "untouched", verdict: "same", notes: [] },
  { name: "environment", V: "2", verdict: "update", notes: ["update after out-1"] },
  { name: "no-update", before: { update: undefined }, V: "2", verdict: "update", notes: ["create"] },
  {
    name: "forgetful",
    before: { addPreviousOutputInEnv: false },
    V: "2",
    verdict: "update",
    notes: ["update after "],
  },
  {
    name: "stdin",
    before: { stdin: "a" },
    after: { stdin: "b" },
    verdict: "update",
    notes: ["update after out-1"],
  },
  { name: "new-input", after: { stdin: "b" }, verdict: "update", notes: ["update after out-1"] },
  { name: "new-delete", after: { delete: "true" }, verdict: "update", notes: ["update after out-1"] },
  { name: "ignored", options: { ignoreChanges: ["environment"] }, V: "2", verdict: "same", notes: [] },
  { name: "ignored-key", options: { ignoreChanges: ["environment.V"] }, V: "2", verdict: "same", notes: [] },
  {
    name: "trigger",
    before: { triggers: [1] },
    after: { triggers: [2] },
    V: "2",
    verdict: "replace",
    notes: ["create", "delete 1 after out-1"],
  },
  {
    name: "first-trigger",
    after: { triggers: [1] },
    verdict: "replace",
    notes: ["create", "delete 1 after out-1"],
  },
  {
    name: "delete-first",
    before: { triggers: [1] },
    after: { triggers: [2] },
    options: { deleteBeforeReplace: true },
    verdict: "replace",
    notes: ["delete 1 after out-1", "create"],
  },
  {
    name: "dependent",
    before: { triggers: [{ from: ["delete-first", "id"] }] },
    verdict: "replace",
    notes: ["delete 1 after out-1", "create"],
  },
  {
    name: "reader",
    before: { stdin: { from: ["environment", "stdout"] } },
    verdict: "update",
    notes: ["update after out-1"],
  },
  {
    name: "reader-of-new-input",
    before: { stdin: { from: ["new-input", "stdout"] } },
    verdict: "same",
    notes: [],
  },
  {
    name: "reader-of-same-output",
    before: { stdin: { from: ["stdin", "stdout"] } },
    verdict: "update",
    notes: [],
  },
];

const ONCE = {
  streams: { create: "cat; echo; echo err >&2", stdin: { secret: "hush\n" } },
  interpreted: {
    interpreter: [process.execPath, "-p"],
    create: "process.cwd() + process.env.NO_COLOR",
    dir: "/",
  },
  idle: { update: "echo never" },
};

/** How `local.Command` behaves, as tests that the real plugin and its stand-in must both pass. */
export function commandCases(plugin: string[]): void {
  let project: Project;
  const notes = () => readFileSync(join(project.folder, "notes"), "utf8").split("\n");
  const declare = (resources: object[]) =>
    project.configure({ config: { "drover:resources": JSON.stringify(resources) } });
  const resources = (edited: boolean) => [
    ...Object.entries(ONCE).map(([name, inputs]) => ({ name, inputs })),
    ...EDITS.map(({ name, before, after, V = "1", options }) => ({
      name,
      options,
      inputs: { ...NOTING, environment: { N: name, V: edited ? V : "1" }, ...before, ...(edited && after) },
    })),
  ];

  let previewed: string[];
  let notesAfterPreview: string[];
  let outputs: Record<string, Record<string, unknown>>;
  beforeAll(async () => {
    const program = fixtureProgram("resources-program.mjs");
    project = await Project.create({ program, programs: { "pulumi-resource-command": plugin } });
    declare(resources(false));
    await project.up();
    outputs = Object.fromEntries(
      (await project.resources()).map((each) => [each.urn.split("::").at(-1), each.outputs]),
    );
    writeFileSync(join(project.folder, "notes"), "");
    declare(resources(true));
    previewed = (await project.preview()).changes;
    notesAfterPreview = notes();
    await project.up();
    return () => project.dispose();
  });

  test.each(EDITS)("$name: $verdict", ({ name, verdict, notes: expected }) => {
    expect(previewed.find((line) => line.endsWith(` ${name}`))?.split(" ")[0] ?? "same").toBe(verdict);
    const own = notes().filter((line) => line.startsWith(`${name} `));
    expect(own).toEqual(expected.map((line) => `${name} ${line}`));
  });

  test("a preview runs nothing", () => expect(notesAfterPreview).toEqual([""]));

  test("a replacement that deletes first takes its dependents along before it goes", () => {
    const pair = notes().filter((line) => /^(dependent|delete-first) /.test(line));
    expect(pair.map((line) => line.split(" ", 2).join(" "))).toEqual([
      "dependent delete",
      "delete-first delete",
      "delete-first create",
      "dependent create",
    ]);
  });

  test("output loses one newline, and is no secret even where the input is", () => {
    expect(outputs.streams).toMatchObject({
      stdout: "hush\n",
      stderr: "err",
      stdin: { ciphertext: expect.any(String) },
    });
    expect(outputs.idle).toMatchObject({ stdout: "", stderr: "" });
  });

  test("an interpreter runs in `dir`, with the live environment", () => {
    expect(outputs.interpreted?.stdout).toBe("/1");
  });

  test("a failure shows the status, the command and its output, even with logging off", async () => {
    declare([
      ...resources(true),
      { name: "failing", inputs: { create: "echo $((6*7)); exit 3", logging: "none" } },
    ]);
    expect((await project.failingUp()).output).toMatch(
      /exit status 3: running "echo \$\(\(6\*7\)\); exit 3":\s+42/,
    );
  });
}
