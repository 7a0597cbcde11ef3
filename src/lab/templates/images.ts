import { basename, join } from "node:path";
import { groupBy } from "../../model/lookup.js";
import { metallbImage } from "../../render/load-balancer.js";
import { METRICS_SERVER_IMAGE } from "../../render/metrics.js";
import { POLICY_CONTROLLER_IMAGE } from "../../render/network-policy.js";
import { cached, contents } from "../cache.js";
import { asset, run } from "../shell.js";
import { coredns, etcd } from "../supply/kubernetes.js";
import { obtain } from "../supply/obtain.js";
import * as recipes from "../supply/recipes.js";
import { etcdPrograms } from "./debian.js";
import { addImage, addLayer, type Descriptor, writeIndex } from "./oci.js";

const ENTRYPOINTS: Record<string, string> = {
  pause: "/pause",
  coredns: "/coredns",
  "old-coredns": "/coredns",
  controller: "/controller",
  speaker: "/speaker",
  "metrics-server": "/metrics-server",
  flannel: "/opt/bin/flanneld",
};
const SOURCES = [
  "image.sh",
  ...["etcd.sh", "coredns.sh", "flannel-cni.py", "pause.c"].map((name) => `files/${name}`),
];

/** `kind` says what image.sh puts in it, and `programs` is the folder that it takes them from. */
export interface Image {
  name: string;
  kind: string;
  programs?: string;
}

/** The images that a release's kubeadm names. The templates' own versions share an older etcd and CoreDNS, which need no compiling. */
export async function kubeadmImages(version: string, release: string): Promise<Image[]> {
  const isPrebuilt = recipes.KUBERNETES_VERSIONS.includes(version);
  const list = [join(release, "kubeadm"), "config", "images", "list", `--kubernetes-version=v${version}`];
  const images: Image[] = [];
  for (const name of (await run(list)).split("\n")) {
    const [, kind = "", tag = ""] = /^(.+):v?([\d.]+)/.exec(basename(name)) ?? [];
    if (kind === "pause") images.push({ name, kind });
    else if (kind.startsWith("kube-")) images.push({ name, kind, programs: release });
    else if (!isPrebuilt)
      images.push({ name, kind, programs: await obtain(kind === "etcd" ? etcd(tag) : coredns(tag)) });
    else {
      const programs = await (kind === "etcd" ? etcdPrograms() : obtain(recipes.oldCoredns));
      images.push({ name, kind: `old-${kind}`, programs });
    }
  }
  return images;
}

/** The pod network's, and one for test pods. */
export async function otherImages(): Promise<Image[]> {
  const flannel = `ghcr.io/flannel-io/flannel:v${recipes.FLANNEL_VERSION}`;
  return [
    { name: flannel, kind: "flannel", programs: await obtain(recipes.flanneld) },
    { name: "ghcr.io/flannel-io/flannel-cni-plugin:v1.9.1-flannel1", kind: "flannel-cni-plugin" },
    { name: POLICY_CONTROLLER_IMAGE, kind: "idle-netpol" },
    { name: "lab.invalid/busybox:1", kind: "busybox" },
  ];
}

/** The real policy controller. It needs a queue in nftables, which only a VM's own kernel is sure to have. */
export async function machineImages(): Promise<Image[]> {
  return [
    { name: POLICY_CONTROLLER_IMAGE, kind: "netpol", programs: await obtain(recipes.policyController) },
  ];
}

/** MetalLB's and metrics-server's. */
export async function serviceImages(): Promise<Image[]> {
  const programs = await obtain(recipes.metallb);
  return [
    ...(["controller", "speaker"] as const).map((kind) => ({ name: metallbImage(kind), kind, programs })),
    { name: METRICS_SERVER_IMAGE, kind: "metrics-server", programs: await obtain(recipes.metricsServer) },
  ];
}

/** An OCI layout of these images. Those with the same content are one image of several names. */
export function assembleImages(debianRoot: string, images: Image[]): Promise<string> {
  const inputs = [
    debianRoot,
    images,
    ENTRYPOINTS,
    SOURCES.map((file) => contents(asset(`templates/${file}`))),
  ];
  return cached({ name: "images", title: "assembling container images", inputs }, async (layout) => {
    const tar = join(layout, "layer.tar");
    const index: Descriptor[] = [];
    for (const same of groupBy(images, ({ kind, programs }) => `${kind} ${programs}`).values()) {
      const { kind, programs = "" } = same[0] as Image;
      await run(["bash", asset("templates/image.sh"), tar, debianRoot, kind, programs]);
      const entrypoint = ENTRYPOINTS[kind];
      const names = same.map(({ name }) => name);
      index.push(
        ...(await addImage(
          layout,
          [await addLayer(layout, tar)],
          names,
          entrypoint ? { Entrypoint: [entrypoint] } : {},
        )),
      );
    }
    await writeIndex(layout, index);
  });
}

/** A root folder of containerd in which a layout's images are unpacked. */
export async function unpackImages(debianRoot: string, layout: string): Promise<string> {
  const script = asset("templates/import-images.sh");
  const entry = { name: "unpacked", title: "unpacking container images", inputs: [layout, contents(script)] };
  const isolated = ["unshare", "--mount", "--net", "--pid", "--fork", "--kill-child", "--mount-proc"];
  const folder = await cached(entry, (into) =>
    run([...isolated, "bash", script, debianRoot, layout, join(into, "containerd")]),
  );
  return join(folder, "containerd");
}
