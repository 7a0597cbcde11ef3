// A stand-in for pulumi-command's local.Command, for machines that can't get the real plugin.
import { randomBytes } from "node:crypto";
import type { Call, ResourceType } from "../plugin.js";
import { serve } from "../server.js";
import { differences, holdsUnknown, type Properties, UNKNOWN } from "../values.js";
import { cancelAll, run } from "./run.js";

const UNKNOWN_OUTPUT = { stdout: UNKNOWN, stderr: UNKNOWN };

function outputOf({ stdout = "", stderr = "" }: Properties): Properties {
  return { stdout, stderr };
}

/** The real plugin overlooks an input that is new, so such a preview shows the old output as known. */
function mayChangeOutput({ news, olds }: Call): boolean {
  const changed = (key: string) => key in olds && differences(olds[key], news[key]).length > 0;
  const inputs = Object.keys({ ...olds, ...news }).filter((key) => !(key in UNKNOWN_OUTPUT));
  return holdsUnknown(news) || inputs.some(changed);
}

const command: ResourceType = {
  check: ({ news }) =>
    ["assetPaths", "archivePaths"].filter((key) => key in news).map((key) => `the stand-in has no ${key}`),

  // A change within `triggers` replaces too, through the `replaceOnChanges` that the SDK sets.
  diff: ({ oldInputs, news }) =>
    differences(oldInputs, news).map((change) => ({ ...change, replaces: change.path === "triggers" })),

  async create({ name, news, preview, log }) {
    const id = name + randomBytes(4).toString("hex");
    if (preview) return { id: "", outputs: { ...news, ...UNKNOWN_OUTPUT } };
    return { id, outputs: await run(news.create, { ...news, ...outputOf({}) }, log) };
  },

  update(call) {
    const state = { ...call.news, ...outputOf(call.olds) };
    if (call.preview) return mayChangeOutput(call) ? { ...state, ...UNKNOWN_OUTPUT } : state;
    return run(call.news.update ?? call.news.create, state, call.log);
  },

  async delete({ olds, log }) {
    await run(olds.delete, olds, log);
  },
};

serve({
  version: "1.2.1",
  resource: (type) => (type === "command:local:Command" ? command : undefined),
  cancel: cancelAll,
});
