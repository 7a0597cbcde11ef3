import { clusterDomainOf, type Spec } from "../model/spec.js";
import { lines, type NodeFile } from "./files.js";

const HEADER = "# Written by drover";

/** The proxy and the private CAs. */
export function siteFiles(spec: Spec): [proxy: NodeFile, cas: NodeFile] {
  const { environment, podSubnet, serviceSubnet } = spec;
  const { proxy, caCertificates } = environment.supply;
  const direct = ["localhost", "127.0.0.1", environment.network.subnet, podSubnet, serviceSubnet];
  const variables = Object.entries({
    http_proxy: proxy?.http,
    https_proxy: proxy?.https,
    no_proxy: proxy && [...direct, ".svc", `.${clusterDomainOf(spec)}`, ...proxy.noProxy].join(","),
  }).flatMap(([name, value]) =>
    // The value is in single quotes, because both bash and systemd read this file and agree only on those.
    value
      ? [name, name.toUpperCase()].map((key) => `${key}='${value.replace(/['\n]/g, escapeInUrl)}'\n`)
      : [],
  );
  return [
    { path: "/etc/drover/proxy.env", content: variables.join("") },
    { path: "/etc/drover/site-ca.crt", content: caCertificates.map((pem) => `${pem.trim()}\n`).join("") },
  ];
}

function escapeInUrl(character: string): string {
  return `%${character.charCodeAt(0).toString(16).padStart(2, "0")}`;
}

/** What containerd reads at its start, besides its own configuration. */
export function runtimeFiles(spec: Spec): NodeFile[] {
  return [
    ...siteFiles(spec),
    {
      path: "/etc/systemd/system/containerd.service.d/90-drover.conf",
      content: lines("[Service]", "EnvironmentFile=-/etc/drover/proxy.env"),
    },
  ];
}

/** containerd adds /v2 to a mirror's path, unless it is told that the path, such as Harbor's /v2/PROJECT, has it. */
export function namesApiRoot(url: string): boolean {
  return /^\w+:\/\/[^/]+(\/.*)?\/v2\/./.test(url) && !url.endsWith("/v2");
}

/** The registry mirrors' files. containerd reads them at every pull, so a change needs no restart. */
export function mirrorFiles(spec: Spec): NodeFile[] {
  const mirrors = Object.entries(spec.environment.supply.registryMirrors).toSorted(([a], [b]) =>
    a < b ? -1 : 1,
  );
  return mirrors.map(([registry, urls]) => ({
    path: `/etc/containerd/certs.d/${registry}/hosts.toml`,
    content: lines(
      HEADER,
      ...urls.flatMap((url) => [
        `[host.${JSON.stringify(url)}]`,
        'capabilities = ["pull", "resolve"]',
        namesApiRoot(url) && "override_path = true",
      ]),
    ),
  }));
}

/** Units and settings that must outlast a reboot. */
export function systemFiles(): NodeFile[] {
  return [
    { path: "/etc/modules-load.d/drover.conf", content: lines("overlay", "br_netfilter") },
    {
      path: "/etc/sysctl.d/99-zz-drover.conf",
      content: lines("net.ipv4.ip_forward = 1", "net.bridge.bridge-nf-call-iptables = 1"),
    },
    {
      path: "/etc/systemd/system/kubelet.service",
      content: lines(
        "[Unit]",
        "Description=Kubernetes node agent",
        "Wants=network-online.target containerd.service",
        "After=network-online.target containerd.service",
        "ConditionPathExists=/var/lib/kubelet/config.yaml",
        "StartLimitIntervalSec=0",
        "[Service]",
        "Restart=always",
        "RestartSec=2",
        "[Install]",
        "WantedBy=multi-user.target",
      ),
    },
    // This drop-in sorts last, so that it overrides kubeadm's, which a template may have and which names
    // /usr/bin/kubelet.
    {
      path: "/etc/systemd/system/kubelet.service.d/90-drover.conf",
      content: lines(
        "[Service]",
        "EnvironmentFile=-/var/lib/kubelet/kubeadm-flags.env",
        "EnvironmentFile=-/etc/drover/kubelet.env",
        "ExecStart=",
        [
          "ExecStart=/usr/bin/env kubelet --config=/var/lib/kubelet/config.yaml",
          "--kubeconfig=/etc/kubernetes/kubelet.conf --bootstrap-kubeconfig=/etc/kubernetes/bootstrap-kubelet.conf",
          "$KUBELET_KUBEADM_ARGS $DROVER_KUBELET_ARGS",
        ].join(" "),
      ),
    },
  ];
}

export function sandboxImage({ imageRepository = "registry.k8s.io" }: Spec): string {
  return `${imageRepository}/pause:3.10`;
}

/** For a template whose own configuration is not fit for kubeadm. containerd 1.6 to 2.x read it. */
export function containerdConfig(spec: Spec): string {
  const cri = 'plugins."io.containerd.grpc.v1.cri"';
  return lines(
    HEADER,
    "version = 2",
    `[${cri}]`,
    `sandbox_image = ${JSON.stringify(sandboxImage(spec))}`,
    `[${cri}.cni]`,
    'bin_dir = "/opt/cni/bin"',
    `[${cri}.registry]`,
    'config_path = "/etc/containerd/certs.d"',
    `[${cri}.containerd.runtimes.runc]`,
    'runtime_type = "io.containerd.runc.v2"',
    `[${cri}.containerd.runtimes.runc.options]`,
    "SystemdCgroup = true",
  );
}
