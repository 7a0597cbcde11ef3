import { mkdir } from "node:fs/promises";
import { basename, join } from "node:path";
import { cached, contents } from "../cache.js";
import { asset, run } from "../shell.js";
import { obtain } from "../supply/obtain.js";
import * as recipes from "../supply/recipes.js";
import { etcdPrograms } from "./debian.js";
import { addImage, type Descriptor, writeIndex } from "./oci.js";

const OTHER_IMAGES = [
  `ghcr.io/flannel-io/flannel:v${recipes.FLANNEL_VERSION}`,
  "ghcr.io/flannel-io/flannel-cni-plugin:v1.9.1-flannel1",
  "lab.invalid/busybox:1",
];
const ENTRYPOINTS: Record<string, string> = {
  pause: "/pause",
  coredns: "/coredns",
  flannel: "/opt/bin/flanneld",
};
const SOURCES = ["image.sh", "import-images.sh"].concat(
  ["etcd.sh", "coredns.sh", "flannel-cni.py", "pause.c"].map((name) => `files/${name}`),
);

/** One image under all its names. `kind` is the last part of its repository. */
interface Image {
  kind: string;
  programs: string;
  names: string[];
}

async function listImages(kubernetes: Record<string, string>): Promise<Image[]> {
  const programsByKind: Record<string, string> = {
    etcd: await etcdPrograms(),
    coredns: await obtain(recipes.coredns),
    flannel: await obtain(recipes.flanneld),
  };
  const images = new Map<string, Image>();
  const add = (name: string, release = ""): void => {
    const kind = basename(name).replace(/:.*/, "");
    const programs = kind.startsWith("kube-") ? release : (programsByKind[kind] ?? "");
    const names = [...(images.get(kind + programs)?.names ?? []), name];
    images.set(kind + programs, { kind, programs, names });
  };
  for (const [version, release] of Object.entries(kubernetes)) {
    const list = [join(release, "kubeadm"), "config", "images", "list", `--kubernetes-version=v${version}`];
    for (const name of (await run(list)).split("\n")) add(name, release);
  }
  for (const name of OTHER_IMAGES) add(name);
  return [...images.values()];
}

/** A folder with every image twice: as the OCI layout `layout`, and unpacked in the root `containerd`. */
export async function buildImages(debianRoot: string, kubernetes: Record<string, string>): Promise<string> {
  const images = await listImages(kubernetes);
  const inputs = [
    debianRoot,
    images,
    ENTRYPOINTS,
    SOURCES.map((file) => contents(asset(`templates/${file}`))),
  ];
  return cached({ name: "images", title: "assembling container images", inputs }, async (folder) => {
    const layout = join(folder, "layout");
    const tar = join(folder, "layer.tar");
    const index: Descriptor[] = [];
    await mkdir(layout);
    for (const { kind, programs, names } of images) {
      await run(["bash", asset("templates/image.sh"), tar, debianRoot, kind, programs]);
      index.push(...(await addImage(layout, tar, names, ENTRYPOINTS[kind])));
    }
    await writeIndex(layout, index);
    const isolated = ["unshare", "--mount", "--net", "--pid", "--fork", "--kill-child", "--mount-proc"];
    await run([
      ...isolated,
      "bash",
      asset("templates/import-images.sh"),
      debianRoot,
      layout,
      join(folder, "containerd"),
    ]);
  });
}
