// A cluster of three masters and a worker, which each test harms and then cures.
import { afterAll, beforeAll, expect } from "vitest";
import { type InsideOptions, type LabProject, TestLab } from "../support/lab.js";
import { runRemedy } from "./remedies.js";

export const MASTERS = ["dev-m01", "dev-m02", "dev-m03"];
const SLOWLY = { timeout: 180_000, interval: 2000 };

export class Patient {
  lab: TestLab;
  project: LabProject;

  /** Call it in a `describe`. */
  constructor() {
    beforeAll(async () => {
      this.lab = await TestLab.up();
      const timeouts = { boot: "1m", join: "5m", ready: "3m" };
      this.project = await this.lab.project({ cluster: { nodes: 4, timeouts, drain: { timeout: "15s" } } });
      await this.project.up();
      await this.project.saveKubeconfig();
    });
    afterAll(() => this.lab?.down());
  }

  /** `words` are parted by spaces. */
  kubectl = (words: string) => this.project.kubectl(...words.split(" "));

  remedy = (heading: string, options?: InsideOptions) => runRemedy(this.lab, this.project, heading, options);

  status = async () => {
    const { stdout, output, exitCode } = await this.project.drover("status", "--json");
    expect(stdout, output).not.toBe("");
    const status = JSON.parse(stdout);
    expect(exitCode).toBe(status.problems.length > 0 ? 1 : 0);
    return status;
  };

  /** Waits until `status` names each of these. */
  expectProblems = async (...patterns: RegExp[]) => {
    const wanted = expect.arrayContaining(patterns.map((pattern) => expect.stringMatching(pattern)));
    await expect.poll(async () => (await this.status()).problems, SLOWLY).toEqual(wanted);
  };

  expectHealthy = async () => {
    await expect.poll(async () => (await this.status()).problems, SLOWLY).toEqual([]);
  };

  expectNoChanges = async () => {
    expect((await this.project.preview("--expect-no-changes")).changes).toEqual([]);
  };
}
