import { execa } from "execa";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { cloudProviderObjects } from "../../src/render/cloud-provider.js";
import { imagesIn } from "../../src/render/objects.js";
import { specWith } from "../support/specs.js";

const CLOUD = { server: "vc.example.com", user: "CORP\\k8s", password: 'a"b\\c;#d ' };

function objectsWith(cloud: object = {}, cluster: object = {}) {
  return cloudProviderObjects(specWith({ cloudProvider: { ...CLOUD, ...cloud }, ...cluster }), "1.33.4");
}

/** git reads the syntax that the driver's parser follows. */
async function csiSetting(objects, key: string) {
  const { data } = objects.find(({ metadata }) => metadata.name === "vsphere-config-secret");
  return (
    await execa("git", ["config", "--file", "-", "--get", key], { input: atob(data["csi-vsphere.conf"]) })
  ).stdout;
}

test("the login survives the quoting of the driver's file", async () => {
  expect(await csiSetting(objectsWith(), "VirtualCenter.vc.example.com.user")).toBe(CLOUD.user);
  expect(await csiSetting(objectsWith(), "VirtualCenter.vc.example.com.password")).toBe(CLOUD.password);
});

test("a new login changes the two Secrets and nothing else", () => {
  const before = objectsWith().map((object) => JSON.stringify(object));
  const changed = objectsWith({ user: "b@c", password: "other" }).filter(
    (object) => !before.includes(JSON.stringify(object)),
  );
  expect(changed.map(({ kind }) => kind)).toEqual(["Secret", "Secret"]);
});

test("a long name still gives a cluster id that vCenter takes", async () => {
  const id = (name: string) => csiSetting(objectsWith({}, { name }), "Global.cluster-id");
  const long = "a".repeat(55);
  expect(await id("prod")).toBe("prod.k8s.example.com");
  expect(await id(`${long}1`)).toHaveLength(64);
  expect(await id(`${long}1`)).not.toBe(await id(`${long}2`));
});

test("the CPI follows the cluster's minor version, and never takes the endpoint for a node's address", () => {
  const objects = objectsWith({ csi: false });
  expect(imagesIn(objects)).toEqual(["registry.k8s.io/cloud-pv-vsphere/cloud-provider-vsphere:v1.33.0"]);
  const { nodes } = parse(objects.find(({ kind }) => kind === "ConfigMap").data["vsphere.conf"]);
  expect(nodes).toMatchObject({
    internalNetworkSubnetCidr: "10.20.0.0/24",
    excludeInternalNetworkSubnetCidr: "10.20.0.10/32",
  });
});
