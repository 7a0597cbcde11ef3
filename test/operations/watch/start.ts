import { onTestFinished } from "vitest";
import { start } from "../../cli/support.js";
import type { Project } from "../../support/engine.js";

/** It has no Vault login, so it dials no node for its certificates. */
export function startWatch(project: Project, ...flags: string[]) {
  const child = start(project, ["drover", "watch", "--interval=1", "--listen=127.0.0.1:0", ...flags]);
  let text = "";
  child.stdout.on("data", (chunk) => {
    text += chunk;
  });
  const entries = () =>
    text
      .split("\n")
      .slice(0, -1)
      .map((line) => JSON.parse(line));
  const stop = async () => {
    child.kill("SIGTERM");
    return (await child).exitCode;
  };
  onTestFinished(async ({ task }) => {
    if (task.result?.state === "fail") console.error(text);
    project.stepFaults();
    await stop();
  });
  return {
    stop,
    count: (words: string) => entries().filter(({ message }) => message.includes(words)).length,
    metrics: async () => (await fetch(`http://${entries()[0].listen}/metrics`)).text(),
  };
}
