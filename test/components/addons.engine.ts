import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { afterAll, beforeAll, expect, test } from "vitest";
import { stringify } from "yaml";
import { Project, type Run } from "../support/engine.js";
import { describeUnless, missingPrograms } from "../support/needs.js";

const PASSWORD = "vcenter-password-4711";
const NETWORK = {
  name: "net",
  chart: "net",
  repo: "https://charts.invalid",
  version: "1.0.0",
  podNetwork: true,
};
const SHOP = { name: "shop", manifests: "addons/shop.yaml" };
const LAST = { name: "last", chart: "oci://charts.invalid/last", version: "1.0.0" };

describeUnless(await missingPrograms("pulumi"), "a cluster with add-ons and the cloud provider", () => {
  let project: Project;

  function writeShop(version: string) {
    const objects = [
      { apiVersion: `shop.test/${version}`, kind: "Shelf", metadata: { name: "top", namespace: "shop" } },
      { apiVersion: "v1", kind: "Namespace", metadata: { name: "shop" } },
    ];
    writeFileSync(join(project.folder, SHOP.manifests), objects.map((each) => stringify(each)).join("---\n"));
  }

  const briefingOf = ({ journal }: Run) => journal.find(({ action }) => action === "members").detail.briefing;

  beforeAll(async () => {
    const cloudProvider = {
      server: "vcenter.invalid",
      user: "k8s@vsphere.local",
      password: PASSWORD,
      csi: false,
    };
    project = await Project.create({
      cluster: { podNetwork: "none", addons: [NETWORK, SHOP, LAST], cloudProvider },
    });
    mkdirSync(join(project.folder, "addons"));
  });
  afterAll(() => project?.dispose());

  test("is refused, before any VM is cloned, while a manifest is missing", async () => {
    const run = await project.failingUp();
    expect(run.output).toContain("cluster.addons.1.manifests: there is no addons/shop.yaml");
    expect(run.done).toEqual([]);
  });

  test("gets its members, then its pod network, Ready nodes and the rest, even one step at a time", async () => {
    writeShop("v1beta1");
    const run = await project.up("--parallel", "1");
    const { done } = run;
    expect(done.slice(done.indexOf("members"))).toEqual([
      "members",
      "create-Release addon-net",
      "network",
      "create-Namespace shop",
      "create-Shelf top",
      "create-Release addon-last",
    ]);
    expect(briefingOf(run)).toMatchObject({ hasPodNetwork: false, spec: { cloudProvider: { csi: false } } });
    const written = JSON.stringify([briefingOf(run), await project.resources()]);
    expect([PASSWORD, btoa(PASSWORD)].filter((secret) => written.includes(secret))).toEqual([]);
  });

  test("has its pod network mended while a node fails, and its other add-ons left alone", async () => {
    project.configure({
      cluster: { nodes: 4, addons: [{ ...NETWORK, version: "1.0.1" }, SHOP, { ...LAST, version: "2.0.0" }] },
    });
    project.stepFaults({ step: "registration", node: "dev-w03", mode: "fail" });
    const { done } = await project.failingUp("--continue-on-error").finally(() => project.stepFaults());
    expect(done.filter((line) => line.includes("Release"))).toEqual(["update-Release addon-net"]);
  });

  test("leaves its charts out of a run on request, as when their repository is down", async () => {
    const env = { ...project.variables, PULUMI_OPTION_EXCLUDE: "**:Release::*" };
    const { stdout } = await execa("drover", ["preview", "--json"], {
      cwd: project.folder,
      env,
      extendEnv: false,
    });
    expect(stdout).toContain("dev-w03");
    expect(stdout).not.toContain("addon-last");
    expect((await project.drover("preview", "--json")).stdout).toContain("addon-last");
  });

  test("keeps an object that moves to another add-on and API version", async () => {
    writeShop("v1");
    project.configure({ cluster: { addons: [NETWORK, { ...SHOP, name: "store" }, LAST] } });
    const { done } = await project.up();
    expect(done.filter((line) => /Shelf|Namespace/.test(line))).toEqual(["update-Shelf top"]);
  });

  test("loses a node whose volume was detached after the state had learnt of it", async () => {
    const disk = project.vcenter.attachDisk("dev-w03");
    await project.refresh("--target", "**:VirtualMachine::dev-w03");
    project.vcenter.detachDisk("dev-w03", disk);
    project.configure({ cluster: { nodes: 3 } });
    const run = await project.drover("up", "--yes");
    expect(run.exitCode, run.output).toBe(0);
    expect(run.output).toContain("Refreshing dev-w03");
    expect(run.done).toContain("delete dev-w03");
    expect(briefingOf(run).hasPodNetwork).toBe(true);
  });

  test("drops nothing from the state when its guard refuses a destroy", async () => {
    const before = (await project.resources()).length;
    project.stepFaults({ step: "volumes", mode: "fail" });
    const run = await project.pulumi("destroy", "--yes", "--skip-preview");
    project.stepFaults();
    expect(run.output).toContain("injected fault: volumes");
    expect(await project.resources()).toHaveLength(before);
  });

  test("keeps its CSI driver while a guard finds a volume attached, and then lets it go", async () => {
    const hasDriver = async () => (await project.resources()).some(({ urn }) => urn.includes("::cloud-"));
    project.configure({ cluster: { cloudProvider: undefined } });
    project.stepFaults({ step: "volumes", mode: "fail" });
    expect((await project.failingUp()).output).toContain("injected fault: volumes");
    project.stepFaults();
    expect(await hasDriver()).toBe(true);
    await project.up();
    expect(await hasDriver()).toBe(false);
  });

  test("is destroyed with no call to Kubernetes, and a disk that the state never saw is detached", async () => {
    project.vcenter.attachDisk("dev-w01");
    const { done, exitCode, output } = await project.drover("destroy", "--yes");
    expect(exitCode, output).toBe(0);
    expect(done.slice(0, 2)).toEqual(["volumes", "volumes"]);
    expect(done.slice(2).sort()).toEqual([
      "delete dev-m01",
      "delete dev-w01",
      "delete dev-w02",
      "detach dev-w01",
    ]);
  });
});
