import { afterAll, beforeAll, beforeEach, expect, test } from "vitest";
import { writeFiles } from "../operations/fleet/support.js";
import { Project } from "../support/engine.js";
import { describeUnless, missingPrograms } from "../support/needs.js";
import { until } from "./support.js";

const CHANGED = "the add-ons' files have changed since the review";
const settings = (word: string) => ({
  apiVersion: "v1",
  kind: "ConfigMap",
  metadata: { name: "a" },
  data: { word },
});
const filesWith = (word: string) => ({
  "addons/shop.yaml": settings(word),
  "addons/values.yaml": { word },
  "addons/store/templates/a.yaml": settings(word),
});

describeUnless(await missingPrograms("pulumi"), "add-on files that are edited after the review", () => {
  let project: Project;
  const write = (files: Record<string, unknown>) => writeFiles(project.folder, files);

  beforeAll(async () => {
    const addons = [
      { name: "shop", manifests: "addons/shop.yaml" },
      { name: "store", chart: "addons/store", valuesFiles: "addons/values.yaml" },
    ];
    project = await Project.create({ cluster: { addons } });
    write({ ...filesWith("applied"), "addons/store/Chart.yaml": { name: "store" } });
    await project.up();
  });
  // Each resource changes anyway, so a further edit gives the engine no other steps.
  beforeEach(() => write(filesWith("reviewed")));
  afterAll(() => project?.dispose());

  test("are refused by up --plan", async () => {
    await project.drover("preview", "--save", "review.json");
    for (const [file, content] of Object.entries(filesWith("unseen"))) {
      write({ ...filesWith("reviewed"), [file]: content });
      const { output, done } = await project.drover("up", "--yes", "--plan", "review.json");
      expect([file, done, output]).toEqual([file, [], expect.stringContaining(CHANGED)]);
    }
  });

  test("are refused when the edit comes after the confirmation", async () => {
    project.configure({ cluster: { hooks: { beforeUp: "echo 'more: 1' >> addons/values.yaml" } } });
    const { output, done } = await project.drover("up", "--yes");
    project.configure({ cluster: { hooks: undefined } });
    expect([done, output]).toEqual([[], expect.stringContaining(CHANGED)]);
  });

  test("are not applied when a chart is edited while the nodes are worked on", async () => {
    project.configure({ cluster: { nodes: 4 } });
    project.stepFaults({ step: "registration", node: "dev-w03", mode: "hang" });
    const running = project.drover("up", "--yes");
    await until(() =>
      project.vcenter.journal().some(({ action, name }) => `${action} ${name}` === "registration dev-w03"),
    );
    write(filesWith("unseen"));
    project.stepFaults();
    const { output, journal } = await running;
    expect(output).toContain("addons/store has been edited since this run began");
    const applied = journal.filter(({ action }) => /^update-(ConfigMap|Release)/.test(action));
    expect(applied.map(({ detail }) => detail)).toEqual([
      expect.objectContaining({ data: { word: "reviewed" } }),
    ]);
  });

  test("can't slip through a review that has no record of them, as release 0.1.0 saved it", async () => {
    const fingerprint = { config: "0123456789ab", state: "0123456789ab", steps: "0123456789ab" };
    const review = { operation: "up", cluster: "dev", risk: "low", changes: [], resources: [], fingerprint };
    write({ "review.json": JSON.stringify(review) });
    const { output, done } = await project.drover("up", "--yes", "--plan", "review.json");
    expect([done, output]).toEqual([[], expect.stringContaining("an earlier release of drover made it")]);
  });

  test("are applied by up --plan once they are as they were reviewed", async () => {
    write({ "addons/shop.yaml": settings("last") });
    const { stdout } = await project.drover("preview", "--save", "review.json");
    expect(stdout).toMatch(/addon-ConfigMap\/a +update +low .* data.word changes/);
    const { done } = await project.drover("up", "--yes", "--plan", "review.json");
    expect(done).toContain("update-Release addon-store");
  });
});
