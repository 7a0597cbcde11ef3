import { join } from "node:path";
import { cached, contents } from "../cache.js";
import { GATEWAY, type LabRecord, MIRROR_PORT, type Template } from "../folder.js";
import { asset, run } from "../shell.js";
import { obtain } from "../supply/obtain.js";
import * as recipes from "../supply/recipes.js";
import { debianRoots } from "./debian.js";
import { buildImages } from "./images.js";

/** What a booted guest has that a real node would not. */
export const GUEST_STAND_INS = [
  "virtual machines and VMware Tools: system containers on this machine's kernel",
  "container images: assembled here, around the real Kubernetes programs and flanneld",
  "etcd 3.6, CoreDNS 1.12: etcd 3.5 and CoreDNS 1.8 under their tags",
  "pause, flannel's CNI plugin: the lab's own small programs",
];

function layer(name: string, kubernetes = ""): Promise<string> {
  const script = asset("templates/layer.sh");
  const args = [name, GATEWAY, `http://${GATEWAY}:${MIRROR_PORT}`, kubernetes];
  const inputs = [args, contents(script), contents(asset("templates/files"))];
  return cached({ name: `template-${name}`, inputs }, (folder) => run(["bash", script, folder, ...args]));
}

/** Builds whatever the cache lacks of the templates and the mirror's content. */
export async function buildTemplates(): Promise<LabRecord> {
  const kubernetes: Record<string, string> = {};
  for (const version of recipes.KUBERNETES_VERSIONS) {
    kubernetes[version] = await obtain(recipes.kubernetes(version));
  }
  const debian = await debianRoots();
  const images = await buildImages(join(debian, "kube"), kubernetes);

  const kube = async (name: string): Promise<Template> => ({
    layers: [await layer(name, kubernetes[recipes.KUBERNETES_VERSION]), join(debian, "kube")],
    images: join(images, "containerd"),
    networkCard: "ens192",
  });
  const bare = { layers: [await layer("bare"), join(debian, "bare")], networkCard: "enp11s0" };
  return {
    templates: { kube: await kube("kube"), "kube-next": await kube("kube-next"), bare },
    mirror: { kubernetes, apt: join(debian, "debian"), images: join(images, "layout") },
  };
}
