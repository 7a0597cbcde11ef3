/** containerd's configuration: a template's own, with the settings that Kubernetes and drover rely on. */
import { parse, stringify } from "smol-toml";
import { lines, type NodeFile } from "./files.js";
import { hostTable, MIRRORS_FOLDER } from "./mirrors.js";

type Table = Record<string, unknown>;

const CNI_PROGRAMS = "/opt/cni/bin";
const CNI_SETTINGS = "/etc/cni/net.d";
const CRI = "io.containerd.grpc.v1.cri";
const RUNC = "io.containerd.runc.v2";

export interface ContainerdConfig {
  text: string;
  /** The mirrors and registry CAs that the template had in the file itself, which containerd refuses beside a folder. */
  movedMirrors: NodeFile[];
  /** Other folders in which the template had its mirrors. */
  formerFolders: string[];
}

/** The table at this path, which is made if it is missing. */
function tableAt(root: Table, ...path: string[]): Table {
  return path.reduce((table, key) => {
    table[key] ??= {};
    return table[key] as Table;
  }, root);
}

function read(text: string): Table {
  return parse(text, { integersAsBigInt: true });
}

/** Up to version 2 of the format one table holds all settings for Kubernetes. Later ones have two. */
function tablesOf(config: Table): { images: Table; runtime: Table; isSplit: boolean } {
  const plugins = tableAt(config, "plugins");
  if (Number(config.version) >= 3) {
    const [images, runtime] = ["images", "runtime"].map((name) =>
      tableAt(plugins, `io.containerd.cri.v1.${name}`),
    ) as [Table, Table];
    return { images, runtime, isSplit: true };
  }
  const cri = tableAt(plugins, CRI);
  return { images: cri, runtime: cri, isSplit: false };
}

/** Version 1 of the format has short names for plugins. These are the ones that have settings. */
const LONG_NAMES: Record<string, string> = {
  cri: CRI,
  scheduler: "io.containerd.gc.v1.scheduler",
  cgroups: "io.containerd.monitor.v1.cgroups",
  linux: "io.containerd.runtime.v1.linux",
  "diff-service": "io.containerd.service.v1.diff-service",
  ...Object.fromEntries(["opt", "restart"].map((name) => [name, `io.containerd.internal.v1.${name}`])),
  ...Object.fromEntries(
    ["overlayfs", "native", "btrfs", "zfs", "aufs", "devmapper"].map((name) => [
      name,
      `io.containerd.snapshotter.v1.${name}`,
    ]),
  ),
};

/** Brings version 1 up to 2, or to 3 where there is nothing to keep in its old place. */
function renamePlugins(config: Table): void {
  const long = (name: string): string => LONG_NAMES[name] ?? name;
  const plugins = Object.entries(tableAt(config, "plugins"));
  config.version = plugins.length > 0 ? 2n : 3n;
  config.plugins = Object.fromEntries(plugins.map(([name, settings]) => [long(name), settings]));
  for (const list of ["disabled_plugins", "required_plugins"])
    config[list] = ((config[list] ?? []) as string[]).map(long);
}

/** `present` is the file that the node has, or nothing. Giving the result again changes nothing. */
export function containerdConfig(present: string, sandboxImage: string): ContainerdConfig {
  const config = read(present);
  if (Number(config.version ?? 1) === 1) renamePlugins(config);
  // Docker's package turns the plugin for Kubernetes off.
  config.disabled_plugins = ((config.disabled_plugins ?? []) as string[]).filter(
    (name) => !/\.cri($|\.)/.test(name),
  );

  const { images, runtime, isSplit } = tablesOf(config);
  if (isSplit) tableAt(images, "pinned_images").sandbox = sandboxImage;
  else images.sandbox_image = sandboxImage;

  const cni = tableAt(runtime, "cni");
  delete cni[isSplit ? "bin_dir" : "bin_dirs"];
  Object.assign(cni, isSplit ? { bin_dirs: [CNI_PROGRAMS] } : { bin_dir: CNI_PROGRAMS }, {
    conf_dir: CNI_SETTINGS,
  });

  const handlers = tableAt(runtime, "containerd");
  for (const name of ["runc", String(handlers.default_runtime_name ?? "runc")]) {
    const handler = tableAt(handlers, "runtimes", name);
    if (name === "runc") handler.runtime_type = RUNC;
    if (handler.runtime_type === RUNC) tableAt(handler, "options").SystemdCgroup = true;
  }

  const registry = tableAt(images, "registry");
  const formerFolders = String(registry.config_path ?? "").split(":");
  const movedMirrors = takeMirrors(registry);
  registry.config_path = MIRRORS_FOLDER;
  return {
    text: lines(
      "# Written by drover. Settings of your own are kept.",
      stringify(config, { numbersAsFloat: true }).trim(),
    ),
    movedMirrors,
    formerFolders: formerFolders.filter((folder) => folder !== "" && folder !== MIRRORS_FOLDER),
  };
}

/** Takes `mirrors` and each host's `tls` out of the table, and gives the files that say the same. Logins stay. */
function takeMirrors(registry: Table): NodeFile[] {
  const mirrors = (registry.mirrors ?? {}) as Record<string, { endpoint?: string[] }>;
  const configs = (registry.configs ?? {}) as Record<string, { tls?: Table }>;
  const tlsOf = (host: string): string[] => {
    const {
      ca_file: ca,
      cert_file: cert,
      key_file: key,
      insecure_skip_verify: skip,
    } = configs[host]?.tls ?? {};
    const settings = {
      ca: ca || undefined,
      client: cert ? [[cert, key]] : undefined,
      skip_verify: skip || undefined,
    };
    return Object.entries(settings).flatMap(([name, value]) =>
      value ? `${name} = ${JSON.stringify(value)}` : [],
    );
  };
  const names = new Set([
    ...Object.keys(mirrors),
    ...Object.keys(configs).filter((host) => configs[host]?.tls),
  ]);
  const files = [...names].map((name) => {
    const urls = (mirrors[name]?.endpoint ?? []).map((url) => (url.includes("://") ? url : `https://${url}`));
    return {
      path: `${MIRRORS_FOLDER}/${name === "*" ? "_default" : name}/hosts.toml`,
      content: lines(
        "# From the template's configuration of containerd",
        ...tlsOf(name),
        ...urls.flatMap((url) => [...hostTable(url), ...tlsOf(url.split("/")[2] ?? "")]),
      ),
    };
  });
  delete registry.mirrors;
  for (const settings of Object.values(configs)) delete settings.tls;
  return files;
}

/** Which of drover's settings an imported file has changed. `merged` is the whole configuration, as containerd prints it. */
export function overriddenSettings(merged: string): string[] {
  const { images, runtime } = tablesOf(read(merged));
  const cni = tableAt(runtime, "cni");
  const holds = {
    config_path: tableAt(images, "registry").config_path === MIRRORS_FOLDER,
    bin_dirs: [cni.bin_dir || cni.bin_dirs].flat().includes(CNI_PROGRAMS),
    conf_dir: cni.conf_dir === CNI_SETTINGS,
    SystemdCgroup: tableAt(runtime, "containerd", "runtimes", "runc", "options").SystemdCgroup === true,
  };
  return Object.entries(holds).flatMap(([name, isKept]) => (isKept ? [] : name));
}
