import { describe, expect, it } from "vitest";
import { resolveSpec } from "../../src/config/index.js";
import { SEALED } from "../../src/plan/fingerprint.js";
import { problemsOf } from "../support/problems.js";
import { SITE } from "../support/specs.js";
import { type Keys, secure, stackOf } from "./stacks.js";

const SECRET = secure("hunter2");
const CLUSTER = { name: "prod", masters: 1, nodes: 3 };

describe("a secret at a key that is stored in the clear", () => {
  it.each<[string, Keys, Keys?]>([
    ["cluster.worker.annotations.x-token", { worker: { annotations: { "x-token": SECRET } } }],
    ["cluster.overrides.prod-w01.labels.a", { overrides: { "prod-w01": { labels: { a: SECRET } } } }],
    ["cluster.master.taints.0", { master: { taints: secure("a=hunter2:NoSchedule") } }],
    ["cluster.name", { name: SECRET }],
    ["cluster.renew", { renew: SECRET }],
    ["cluster.hooks.afterUp.0", { hooks: { after_up: [SECRET] } }],
    ["cluster.kubeadm.etcd.local.dataDir", { kubeadm: { etcd: { local: { dataDir: SECRET } } } }],
    ["env.tags.team.0", {}, { tags: { team: SECRET } }],
    ["env.customAttributes.owner", {}, { customAttributes: { owner: SECRET } }],
    ["env.template", {}, { template: SECRET }],
    ["env.pools.0.zone", {}, { pools: [{ ...SITE.pools[0], zone: SECRET }] }],
    ["env.vaultAddress", {}, { vaultAddress: secure("https://hunter2.example.com") }],
  ])("is refused by drover plan and by the program: %s", (key, cluster, env) => {
    const stack = stackOf(cluster, env);
    for (const problems of [problemsOf(() => stack.plan()), problemsOf(() => stack.spec())]) {
      expect(problems).toMatchObject([
        { key, line: expect.any(Number), message: expect.stringContaining("clear") },
      ]);
      expect(JSON.stringify(problems)).not.toContain("hunter2");
    }
  });

  it("is refused when a program copies it from its config into an argument", () => {
    const stack = { file: stackOf().file, project: "drover", secrets: { "drover:token": "hunter2" } };
    const resolve = (keys: Keys) => resolveSpec({ env: SITE, cluster: { ...CLUSTER, ...keys } }, { stack });
    expect(problemsOf(() => resolve({ worker: { annotations: { auth: "Bearer hunter2" } } }))).toMatchObject([
      { key: "cluster.worker.annotations.auth" },
    ]);
    expect(resolve({ cloudInit: { token: "hunter2" } }).groups[0]?.cloudInit).toEqual({ token: "hunter2" });
  });

  it("is refused when Pulumi knows of a secret that the stack file does not have", () => {
    const { file } = stackOf({ masters: 1, nodes: 3 });
    const resolve = (keys: Keys) => {
      const cluster = { ...CLUSTER, ...keys };
      const stack = { file, project: "drover", secrets: { "drover:cluster": JSON.stringify(cluster) } };
      return resolveSpec({ env: SITE, cluster }, { file, stack });
    };
    expect(problemsOf(() => resolve({ worker: { annotations: { auth: "hunter2" } } }))).toMatchObject([
      { message: expect.stringMatching(/one of cluster.worker.annotations.auth$/) },
    ]);
    expect(resolve({ kubeProxy: { token: "hunter2" } }).secrets?.sealed).toHaveProperty("kubeProxy");
  });
});

it("a file can't hold the text that stands for a secret", () => {
  expect(problemsOf(() => stackOf({ cloudInit: { a: SEALED } }).plan())).toMatchObject([
    { key: "cluster.cloudInit.a" },
  ]);
});
