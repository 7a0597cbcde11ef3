import { section } from "../model/json.js";
import type { Pins } from "../model/releases.js";
import type { JsonObject, Spec } from "../model/spec.js";

const REGISTRY = "registry.k8s.io";

/** What `kubeadm config images list` prints for this cluster. Those with no known tag are listed apart. */
export function kubeadmImages(
  { imageRepository = REGISTRY, kubeadm }: Spec,
  version: string,
  pins: Partial<Pins> = {},
): { images: string[]; untagged: string[] } {
  const dns = section(kubeadm, "dns");
  const chosen = (name: keyof Pins, own: JsonObject, repository: string) => ({
    name: `${own.imageRepository ?? repository}/${name}`,
    tag: own.imageTag ?? pins[name],
  });
  const programs = ["apiserver", "controller-manager", "scheduler", "proxy"].filter(
    (name) => name !== "proxy" || !section(kubeadm, "proxy").disabled,
  );
  // Only kubeadm's own registry has CoreDNS in a folder.
  const dnsRepository = imageRepository === REGISTRY ? `${REGISTRY}/coredns` : imageRepository;
  const all = [
    ...programs.map((name) => ({ name: `${imageRepository}/kube-${name}`, tag: `v${version}` })),
    ...(dns.disabled ? [] : [chosen("coredns", dns, dnsRepository)]),
    chosen("pause", {}, imageRepository),
    chosen("etcd", section(section(kubeadm, "etcd"), "local"), imageRepository),
  ];
  return {
    images: all.filter(({ tag }) => tag).map(({ name, tag }) => `${name}:${tag}`),
    untagged: all.filter(({ tag }) => !tag).map(({ name }) => name),
  };
}
