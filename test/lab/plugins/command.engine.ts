import { join } from "node:path";
import { CHECKOUT } from "../../../src/lab/shell.js";
import { commandCases } from "../../support/command-cases.js";
import { describeUnless, missingPrograms } from "../../support/needs.js";

describeUnless(await missingPrograms("pulumi"), "the command plugin's stand-in", () => {
  commandCases([process.execPath, join(CHECKOUT, "dist/lab/plugins/command/main.js")]);
});
