import { afterAll, beforeAll, expect, test } from "vitest";
import { apply, drover, fetchFrom, startPod } from "../cluster/checks.js";
import { type LabProject, missingLab, TestLab } from "../support/lab.js";
import { describeUnless } from "../support/needs.js";

const extras = { machines: true };
const SOON = { timeout: 3 * 60_000, interval: 1000 };

describeUnless(await missingLab(extras), "a NetworkPolicy, on a worker with a kernel of its own", () => {
  let lab: TestLab;
  let project: LabProject;
  let shop: string;
  /** From a pod on another node, and from that node itself. */
  const reaches = async () => {
    const answers = [
      fetchFrom(project, "client", shop),
      lab.console("dev-w01", `curl -sS -m 5 http://${shop}`).catch(String),
    ];
    return (await Promise.all(answers)).map((answer) => answer === "shop");
  };
  const allow = (...ingress: object[]) =>
    apply(project, {
      apiVersion: "networking.k8s.io/v1",
      kind: "NetworkPolicy",
      metadata: { name: "shop" },
      spec: { podSelector: { matchLabels: { run: "shop" } }, policyTypes: ["Ingress"], ingress },
    });

  beforeAll(async () => {
    lab = await TestLab.up(extras);
    const groups = {
      worker: { count: 1 },
      vm: { count: 1, cpus: 1, memory: "2Gi", template: "vm-cloud", networkOffset: 60 },
    };
    const timeouts = { boot: "20m", join: "30m", ready: "20m" };
    project = await lab.project({ cluster: { masters: 1, nodes: undefined, groups, timeouts } });
    await project.up();
    [shop] = await Promise.all([
      startPod(project, "shop", "dev-vm01"),
      startPod(project, "client", "dev-w01"),
    ]);
  });
  afterAll(() => lab?.down());

  test("refuses what it denies by default, and lets through what it allows", async () => {
    await expect.poll(reaches, SOON).toEqual([true, true]);
    await allow();
    await expect.poll(reaches, SOON).toEqual([false, false]);
    await allow({ from: [{ podSelector: { matchLabels: { run: "client" } } }] });
    await expect.poll(reaches, SOON).toEqual([true, false]);
  });

  test("is ignored once networkPolicy is off, which is of high risk, and status says so", async () => {
    project.configure({ cluster: { networkPolicy: false } });
    const refused = await project.drover("up", "--yes", "--max-risk", "medium");
    expect([refused.exitCode === 0, refused.output]).toEqual([
      false,
      expect.stringContaining("the cluster has some"),
    ]);
    await project.up();
    await expect.poll(reaches, SOON).toEqual([true, true]);
    expect((await drover(project, "status")).output).toMatch(/drover enforces none of them.*Healthy/s);
  });

  test("acts again when that is taken back, of which a plain up warns", async () => {
    project.configure({ cluster: { networkPolicy: undefined } });
    expect((await project.up()).output).toContain(
      "High risk: NetworkPolicies begin to be enforced; the cluster has some",
    );
    await expect.poll(reaches, SOON).toEqual([true, false]);
  });
});
