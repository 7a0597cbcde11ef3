import { createRequire } from "node:module";
import { execa } from "execa";
import { PLUGIN_VERSION } from "../components/vsphere/plugin-version.js";
import { loadAddons } from "../config/addon-files.js";
import { InputError } from "../model/errors.js";
import { splitLogin } from "../model/logins.js";
import { kubernetesPackages } from "../model/packages.js";
import { DEFAULT_KUBERNETES_VERSION, type Pins, pinsOf, runtimeFor } from "../model/releases.js";
import { isLocalChart, type Spec } from "../model/spec.js";
import { programsOf } from "../registration/provision.js";
import { cloudProviderObjects } from "../render/cloud-provider.js";
import { flannelPods } from "../render/flannel.js";
import { kubeadmImages } from "../render/images.js";
import { loadBalancerObjects } from "../render/load-balancer.js";
import { metricsObjects } from "../render/metrics.js";
import { networkPolicyObjects } from "../render/network-policy.js";
import { imagesIn } from "../render/objects.js";
import { runtimeArchives, sandboxImage } from "../render/runtime.js";

/** What a site with no way out must mirror for one cluster. */
export interface Artifacts {
  kubernetesVersion: string;
  images: string[];
  /** Paths below `binariesUrl`. */
  binaries: string[];
  /** Paths below `runtimeUrl`. Only a system with a glibc older than 2.35 asks for containerd's static archive. */
  archives: string[];
  /** What drover installs where the template lacks it. */
  packages: { apt: string[]; dnf: string[] };
  /** The Pulumi plugins. Like the charts, they are needed on the machine that runs Pulumi and not on nodes. */
  plugins: { name: string; version: string }[];
  charts: { chart: string; repo?: string; version?: string }[];
  /** What the lists leave out or assume. Empty: they are whole. */
  gaps: string[];
}

export interface ArtifactOptions {
  /** The project's folder, which holds `addons/`. @default the working folder */
  directory?: string;
  /** A kubeadm of the cluster's version, to ask for the tags that it pins. */
  kubeadm?: string;
}

/** The packages that every node needs. */
const BASE_PACKAGES = [
  ...["curl", "ca-certificates", "chrony"].map((name) => ({ apt: name, dnf: name })),
  { apt: "cloud-guest-utils", dnf: "cloud-utils-growpart" },
];

/** Needs no Pulumi, credentials or network. */
export async function artifacts(spec: Spec, options: ArtifactOptions = {}): Promise<Artifacts> {
  const version = spec.kubernetesVersion ?? DEFAULT_KUBERNETES_VERSION;
  const addons = loadAddons(spec, options.directory ?? ".");
  const common = { packages: packagesOf(spec, version), plugins: pluginsOf(spec) };
  if (spec.bootstrap === "none") {
    return { kubernetesVersion: "", images: [], binaries: [], archives: [], ...common, charts: [], gaps: [] };
  }
  const pins = options.kubeadm ? await askKubeadm(options.kubeadm, version) : pinsOf(version);
  const { images, untagged } = kubeadmImages(spec, version, pins);
  const pods = [
    spec.podNetwork === "flannel" && flannelPods(spec, "https://localhost"),
    networkPolicyObjects(spec, "https://localhost"),
    cloudProviderObjects(spec, version),
    loadBalancerObjects(spec),
    metricsObjects(spec),
    addons.map(({ objects }) => objects),
  ];
  const charts = addons.flatMap(({ chart, repo, version }) =>
    chart ? [{ chart, repo: repo && splitLogin(repo).url, version }] : [],
  );
  const gaps = [
    !spec.kubernetesVersion && `kubernetesVersion is not set, so this is for a new cluster: ${version}.`,
    untagged.length > 0 &&
      `Left out, as only kubeadm ${version} knows their tags: ${untagged.join(", ")}. Name one with --kubeadm.`,
    ...charts.map(({ chart }) => `Left out: the images of the chart ${chart}. \`helm template\` shows them.`),
  ];
  return {
    kubernetesVersion: version,
    images: [...new Set([...images, sandboxImage(spec, version), ...imagesIn(pods)])],
    binaries: programsOf({ role: "master" })
      .map((name) => `release/v${version}/bin/linux/amd64/${name}`)
      .flatMap((path) => [path, `${path}.sha256`]),
    archives: Object.values(runtimeArchives(runtimeFor(version, spec.containerdVersion), "amd64")).flatMap(
      ({ file, checksums }) => [file, checksums],
    ),
    ...common,
    charts: charts.filter(({ chart }) => !isLocalChart(chart)),
    gaps: gaps.filter((gap) => typeof gap === "string"),
  };
}

function packagesOf(spec: Spec, version: string): Artifacts["packages"] {
  const hasKubernetes = spec.bootstrap === "kubeadm";
  const mounts = spec.groups.some(({ extraDiskMounts }) => extraDiskMounts);
  const all = [
    ...BASE_PACKAGES,
    ...(mounts ? [{ apt: "e2fsprogs", dnf: "e2fsprogs" }] : []),
    ...(hasKubernetes ? kubernetesPackages(spec, "master", version) : []),
  ];
  const modules = hasKubernetes ? ["kernel-modules-extra"] : [];
  return { apt: all.map(({ apt }) => apt), dnf: [...all.map(({ dnf }) => dnf), ...modules] };
}

function pluginsOf({ bootstrap }: Spec): Artifacts["plugins"] {
  const require = createRequire(import.meta.url);
  const installed = (name: string) => ({ name, version: require(`@pulumi/${name}/package.json`).version });
  return [
    { name: "vsphere", version: PLUGIN_VERSION },
    installed("command"),
    ...(bootstrap === "kubeadm" ? [installed("kubernetes")] : []),
  ];
}

/**
 * Asks kubeadm for the image tags that it pins. It must be of the cluster's version, since any other would answer
 * with its own tags.
 */
async function askKubeadm(program: string, version: string): Promise<Partial<Pins>> {
  const ask = async (...args: string[]): Promise<string> => {
    const result = await execa(program, args, { reject: false, timeout: 60_000 });
    if (!result.failed) return result.stdout;
    throw new InputError([
      { key: "--kubeadm", message: result.shortMessage ?? "", remedy: "Check the path." },
    ]);
  };
  const own = /^v\d+\.\d+\.\d+/.exec(await ask("version", "-o", "short"))?.[0];
  if (own !== `v${version}`) {
    const message = `${program} is ${own ?? "not kubeadm"}, and the cluster is v${version}`;
    throw new InputError([
      { key: "--kubeadm", message, remedy: "Use the kubeadm of the cluster's version." },
    ]);
  }
  // The version is given, so that kubeadm does not ask a server for the latest one.
  const list = await ask("config", "images", "list", `--kubernetes-version=v${version}`);
  return Object.fromEntries(
    [...list.matchAll(/\/(coredns|pause|etcd):(\S+)$/gm)].map(([, name, tag]) => [name, tag]),
  );
}
