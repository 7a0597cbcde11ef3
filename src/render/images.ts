import { section } from "../model/json.js";
import type { JsonObject, Spec } from "../model/spec.js";

/** The tags that a release of kubeadm has built in. They change between patch releases too. */
export type Pins = Record<"coredns" | "pause" | "etcd", string>;

export const KNOWN_PINS: Record<string, Pins> = {
  "1.33.4": { coredns: "v1.12.0", pause: "3.10", etcd: "3.5.21-0" },
  "1.34.3": { coredns: "v1.12.1", pause: "3.10.1", etcd: "3.6.5-0" },
};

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
