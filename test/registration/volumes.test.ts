import { expect, test } from "vitest";
import { awaitVolumesDetached, describeLocalVolumes } from "../../src/registration/volumes.js";

const VSPHERE = "csi.vsphere.vmware.com";

const attachment = (nodeName, persistentVolumeName, attacher = VSPHERE) => ({
  metadata: { name: "csi-1" },
  spec: { attacher, nodeName, source: { persistentVolumeName } },
});

const volume = (spec) => ({ metadata: { name: "pv-data" }, spec, status: { phase: "Bound" } });

const AGENT = {
  metadata: { namespace: "logs", name: "agent-x1" },
  spec: { volumes: [{ name: "buffer", ephemeral: {} }] },
};
const AGENTS_CLAIM = { claimRef: { namespace: "logs", name: "agent-x1-buffer" } };

/** A stand-in for the API, which lists the objects that it is given by their resource. */
const apiWith = (lists) => ({
  get: async (path) => ({ items: lists[/(\w+)(\?|$)/.exec(path)[1]] ?? [] }),
});

test("a node leaves only once its own volumes are detached", async () => {
  const other = attachment("w10", "pv-other");
  const lists = { volumeattachments: [attachment("w1", "pv-data"), other] };
  const events = [];
  setTimeout(() => {
    lists.volumeattachments = [other];
    events.push("detached");
  }, 100);
  await awaitVolumesDetached(apiWith(lists), "w1", 30);
  expect([...events, "left"]).toEqual(["detached", "left"]);
});

test.each([
  ["a disk", VSPHERE, [volume({ accessModes: ["ReadWriteOnce"] })]],
  ["a disk that many may write", VSPHERE, [volume({ accessModes: ["ReadWriteMany"], volumeMode: "Block" })]],
  ["another driver's volume", "csi.example.com", [volume({ accessModes: ["ReadWriteOnce"] })]],
  ["a volume that can't be read", VSPHERE, []],
])("%s that stays attached is named, and stops the removal", async (_, attacher, persistentvolumes) => {
  const api = apiWith({
    volumeattachments: [attachment("w1", "pv-data", attacher)],
    persistentvolumes,
    pods: [AGENT],
  });
  await expect(awaitVolumesDetached(api, "w1", 0)).rejects.toThrow("pv-data would be deleted with the VM");
});

test.each([
  ["file share", VSPHERE, { accessModes: ["ReadWriteMany"] }],
  ["read-only share", "csi.example.com", { accessModes: ["ReadOnlyMany"] }],
  ["scratch disk", VSPHERE, { accessModes: ["ReadWriteOnce"], ...AGENTS_CLAIM }],
])("a DaemonSet's %s, which never detaches, does not", async (_, attacher, spec) => {
  const volumeattachments = [attachment("w1", "pv-data", attacher)];
  const api = apiWith({ volumeattachments, persistentvolumes: [volume(spec)], pods: [AGENT] });
  await expect(awaitVolumesDetached(api, "w1", 0)).resolves.toBeUndefined();
});

test("a local volume holds its node even with the Node deleted, unless it is a pod's scratch space", async () => {
  const term = { matchExpressions: [{ key: "kubernetes.io/hostname", operator: "In", values: ["w1"] }] };
  const local = volume({
    local: {},
    nodeAffinity: { required: { nodeSelectorTerms: [term] } },
    ...AGENTS_CLAIM,
  });
  expect(await describeLocalVolumes(apiWith({ persistentvolumes: [local] }), ["w1", "w2"])).toEqual([
    "w1 holds the claim logs/agent-x1-buffer (volume pv-data), which would be erased with its VM",
  ]);
  expect(await describeLocalVolumes(apiWith({ persistentvolumes: [local], pods: [AGENT] }), ["w1"])).toEqual(
    [],
  );
});
