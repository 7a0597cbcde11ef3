import { join } from "node:path";
import { runtimeFor } from "../../model/releases.js";
import { cached, contents } from "../cache.js";
import { GATEWAY, type LabRecord, MIRROR_PORT, type Template } from "../folder.js";
import { buildMachines } from "../machines/build.js";
import { asset, run } from "../shell.js";
import { kubernetes } from "../supply/kubernetes.js";
import { obtain } from "../supply/obtain.js";
import { KUBERNETES_VERSION, KUBERNETES_VERSIONS } from "../supply/recipes.js";
import { runtimeArchives } from "./archives.js";
import { debianRoots } from "./debian.js";
import {
  assembleImages,
  type Image,
  kubeadmImages,
  machineImages,
  otherImages,
  serviceImages,
  unpackImages,
} from "./images.js";

/** What a booted guest has that a real node would not. */
export const GUEST_STAND_INS = [
  "virtual machines and VMware Tools: system containers on this machine's kernel, or QEMU for the templates vm-*",
  "container images: assembled here, around the real Kubernetes programs and flanneld",
  `etcd and CoreDNS of Kubernetes ${KUBERNETES_VERSIONS.join(" and ")}: etcd 3.5.16 and CoreDNS 1.8 under their tags`,
  "pause, flannel's CNI plugin: the lab's own small programs",
  "the NetworkPolicy controller: a program that enforces nothing, except on the templates vm-*",
];

/** What a lab has besides its usual templates. */
export interface Extras {
  /** Further versions of Kubernetes for the mirror. */
  kubernetes?: string[];
  /** The templates that are real VMs. */
  machines?: boolean;
  /** The images of MetalLB and metrics-server, for the mirror. */
  services?: boolean;
  /** Further OCI layouts for the mirror. */
  images?: string[];
}

function layer(name: string, kubernetes = ""): Promise<string> {
  const script = asset("templates/layer.sh");
  const args = [name, GATEWAY, `http://${GATEWAY}:${MIRROR_PORT}`, kubernetes];
  const inputs = [args, contents(script), contents(asset("templates/files"))];
  return cached({ name: `template-${name}`, inputs }, (folder) => run(["bash", script, folder, ...args]));
}

/** Builds whatever the cache lacks of the templates and the mirror's content. */
export async function buildTemplates(extras: Extras = {}): Promise<LabRecord> {
  const releases: Record<string, string> = {};
  const imagesOf: Record<string, Image[]> = {};
  const archives: string[] = [];
  for (const version of new Set([...KUBERNETES_VERSIONS, ...(extras.kubernetes ?? [])])) {
    const release = await obtain(kubernetes(version));
    releases[version] = release;
    imagesOf[version] = await kubeadmImages(version, release);
    archives.push(...(await runtimeArchives(runtimeFor(version))));
  }
  const debian = await debianRoots();
  const root = join(debian, "kube");
  const own = [
    ...KUBERNETES_VERSIONS.flatMap((version) => imagesOf[version] ?? []),
    ...(await otherImages()),
  ];
  const layout = await assembleImages(root, own);
  const further: string[] = [];
  for (const [version, images] of Object.entries(imagesOf)) {
    if (!KUBERNETES_VERSIONS.includes(version)) further.push(await assembleImages(root, images));
  }
  // The mirror serves the first image of a name, and the containers have theirs already.
  const first = extras.machines ? [await assembleImages(root, await machineImages())] : [];
  if (extras.services) further.push(await assembleImages(root, await serviceImages()));

  const kube = async (name: string): Promise<Template> => ({
    layers: [await layer(name, releases[KUBERNETES_VERSION]), root],
    images: await unpackImages(root, layout),
    networkCard: "ens192",
  });
  const bare = { layers: [await layer("bare"), join(debian, "bare")], networkCard: "enp11s0" };
  return {
    templates: { kube: await kube("kube"), "kube-next": await kube("kube-next"), bare },
    machines: extras.machines ? await buildMachines() : {},
    mirror: {
      kubernetes: releases,
      archives: [...new Set(archives)],
      apt: join(debian, "debian"),
      images: [...first, layout, ...further, ...(extras.images ?? [])],
    },
  };
}
