import { afterAll, beforeAll, expect, test } from "vitest";
import { type LabProject, missingLab, TestLab } from "../support/lab.js";
import { describeUnless } from "../support/needs.js";
import { apply, drover, expectSettled, nodesOf, PATIENCE, refusedUp } from "./checks.js";

const DRIVER = "csi.vsphere.vmware.com";
const HELD = "dev-w03 holds the claim default/db (volume db)";
const machineUrn = (name) =>
  `urn:pulumi:dev::drover::drover:index:Cluster$drover:index:Node$vsphere:index/virtualMachine:VirtualMachine::${name}`;

const volume = (name, accessMode, source) => ({
  apiVersion: "v1",
  kind: "PersistentVolume",
  metadata: { name },
  spec: { capacity: { storage: "1Gi" }, accessModes: [accessMode], ...source },
});

/** The lab has no CSI driver, so the test writes what its attacher would. */
const attached = (name, accessMode, nodeName) => [
  volume(name, accessMode, { csi: { driver: DRIVER, volumeHandle: name } }),
  {
    apiVersion: "storage.k8s.io/v1",
    kind: "VolumeAttachment",
    metadata: { name },
    spec: { attacher: DRIVER, nodeName, source: { persistentVolumeName: name } },
  },
];

describeUnless(await missingLab(), "volumes outlive edits, with no cloudProvider", () => {
  let lab: TestLab;
  let project: LabProject;
  const stored = () => lab.console("dev-w03", "cat /srv/db/rows");
  const cordoned = async () => Object.values(await nodesOf(project)).filter(({ spec }) => spec.unschedulable);

  beforeAll(async () => {
    lab = await TestLab.up();
    project = await lab.project({ cluster: { masters: 1, nodes: 4, drain: { timeout: "20s" } } });
    await project.up();
    await lab.console("dev-w03", "mkdir -p /srv/db; echo orders > /srv/db/rows");
    const term = {
      matchExpressions: [{ key: "kubernetes.io/hostname", operator: "In", values: ["dev-w03"] }],
    };
    const onNode = { local: { path: "/srv/db" }, nodeAffinity: { required: { nodeSelectorTerms: [term] } } };
    const spec = {
      accessModes: ["ReadWriteOnce"],
      resources: { requests: { storage: "1Gi" } },
      volumeName: "db",
    };
    const claim = { apiVersion: "v1", kind: "PersistentVolumeClaim", metadata: { name: "db" }, spec };
    await apply(project, volume("db", "ReadWriteOnce", onNode), claim);
    await project.kubectl("wait", "pv/db", "--for=jsonpath={.status.phase}=Bound", "--timeout=120s");
  });
  afterAll(() => lab?.down());

  test.each([
    [
      "a roll",
      { worker: { template: "kube-next" }, roll: { worker: 1 } },
      { worker: undefined, roll: undefined },
    ],
    ["a smaller count", { nodes: 3 }, { nodes: 4 }],
  ])(
    "%s that would erase a local volume is refused at once, and can be taken back",
    async (_, edit, undo) => {
      project.configure({ cluster: edit });
      expect((await project.pulumi("preview")).output).toContain(HELD);
      const output = await refusedUp(project);
      expect([output.includes(HELD), output.includes("draining")]).toEqual([true, false]);
      project.configure({ cluster: undo });
      await expectSettled(lab, project, "m01", "w01", "w02", "w03");
    },
  );

  test("so is drover replace, with the VM powered off", async () => {
    await lab.powerOff("dev-w03");
    const { output, done } = await project.drover("replace", "dev-w03", "--yes");
    expect([output, done]).toEqual([expect.stringContaining(HELD), []]);
    await lab.powerOn("dev-w03");
    await expect.poll(() => stored().catch(String), PATIENCE).toBe("orders");
  });

  test("and the engine's own --replace, which no plan sees", async () => {
    expect(await refusedUp(project, "--replace", machineUrn("dev-w03"))).toContain(HELD);
    expect([await stored(), await cordoned()]).toEqual(["orders", []]);
  });

  test("localVolumes: discard lets the node go, and a shared volume does not hold it", async () => {
    await apply(project, ...attached("share", "ReadWriteMany", "dev-w03"));
    project.configure({ cluster: { nodes: 3, worker: { localVolumes: "discard" } } });
    expect((await project.up()).done).toEqual(["delete dev-w03"]);
  });

  test("an attached disk stops a destroy", async () => {
    await apply(project, ...attached("archive", "ReadWriteOnce", "dev-w01"));
    const { output, done } = await project.pulumi("destroy", "--yes", "--skip-preview");
    expect([output, done]).toEqual([expect.stringContaining("archive on dev-w01"), []]);
    expect(output).not.toContain("share on");
  });

  test("and the removal of a VM whose Node was deleted by hand", async () => {
    await project.kubectl("delete", "node", "dev-w01");
    project.configure({ cluster: { replace: { "dev-w01": 1 }, drain: { timeout: "5s" } } });
    expect(await refusedUp(project)).toContain("archive would be deleted with the VM");
  });

  test("drover destroy has vCenter detach a disk that the API does not know of", async () => {
    await project.kubectl("delete", "volumeattachment", "archive");
    lab.vcenter.attachDisk("dev-w01");
    const { done } = await drover(project, "destroy", "--yes");
    expect(done.filter((line) => line.endsWith("dev-w01"))).toEqual(["detach dev-w01", "delete dev-w01"]);
  });
});
