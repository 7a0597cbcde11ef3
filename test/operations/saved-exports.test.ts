import { readdirSync, readFileSync, statSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { expect, test } from "vitest";
import { rewriteState } from "../../src/operations/recovery/rewrite.js";
import { exportsFolderOf, saveExport } from "../../src/operations/recovery/saved-exports.js";
import { RELEASE_TYPE } from "../../src/state/names.js";
import { scratchWith } from "./fleet/support.js";

const EMPTY = { deployment: {} };
const ENCRYPTED = {
  deployment: { resources: [{ urn: "a", type: "b", outputs: { key: { ciphertext: "v1:x" } } }] },
};
const STATE = { digest: "seen" };

/** A session whose engine only notes its commands. */
function sessionIn(home: string, backend = "file://state") {
  const [commands, said] = [[], []];
  const command = async (...args: string[]) => {
    commands.push(args.slice(0, 3).join(" "));
    return JSON.stringify(ENCRYPTED);
  };
  const session = {
    scratch: scratchWith({}),
    source: { project: "shop", stack: "prod" },
    engine: { command, setup: { folder: home, env: { PULUMI_HOME: home, PULUMI_BACKEND_URL: backend } } },
    readState: async () => STATE,
    announce: (title: string) => said.push(title),
  };
  return { session, commands, said };
}

test("a rewrite first saves the encrypted export in a private file, and says where", async () => {
  const { session, commands, said } = sessionIn(scratchWith({}));
  await rewriteState(session, STATE, EMPTY);
  const file = said[0].replace(/.* saved as /, "");
  expect(JSON.parse(readFileSync(file, "utf8"))).toEqual(ENCRYPTED);
  expect([file, dirname(file)].map((path) => statSync(path).mode & 0o777)).toEqual([0o600, 0o700]);
  expect(commands).toEqual(["stack export --stack", "stack import --file"]);
});

test("a state whose export can't be saved is not rewritten", async () => {
  const { session, commands } = sessionIn(scratchWith({ drover: "a file, not a folder" }));
  await expect(rewriteState(session, STATE, EMPTY)).rejects.toThrow("no copy of it can be saved");
  expect(commands).not.toContain("stack import --file");
});

test("stacks of one name in two backends have a folder each", async () => {
  const home = scratchWith({});
  const [one, other] = ["s3://one", "s3://other"].map((url) => sessionIn(home, url).session);
  expect(await exportsFolderOf(one)).not.toBe(await exportsFolderOf(other));
});

test("the newest ten are kept, beside any file of the user's", () => {
  const folder = scratchWith({ "0-mine.json": "{}" });
  const save = (day: number) => basename(saveExport(folder, EMPTY, new Date(2030, 0, day)));
  const names = Array.from({ length: 12 }, (_, day) => save(day + 2));
  expect(readdirSync(folder).sort()).toEqual(["0-mine.json", ...names.slice(2)]);
  const afterClockWasSetBack = save(1);
  expect(readdirSync(folder).sort()).toEqual(["0-mine.json", afterClockWasSetBack, ...names.slice(3)]);
});

test("a chart's error, which Pulumi does not encrypt, is not saved", () => {
  const resources = [{ urn: "a", type: RELEASE_TYPE, initErrors: ['Invalid value: "hunter2"'] }];
  const file = saveExport(join(scratchWith({}), "new"), { deployment: { resources } });
  expect(readFileSync(file, "utf8")).not.toContain("hunter2");
});
