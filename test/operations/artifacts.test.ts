import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, join } from "node:path";
import { execa } from "execa";
import { expect, onTestFinished, test, vi } from "vitest";
import { loadStackFile } from "../../src/config/index.js";
import { CHECKOUT } from "../../src/lab/shell.js";
import { kubernetes } from "../../src/lab/supply/kubernetes.js";
import { obtain } from "../../src/lab/supply/obtain.js";
import { KUBERNETES_VERSIONS } from "../../src/lab/supply/recipes.js";
import { messageOf } from "../../src/model/errors.js";
import { pinsOf } from "../../src/model/releases.js";
import { artifacts } from "../../src/operations/artifacts.js";
import { prepareSystem } from "../../src/registration/provision.js";
import { kubeadmImages } from "../../src/render/images.js";
import { clusterConfiguration } from "../../src/render/kubeadm.js";
import { drover } from "../clients/cli.js";
import { TESTED_VERSION } from "../support/lab.js";
import { localNode } from "../support/local-node.js";
import { describeUnless } from "../support/needs.js";
import { RECIPIENT, specWith } from "../support/specs.js";

const VERSIONS = [...new Set([...KUBERNETES_VERSIONS, TESTED_VERSION])];
const kubeadm: Record<string, string> = {};
async function findKubeadm(): Promise<undefined> {
  for (const version of VERSIONS) kubeadm[version] = join(await obtain(kubernetes(version)), "kubeadm");
}

describeUnless(await findKubeadm().catch(messageOf), "beside the real kubeadm", () => {
  const own = { dns: { imageTag: "v9" }, etcd: { local: { imageRepository: "etcd.example.com" } } };
  const clusters = [
    {},
    { imageRepository: "registry.example.com/k8s" },
    { kubeadm: own },
    { kubeadm: { dns: { disabled: true }, proxy: { disabled: true } } },
  ];

  test.for(VERSIONS.flatMap((version) => clusters.map((cluster) => ({ version, cluster }))))(
    "the images of $version with $cluster are the same",
    async ({ version, cluster }) => {
      const spec = specWith(cluster);
      const folder = mkdtempSync(join(tmpdir(), "drover-artifacts-"));
      onTestFinished(() => rmSync(folder, { recursive: true }));
      const config = join(folder, "kubeadm.json");
      writeFileSync(config, JSON.stringify(clusterConfiguration(spec, version)));
      const { stdout } = await execa(kubeadm[version], ["config", "images", "list", "--config", config]);
      expect(kubeadmImages(spec, version, pinsOf(version)).images).toEqual(stdout.split("\n"));
    },
  );

  test("a kubeadm is asked only if it is the cluster's", async () => {
    const spec = specWith({ kubernetesVersion: "1.33.4" });
    expect(await artifacts(spec, { kubeadm: kubeadm["1.33.4"] })).toEqual(await artifacts(spec));
    await expect(artifacts(spec, { kubeadm: kubeadm["1.34.3"] })).rejects.toThrow(
      "is v1.34.3, and the cluster is v1.33.4",
    );
  });
});

test("no tag is guessed for another version", async () => {
  const { images, gaps } = await artifacts(specWith({ kubernetesVersion: "1.34.9" }));
  expect(images).toContain("registry.k8s.io/kube-apiserver:v1.34.9");
  expect(images.filter((image) => /etcd|coredns/.test(image))).toEqual([]);
  expect(gaps).toEqual([expect.stringContaining("registry.k8s.io/etcd")]);
});

test("the packages are those that the nodes' scripts install", async () => {
  const node = localNode({ "apt-get": "" });
  const spec = specWith({ kubernetesVersion: "1.31.14", backups: { to: "/mnt", recipients: [RECIPIENT] } });
  const script = vi.spyOn(node.host, "script").mockRejectedValue(new Error("enough"));
  Object.assign(node.host.peer, { role: "master" });
  await expect(prepareSystem(node.host, spec, "1.31.14")).rejects.toThrow("enough");
  const folder = join(CHECKOUT, "src/registration/node");
  const scripts = readdirSync(folder, { recursive: true, encoding: "utf8" })
    .filter((name) => name.endsWith(".sh"))
    .map((name) => readFileSync(join(folder, name), "utf8"))
    .join("");
  const named = [
    ...script.mock.calls[0][1].PACKAGES.split("\n").map((line) => line.split(" ")[1]),
    ...[...scripts.matchAll(/install_packages "?([a-z][a-z/ -]*[a-z])/g)].flatMap(([, list]) =>
      list.split(" "),
    ),
  ].flatMap((name) => name.split("/").slice(0, 2));
  const { apt, dnf } = (await artifacts(spec)).packages;
  expect(new Set([...apt, ...dnf])).toEqual(new Set(named));
});

test("the runtime's archives are listed under their makers' names, at the version that the file or its Kubernetes asks for", async () => {
  const names = async (cluster) =>
    (await artifacts(specWith(cluster))).archives.map((path) => basename(path));
  expect(await names({ kubernetesVersion: "1.34.3" })).toEqual(
    expect.arrayContaining([
      "containerd-2.1.9-linux-amd64.tar.gz",
      "runc.amd64",
      "cni-plugins-linux-amd64-v1.9.1.tgz.sha256",
    ]),
  );
  expect(await names({ containerdVersion: "2.4.2" })).toContain(
    "containerd-2.4.2-linux-amd64.tar.gz.sha256sum",
  );
});

test.for([
  ["cilium", "cilium"],
  ["calico", "crd.projectcalico.org.v1", "tigera-operator"],
])(
  "the example %s needs its chart and no flannel, and is told of the chart's images",
  async ([name, ...wanted]) => {
    const { charts, images, gaps } = await artifacts(
      loadStackFile(join(CHECKOUT, `examples/addons/Pulumi.${name}.yaml`)),
    );
    expect(charts).toMatchObject(wanted.map((chart) => ({ chart })));
    expect(images.filter((image) => image.includes("flannel"))).toEqual([]);
    expect(gaps).toEqual(wanted.map((chart) => expect.stringContaining(`the images of the chart ${chart}`)));
  },
);

test("the CLI prints a kind and an item on each line", async () => {
  const { stdout, stderr } = await drover(["artifacts", "-f", "examples/addons/Pulumi.storage.yaml"], {
    cwd: CHECKOUT,
  });
  expect(stderr).toBe("");
  expect(stdout.split("\n")).toEqual(
    expect.arrayContaining([
      "image   registry.k8s.io/csi-vsphere/driver:v3.6.0",
      "binary  release/v1.36.8/bin/linux/amd64/kubelet.sha256",
      "apt     keepalived",
      "plugin  command 1.2.1",
    ]),
  );
});
