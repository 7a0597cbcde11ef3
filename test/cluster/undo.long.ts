import { afterAll, beforeAll, expect, test } from "vitest";
import { type LabProject, missingLab, TestLab } from "../support/lab.js";
import { describeUnless } from "../support/needs.js";
import { awaitBuiltins, awaitPods, containersOn, expectSettled, nodesOf, refusedUp } from "./checks.js";

const NODES = ["dev-m01", "dev-w01", "dev-w02"];

describeUnless(await missingLab(), "edits that fail, and the old file after them", () => {
  let lab: TestLab;
  let project: LabProject;

  /** Every container and service that a restart would change. */
  async function running(): Promise<string[]> {
    const services = "systemctl show --property=MainPID keepalived kubelet containerd";
    const processes = await Promise.all(NODES.map((name) => lab.console(name, services)));
    return [...(await containersOn(lab, NODES)), ...processes];
  }

  async function cordoned(): Promise<string[]> {
    const nodes = await nodesOf(project);
    return NODES.filter((name) => nodes[name].spec.unschedulable);
  }

  async function failWith(edit: Record<string, unknown>): Promise<string> {
    project.configure({ cluster: edit });
    return refusedUp(project);
  }

  async function takeBack(edit: Record<string, unknown>): Promise<void> {
    project.configure({ cluster: Object.fromEntries(Object.keys(edit).map((key) => [key, undefined])) });
    expect((await project.up()).output).not.toContain("draining");
    await expectSettled(lab, project, "m01", "w01", "w02");
  }

  beforeAll(async () => {
    lab = await TestLab.up();
    project = await lab.project({
      cluster: { masters: 1, nodes: 3, certSANs: ["b.lab.test", "a.lab.test"] },
    });
    await project.up();
    await awaitBuiltins(project);
    await awaitPods(project);
  });
  afterAll(() => lab?.down());

  test("new time servers, after certSANs have been reordered, restart nothing", async () => {
    const before = await running();
    project.configure({
      cluster: { certSANs: ["a.lab.test", "b.lab.test"] },
      env: { ntpServers: ["10.77.0.1"] },
    });
    const marks = () => Promise.all(NODES.map((name) => lab.console(name, "cat /etc/drover/applied/time")));
    const former = await marks();
    expect((await project.up()).output).not.toContain("draining");
    for (const mark of await marks()) expect(former).not.toContain(mark);
    expect(await running()).toEqual(before);
  });

  test.each([
    ["a version that can't be downloaded", { kubernetesVersion: "1.34.99" }, /Can't download \S+v1\.34\.99/],
    [
      "a repository that lacks the images",
      { imageRepository: "10.77.0.1:8080/none" },
      /Can't pull 10\.77\.0\.1:8080\/none\//,
    ],
    [
      "a setting that the kubelet refuses",
      { kubelet: { maxPods: -5 } },
      /maxPods .* must not be a negative number/,
    ],
  ])("%s fails before any drain", async (_, edit, cause) => {
    const before = await running();
    const output = await failWith(edit);
    expect(output).toMatch(cause);
    expect(output).not.toContain("draining");
    expect(await cordoned()).toEqual([]);
    await takeBack(edit);
    expect(await running()).toEqual(before);
  });

  test("a setting that ends the kubelet only once it runs is rolled back", async () => {
    const edit = { worker: { kubelet: { kubeReserved: { memory: "plenty" } } } };
    const output = await failWith(edit);
    expect(output).toContain("--kube-reserved value failed to parse");
    expect(output).toContain("The last good settings are back");
    expect(await lab.console("dev-w01", "curl -s http://127.0.0.1:10248/healthz")).toBe("ok");
    expect(await cordoned()).toEqual([]);
    await takeBack(edit);
  });

  test("a flag that crashes the API server is rolled back, without waiting out the timeout", async () => {
    const edit = { kubeadm: { apiServer: { extraArgs: [{ name: "no-such-flag", value: "1" }] } } };
    const output = await failWith(edit);
    expect(output).toContain("kube-apiserver keeps crashing");
    expect(output).toContain("unknown flag: --no-such-flag");
    expect(output).toContain("The last good settings are back");
    expect(await cordoned()).toEqual([]);
    const stored = await project.kubectl(
      "get",
      "configmap",
      "kubeadm-config",
      "-n",
      "kube-system",
      "-o",
      "yaml",
    );
    const files = await lab.console("dev-m01", "cat /etc/drover/kubeadm.yaml /etc/kubernetes/manifests/*");
    expect(stored + files).not.toContain("no-such-flag");
    await takeBack(edit);
  });
});
