/** Recipes for any version of Kubernetes, and of the programs that it runs with. */
import type { Runtime } from "../../model/releases.js";
import type { Recipe } from "./obtain.js";
import { ARCH, KUBERNETES_VERSIONS, kubernetesDownload } from "./recipes.js";
import type { GoBuild } from "./registries.js";

const GITHUB = "https://github.com";

/** Builds from Kubernetes' own module. */
export function fromKubernetes(version: string, program: string, main: GoBuild["main"]): GoBuild {
  const [gitMajor = "", gitMinor = ""] = version.split(".");
  const values = Object.entries({ gitVersion: `v${version}`, gitMajor, gitMinor });
  const stamps = ["component-base/version", "client-go/pkg/version"].flatMap((owner) =>
    values.map(([name, value]) => [`k8s.io/${owner}.${name}`, value]),
  );
  const staging = version.replace(/^1/, "v0");
  return {
    program,
    modules: [`k8s.io/kubernetes@v${version}`],
    staging,
    main,
    stamps: Object.fromEntries(stamps),
  };
}

export function kubernetes(version: string): Recipe {
  const services = ["apiserver", "controller-manager", "scheduler", "proxy"].map((name) => `kube-${name}`);
  const programs = ["kubeadm", "kubelet", "kubectl", ...services];
  const name = `kubernetes-${version}`;
  const downloads = programs.map((program) => kubernetesDownload(version, program));
  if (KUBERNETES_VERSIONS.includes(version)) {
    const packages = ["server", "node", "client"].map((part) => `kubernetes-${part}=${version}`);
    return { name, downloads, registries: { conda: { packages, programs } } };
  }
  const paths = programs.map((program) => `k8s.io/kubernetes/cmd/${program}`);
  return { name, downloads, minutes: 6, registries: { go: [fromKubernetes(version, ".", { paths })] } };
}

export function etcd(version: string): Recipe {
  const release = `${GITHUB}/etcd-io/etcd/releases/download/v${version}`;
  const url = `${release}/etcd-v${version}-linux-${ARCH}.tar.gz`;
  const mains = Object.entries({ etcd: "server", etcdctl: "etcdctl", etcdutl: "etcdutl" });
  const builds = mains.map(([program, part]) => {
    const path = `go.etcd.io/etcd/${part}/v3`;
    return { program, modules: [`${path}@>=v${version}`], main: { path } };
  });
  return {
    name: `etcd-${version}`,
    minutes: 1,
    downloads: [{ url, checksumsUrl: `${release}/SHA256SUMS`, strip: 1 }],
    registries: { go: builds },
  };
}

export function coredns(version: string): Recipe {
  const path = "github.com/coredns/coredns";
  const url = `https://${path}/releases/download/v${version}/coredns_${version}_linux_${ARCH}.tgz`;
  return {
    name: `coredns-${version}`,
    minutes: 2,
    downloads: [{ url, checksumsUrl: `${url}.sha256` }],
    registries: { go: [{ program: "coredns", modules: [`${path}@>=v${version}`], main: { path } }] },
  };
}

/** Each recipe's folder holds what its makers' archive does, as far as a node of the lab uses it. */
export function runtime({ containerd, runc, cniPlugins }: Runtime): Record<keyof Runtime, Recipe> {
  const daemon = "github.com/containerd/containerd/v2";
  const plugins = "github.com/containernetworking/plugins";
  const archives = {
    containerd: `${GITHUB}/containerd/containerd/releases/download/v${containerd}/containerd-${containerd}-linux-${ARCH}.tar.gz`,
    runc: `${GITHUB}/opencontainers/runc/releases/download/v${runc}/runc`,
    plugins: `https://${plugins}/releases/download/v${cniPlugins}/cni-plugins-linux-${ARCH}-v${cniPlugins}.tgz`,
  };
  const daemonBuild: GoBuild = {
    program: "bin",
    modules: [`${daemon}@v${containerd}`],
    main: { paths: ["containerd", "ctr", "containerd-shim-runc-v2"].map((name) => `${daemon}/cmd/${name}`) },
    tags: ["no_btrfs", "no_devmapper", "no_zfs", "no_tracing", "urfave_cli_no_docs"],
    stamps: { [`${daemon}/version.Version`]: `v${containerd}` },
  };
  const runcBuild: GoBuild = {
    program: `runc.${ARCH}`,
    modules: [`github.com/opencontainers/runc@v${runc}`],
    main: { path: "github.com/opencontainers/runc" },
    tags: ["seccomp", "urfave_cli_no_docs"],
    cgo: true,
  };
  const used = ["main/bridge", "main/loopback", "ipam/host-local", "meta/portmap"];
  const pluginsBuild: GoBuild = {
    program: ".",
    modules: [`${plugins}@v${cniPlugins}`],
    main: { paths: used.map((name) => `${plugins}/plugins/${name}`) },
    stamps: { [`${plugins}/pkg/utils/buildversion.BuildVersion`]: `v${cniPlugins}` },
  };
  return {
    containerd: {
      name: `containerd-${containerd}`,
      minutes: 2,
      downloads: [{ url: archives.containerd, checksumsUrl: `${archives.containerd}.sha256sum` }],
      registries: { go: [daemonBuild] },
    },
    runc: {
      name: `runc-${runc}`,
      downloads: [{ url: `${archives.runc}.${ARCH}`, checksumsUrl: `${archives.runc}.sha256sum` }],
      registries: { go: [runcBuild] },
    },
    cniPlugins: {
      name: `cni-plugins-${cniPlugins}`,
      downloads: [{ url: archives.plugins, checksumsUrl: `${archives.plugins}.sha256` }],
      registries: { go: [pluginsBuild] },
    },
  };
}
