import { clusterDomainOf, type Spec } from "../model/spec.js";
import { lines, type NodeFile } from "./files.js";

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

/** vmxnet3 breaks the checksums of packets in a VXLAN tunnel if it is left to compute them. */
export const TUNNEL_LINK: NodeFile = {
  path: "/etc/systemd/network/10-drover-vxlan.link",
  content: lines("[Match]", "Driver=vxlan", "[Link]", "TransmitChecksumOffload=false"),
};

/** Units and settings that must outlast a reboot. */
export function systemFiles(): NodeFile[] {
  return [
    { path: "/etc/modules-load.d/drover.conf", content: lines("overlay", "br_netfilter") },
    {
      path: "/etc/sysctl.d/99-zz-drover.conf",
      content: lines("net.ipv4.ip_forward = 1", "net.bridge.bridge-nf-call-iptables = 1"),
    },
    TUNNEL_LINK,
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
        "ExecStartPre=-/usr/bin/env swapoff --all",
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
