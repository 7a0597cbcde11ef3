/** containerd, runc and the CNI plugins: where they come from, and what containerd reads at its start. */
import { minorOf, type Runtime, runtimeFor } from "../model/releases.js";
import type { Spec } from "../model/spec.js";
import { lines, type NodeFile } from "./files.js";
import { siteFiles } from "./system.js";

export const DEFAULT_BINARIES_URL = "https://dl.k8s.io";

/** A site that mirrors Kubernetes' programs is not sent to a public host for these. */
export function runtimeUrlOf({ environment: { supply } }: Spec): string {
  const isPublic = supply.binariesUrl.replace(/\/+$/, "") === DEFAULT_BINARIES_URL;
  return supply.runtimeUrl ?? (isPublic ? "https://github.com" : supply.binariesUrl);
}

/** Paths below `runtimeUrl`, as the makers publish them. */
export interface Archive {
  file: string;
  checksums: string;
}

/** `staticContainerd` is for a system whose glibc is older than 2.35, such as RHEL 9. */
export function runtimeArchives(
  { containerd, runc, cniPlugins }: Runtime,
  architecture: string,
): Record<keyof Runtime | "staticContainerd", Archive> {
  const release = (project: string, version: string): string => `${project}/releases/download/v${version}`;
  const daemon = (name: string): Archive => {
    const file = `${release("containerd/containerd", containerd)}/${name}-${containerd}-linux-${architecture}.tar.gz`;
    return { file, checksums: `${file}.sha256sum` };
  };
  const runcStem = `${release("opencontainers/runc", runc)}/runc`;
  const plugins = `${release("containernetworking/plugins", cniPlugins)}/cni-plugins-linux-${architecture}-v${cniPlugins}.tgz`;
  return {
    containerd: daemon("containerd"),
    staticContainerd: daemon("containerd-static"),
    runc: { file: `${runcStem}.${architecture}`, checksums: `${runcStem}.sha256sum` },
    cniPlugins: { file: plugins, checksums: `${plugins}.sha256` },
  };
}

export function sandboxImage({ imageRepository = "registry.k8s.io" }: Spec, version: string): string {
  return `${imageRepository}/pause:${minorOf(version).pause}`;
}

/** What containerd reads at its start, besides its own configuration. */
export function runtimeFiles(spec: Spec): NodeFile[] {
  return [
    ...siteFiles(spec),
    // It takes the place of the unit of a template's package.
    {
      path: "/etc/systemd/system/containerd.service",
      content: lines(
        "[Unit]",
        "Description=containerd, installed by drover",
        "After=network.target dbus.service",
        "[Service]",
        "Type=notify",
        "ExecStart=/usr/local/bin/containerd",
        "Restart=always",
        "RestartSec=2",
        // Containers outlive a restart, and their cgroups are containerd's to manage.
        "KillMode=process",
        "Delegate=yes",
        "OOMScoreAdjust=-999",
        "TasksMax=infinity",
        "LimitNPROC=infinity",
        "LimitCORE=infinity",
        // Pods inherit this limit. systemd's default would give those that ran under a packaged unit 1024 open files.
        "LimitNOFILE=1048576",
        "[Install]",
        "WantedBy=multi-user.target",
      ),
    },
    {
      path: "/etc/systemd/system/containerd.service.d/90-drover.conf",
      content: lines("[Service]", "EnvironmentFile=-/etc/drover/proxy.env"),
    },
  ];
}

/** All that the `runtime` part gives a node of that Kubernetes version, but for the configuration that its template brings. */
export function runtimeSettings(spec: Spec, version: string): [Runtime, string, NodeFile[]] {
  return [runtimeFor(version, spec.containerdVersion), sandboxImage(spec, version), runtimeFiles(spec)];
}
