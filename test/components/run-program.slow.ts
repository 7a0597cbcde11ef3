import { expect, onTestFinished, test } from "vitest";
import { Project } from "../support/engine.js";
import { describeUnless, missingPrograms } from "../support/needs.js";

const PROGRAM = `
import { ConfigMap } from "@pulumi/kubernetes/core/v1/configMap.js";
import * as pulumi from "@pulumi/pulumi";
import { Cluster } from "drover";
const config = new pulumi.Config();
const cluster = new Cluster("shop", { env: config.requireObject("env"), ...config.requireObject("cluster") });
new ConfigMap("own", {}, { provider: cluster.provider });
export const { roster, kubeconfig } = cluster.outputs;
`;

describeUnless(await missingPrograms("pulumi"), "`--run-program`", () => {
  test.for(["half-built", "half-changed"])(
    "refreshes and destroys a %s cluster, and runs no step for that",
    async (state) => {
      const project = await Project.create({ program: PROGRAM });
      onTestFinished(() => project.dispose());
      if (state === "half-changed") await project.up();
      project.configure({ cluster: { master: { labels: { tier: "a" } } } });
      project.stepFaults({ step: "registration", node: "dev-m01", mode: "fail" });
      await project.failingUp();
      project.stepFaults();
      project.configure({ cluster: { nodes: 4 } });
      const before = (await project.preview()).changes.filter((line) => !line.includes("workloads"));
      const records = async () =>
        (await project.resources("--show-secrets"))
          .filter(({ type }) => /^(drover|command):/.test(type))
          .map(({ urn, custom, inputs, outputs = {} }) => [
            urn,
            custom ? [inputs.stdin, outputs.stdin, outputs.stdout] : outputs,
          ])
          .sort();
      const stored = await records();

      expect((await project.refresh("--run-program")).done).toEqual([]);
      expect(await records(), "a refresh is no run").toEqual(stored);
      expect((await project.preview()).changes.filter((line) => !line.includes("workloads"))).toEqual(before);
      const { done } = await project.destroy("--run-program");
      if (state === "half-changed")
        expect(done.shift(), "a workload goes first").toBe("delete-ConfigMap own");
      expect(done.filter((line) => !/^(delete dev-|volumes)/.test(line))).toEqual([]);
      expect([project.vcenter.machines.all(), await project.resources()]).toEqual([[], []]);
    },
  );
});
