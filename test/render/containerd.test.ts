import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { parse } from "smol-toml";
import { expect, test } from "vitest";
import { runtime } from "../../src/lab/supply/kubernetes.js";
import { obtain } from "../../src/lab/supply/obtain.js";
import { KUBERNETES_VERSION } from "../../src/lab/supply/recipes.js";
import { messageOf } from "../../src/model/errors.js";
import { runtimeFor } from "../../src/model/releases.js";
import { containerdConfig, overriddenSettings } from "../../src/render/containerd.js";
import { scratchWith } from "../operations/fleet/support.js";
import { describeUnless } from "../support/needs.js";

const SANDBOX = "images.test/pause:9";
const CRI = 'plugins."io.containerd.grpc.v1.cri"';
const TEMPLATES = {
  none: "",
  "Docker's package": 'disabled_plugins = ["cri"]\n',
  "Debian 13": `version = 2\n[${CRI}.cni]\nbin_dir = "/usr/lib/cni"\nconf_dir = "/etc/cni/net.d"\n`,
  "the default of containerd 2.2": `version = 3\n[plugins.'io.containerd.cri.v1.images'.registry]\nconfig_path = '/etc/containerd/certs.d:/etc/docker/certs.d'\n[plugins.'io.containerd.cri.v1.runtime'.cni]\nbin_dir = ''\nbin_dirs = ['/elsewhere']\n`,
  "version 1":
    '[plugins.cri.registry.mirrors."docker.io"]\nendpoint = ["https://mirror.test"]\n[plugins.scheduler]\npause_threshold = 0.02\n',
};

let containerd: string;
async function findContainerd() {
  containerd = join(await obtain(runtime(runtimeFor(KUBERNETES_VERSION)).containerd), "bin/containerd");
}

describeUnless(await findContainerd().catch(messageOf), "the real containerd", () => {
  const merged = (config: string, imported = "") => {
    const folder = scratchWith({
      "config.toml": imported ? `imports = ["other.toml"]\n${config}` : config,
      "other.toml": `version = 3\n${imported}`,
    });
    return execFileSync(
      containerd,
      ["--log-level=error", `--config=${folder}/config.toml`, "config", "dump"],
      { encoding: "utf8", stdio: "pipe" },
    );
  };

  test.for(Object.entries(TEMPLATES))("has drover's settings over those of %s", ([, template]) => {
    const { text } = containerdConfig(template, SANDBOX);
    const dump = merged(text);
    expect(overriddenSettings(dump)).toEqual([]);
    expect(dump).toContain(`sandbox = '${SANDBOX}'`);
    expect(dump).toContain("disabled_plugins = []");
    expect(containerdConfig(text, SANDBOX).text).toBe(text);
  });

  test("shows what an imported file changes of them", () => {
    const imported = "[plugins.'io.containerd.cri.v1.images'.registry]\nconfig_path = '/elsewhere'\n";
    expect(overriddenSettings(merged(containerdConfig("", SANDBOX).text, imported))).toEqual(["config_path"]);
  });
});

test("a template's other settings keep their values and types, and its default runtime gets systemd's cgroups", () => {
  const template = `version = 2\nroot = "/data"\n[${CRI}]\nshare = 1.0\nlimit = 9223372036854775807
[${CRI}.containerd]\ndefault_runtime_name = "gpu"\nruntimes.gpu.runtime_type = "io.containerd.runc.v2"\n`;
  const { text } = containerdConfig(template, SANDBOX);
  expect(text).toMatch(/root = "\/data".*share = 1\.0\nlimit = 9223372036854775807/s);
  expect(text).toContain("runtimes.gpu.options]\nSystemdCgroup = true");
});

test("mirrors and CAs in the file become files of the folder, and logins stay", () => {
  const { text, movedMirrors } = containerdConfig(
    `version = 2\n[${CRI}.registry]\nmirrors."*".endpoint = ["https://mirror.test:5000"]
configs."mirror.test:5000" = {tls = {ca_file = "/ca.crt"}, auth = {username = "me"}}\n`,
    SANDBOX,
  );
  expect(parse(text).plugins["io.containerd.grpc.v1.cri"].registry).toEqual({
    config_path: "/etc/containerd/certs.d",
    configs: { "mirror.test:5000": { auth: { username: "me" } } },
  });
  expect(movedMirrors.map(({ path, content }) => [path, parse(content)])).toEqual([
    [
      "/etc/containerd/certs.d/_default/hosts.toml",
      { host: { "https://mirror.test:5000": { capabilities: ["pull", "resolve"], ca: "/ca.crt" } } },
    ],
    ["/etc/containerd/certs.d/mirror.test:5000/hosts.toml", { ca: "/ca.crt" }],
  ]);
});
