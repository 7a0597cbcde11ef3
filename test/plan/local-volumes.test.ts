import { expect, test } from "vitest";
import { pinnedClaims } from "../../src/plan/local-volumes.js";

const NODE = { name: "w1", labels: { "kubernetes.io/hostname": "w1", zone: "a", disk: "ssd" } };
const CLAIM = ["the claim shop/db (volume pv)"];
const [local, hostPath, csi] = [{ local: {} }, { hostPath: {} }, { csi: {} }];

const among = (key, ...values) => ({ matchExpressions: [{ key, operator: "In", values }] });
const volume = (source, term, phase = "Bound") => ({
  metadata: { name: "pv" },
  spec: {
    ...source,
    claimRef: { namespace: "shop", name: "db" },
    nodeAffinity: term && { required: { nodeSelectorTerms: [term] } },
  },
  status: { phase },
});

test.each([
  ["a local volume, by host name", volume(local, among("kubernetes.io/hostname", "w1"))],
  [
    "a hostPath volume, by the Node's name",
    volume(hostPath, { matchFields: among("metadata.name", "w1").matchExpressions }),
  ],
  ["a local volume, by any label", volume(local, among("disk", "ssd"))],
  ["a driver's volume, by a label of its own", volume(csi, among("topology.example.com/node", "w1"))],
])("%s is pinned", (_, pinned) => {
  expect(pinnedClaims([pinned], NODE)).toEqual(CLAIM);
});

test.each([
  ["another node's volume", volume(local, among("kubernetes.io/hostname", "w10"))],
  ["a driver's volume in the node's zone", volume(csi, among("zone", "a"))],
  ["a volume that waits for its claim", volume(local, among("disk", "ssd"), "Available")],
  ["a volume that is being deleted with its claim", volume(local, among("disk", "ssd"), "Released")],
])("%s is not", (_, other) => {
  expect(pinnedClaims([other], NODE, ["shop/db"])).toEqual([]);
});

test("a hostPath volume with no affinity lies where its pod runs", () => {
  expect(pinnedClaims([volume(hostPath)], NODE, ["shop/db"])).toEqual(CLAIM);
  expect(pinnedClaims([volume(hostPath)], NODE, ["shop/other"])).toEqual([]);
});

test("a retained volume still holds its data", () => {
  const retained = volume(
    { ...local, persistentVolumeReclaimPolicy: "Retain" },
    among("disk", "ssd"),
    "Released",
  );
  expect(pinnedClaims([retained], NODE)).toEqual(["the volume pv (retained from the claim shop/db)"]);
});
