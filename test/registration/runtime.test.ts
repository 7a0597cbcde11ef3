import { execFileSync } from "node:child_process";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { RolledBack } from "../../src/registration/parts/index.js";
import { applyMirrors } from "../../src/registration/parts/live.js";
import { applyRuntime, stageRuntime } from "../../src/registration/parts/runtime.js";
import { localNode } from "../support/local-node.js";
import { specWith } from "../support/specs.js";

const CONFIG = "/etc/containerd/config.toml";
const MARK = "/etc/drover/applied/runtime";
const DAEMON = "/usr/local/bin/containerd";
const CRI = 'plugins."io.containerd.grpc.v1.cri"';
const TEMPLATE = `# Ours\nversion = 2\n[${CRI}]\n  sandbox_image = "own.test/pause:9"\n  max_concurrent_downloads = 7\n`;
const VERSION = "1.36.8";

const plain = specWith({});
const withRepository = (imageRepository: string) => specWith({ imageRepository });
const mirrored = specWith({}, { registryMirrors: { "ghcr.io": "https://mirror.test" } });

/**
 * The stand-in for curl makes an archive of stand-ins for each version that is asked for, until `offline` exists.
 * containerd fails on the repository broken.test and in the version 2.9.9. The script is killed at the restart for killed.test.
 */
function nodeWith(config: string, files: Record<string, string> = {}, glibc = "2.39") {
  const ctr = `if [[ $1 == plugins ]]; then echo "io.containerd.grpc.v1 cri - ok"; else echo "  Version: $(cat $ROOT/running)"; fi`;
  const node = localNode(
    {
      curl: `url=\${*: -1} file=$ROOT/served/\${url#*/releases/download/}
        [[ ! -e $ROOT/offline ]] || exit 22
        file=\${file%.sha256*}; file=\${file/%runc/runc.amd64}; version=$(basename "\${file%/*}")
        if [[ ! -e $file ]]; then
          mkdir -p "\${file%/*}" $ROOT/pack/bin; cd $ROOT/pack
          printf '#!/bin/bash\\nif [[ $* == *dump ]]; then cat "$4" $ROOT/imported 2>/dev/null; true; else echo %s; fi\\n' $version >bridge
          cp $ROOT/bin/ctr bin/ctr; chmod +x bridge; cp bridge bin/containerd; cp bridge bin/containerd-shim-runc-v2
          case $file in *.tar.gz) tar -czf $file bin ;; *.tgz) tar -czf $file bridge ;; *) cp bridge $file ;; esac
        fi
        if [[ $url == *.sha256* ]]; then echo "-----BEGIN PGP SIGNED MESSAGE-----"; sha256sum $ROOT/bin/ctr $file
        else cat $file $ROOT/tampered >"\${*: -2:1}" 2>/dev/null; true; fi`,
      systemctl: `[[ $1 == restart ]] || exit 0
        ! grep -q killed.test $ROOT${CONFIG} || kill -9 $SCRIPT
        { $ROOT${DAEMON} --version || echo 1.6.20; } >$ROOT/running 2>/dev/null
        ! grep -q broken.test $ROOT${CONFIG} && ! grep -q 2.9.9 $ROOT/running`,
      ctr,
      uname: "echo x86_64",
      getconf: `echo glibc ${glibc}`,
      journalctl: "echo 'level=fatal msg=the reason'",
      "dpkg-query": "echo containerd install ok installed; echo runc hold ok installed; exit 1",
      "apt-mark": "",
    },
    { [CONFIG]: config, running: "1.6.20", ...files },
  );
  const called = (start: string) => node.calls().filter((call) => call.startsWith(start));
  const versionOf = (path: string) => execFileSync(join(node.root, path), { encoding: "utf8" }).trim();
  return { ...node, called, versionOf, restarts: () => called("systemctl restart").length };
}

test("a node gets drover's programs in one restart, and none for a second run or for mirrors", async () => {
  const node = nodeWith(TEMPLATE);
  await applyRuntime(node.host, plain, VERSION);
  expect([DAEMON, "/usr/local/sbin/runc", "/opt/cni/bin/bridge"].map(node.versionOf)).toEqual([
    "v2.3.7",
    "v1.5.3",
    "v1.9.1",
  ]);
  expect(node.read("/etc/drover/containerd-template.toml")).toBe(TEMPLATE);
  expect(node.called("apt-mark")).toEqual(["apt-mark hold containerd"]);
  node.write("offline", "");
  await applyMirrors(node.host, mirrored);
  await applyRuntime(node.host, mirrored, VERSION);
  expect(node.restarts()).toBe(1);
  expect(node.read("/etc/containerd/certs.d/ghcr.io/hosts.toml")).toContain("mirror.test");
  await applyMirrors(node.host, plain);
  expect(node.read("/etc/containerd/certs.d/ghcr.io/hosts.toml")).toBeUndefined();
});

test("staging puts nothing in place, and what follows needs no download", async () => {
  const node = nodeWith(TEMPLATE);
  await stageRuntime(node.host, plain, VERSION);
  expect([existsSync(join(node.root, DAEMON)), node.read(CONFIG), node.restarts()]).toEqual([
    false,
    TEMPLATE,
    0,
  ]);
  node.write("offline", "");
  await applyRuntime(node.host, plain, VERSION);
  expect(node.read("running")).toBe("v2.3.7\n");
});

test("an archive that does not match its checksum is refused", async () => {
  const node = nodeWith(TEMPLATE, { tampered: "x" });
  await expect(applyRuntime(node.host, plain, VERSION)).rejects.toThrow(
    /containerd-2\.3\.7-linux-amd64\.tar\.gz does not match its checksum\. Check containerdVersion, runtimeUrl/,
  );
  expect(node.restarts()).toBe(0);
});

test.for([
  [
    {},
    "2.39",
    "https://github.com/containerd/containerd/releases/download/v2.3.7/containerd-2.3.7-linux-amd64.tar.gz",
  ],
  [
    {},
    "2.34",
    "https://github.com/containerd/containerd/releases/download/v2.3.7/containerd-static-2.3.7-linux-amd64.tar.gz",
  ],
  [
    { binariesUrl: "https://files.test/k8s/" },
    "2.39",
    "https://files.test/k8s/opencontainers/runc/releases/download/v1.5.3/runc.amd64",
  ],
  [
    { binariesUrl: "https://files.test", runtimeUrl: "https://hub.test" },
    "2.39",
    "https://hub.test/containernetworking/plugins/releases/download/v1.9.1/cni-plugins-linux-amd64-v1.9.1.tgz",
  ],
])("with %j and glibc %s it downloads %s", async ([env, glibc, url]) => {
  const node = nodeWith(TEMPLATE, {}, glibc);
  await stageRuntime(node.host, specWith({}, env), VERSION);
  const urls = node.called("curl").map((call) => call.split(" ").at(-1));
  expect([urls.length, urls.includes(url)]).toEqual([6, true]);
});

test("imageRepository can be taken back, and the template's other settings and an edit by hand stay", async () => {
  const node = nodeWith(TEMPLATE);
  await applyRuntime(node.host, withRepository("new.test"), VERSION);
  expect(node.read(CONFIG)).toContain('sandbox_image = "new.test/pause:3.10.2"');
  node.write(
    CONFIG,
    `${node.read(CONFIG)}[debug]\nlevel = "warn"\n`.replaceAll(/"\/(etc|opt)/g, `"${node.root}/$1`),
  );
  await applyRuntime(node.host, plain, VERSION);
  expect(node.read(CONFIG)).toMatch(
    /sandbox_image = "registry.k8s.io\/pause:3.10.2"\nmax_concurrent_downloads = 7.*level = "warn"/s,
  );
  expect(node.restarts()).toBe(2);
});

test("mirrors that a template has in the file, or in another folder, move to drover's, where its own win", async () => {
  const inFile = ["docker.io", "ghcr.io"].map(
    (name) => `[${CRI}.registry.mirrors."${name}"]\nendpoint = ["https://old.test"]\n`,
  );
  const node = nodeWith(
    `version = 2\n[${CRI}.registry]\nconfig_path = "/etc/docker/certs.d"\n${inFile.join("")}`,
    {
      "/etc/docker/certs.d/quay.io/hosts.toml": "theirs",
    },
  );
  await applyMirrors(node.host, mirrored);
  await applyRuntime(node.host, mirrored, VERSION);
  expect(
    ["docker.io", "ghcr.io", "quay.io"].map((name) =>
      node.read(`/etc/containerd/certs.d/${name}/hosts.toml`),
    ),
  ).toEqual([expect.stringContaining("old.test"), expect.stringContaining("mirror.test"), "theirs"]);
});

test("a configuration that is no TOML is named by its line, and is not quoted", async () => {
  const node = nodeWith('version = 2\npassword = "hunter2\n');
  const { message } = await applyRuntime(node.host, plain, VERSION).catch((error) => error);
  expect(message).toContain(`${CONFIG} can't be read: line 2`);
  expect(message).not.toContain("hunter2");
});

test("a containerd of another version that does not start gives way to the one before", async () => {
  const node = nodeWith(TEMPLATE);
  await applyRuntime(node.host, plain, VERSION);
  await expect(
    applyRuntime(node.host, specWith({ containerdVersion: "2.9.9" }), VERSION),
  ).rejects.toBeInstanceOf(RolledBack);
  expect([node.versionOf(DAEMON), node.read("running")]).toEqual(["v2.3.7", "v2.3.7\n"]);
});

test("the template's own containerd comes back if drover's first does not start", async () => {
  const node = nodeWith(TEMPLATE);
  await expect(applyRuntime(node.host, withRepository("broken.test"), VERSION)).rejects.toBeInstanceOf(
    RolledBack,
  );
  expect([DAEMON, "/etc/systemd/system/containerd.service", CONFIG, "running"].map(node.read)).toEqual([
    undefined,
    undefined,
    TEMPLATE,
    "1.6.20\n",
  ]);
});

test.each([
  ["", []],
  [", also after a run that was killed before its verdict", ["killed.test"]],
])("a containerd that does not start gets its last good files and mark back%s", async (_, killed) => {
  const node = nodeWith(TEMPLATE);
  await applyRuntime(node.host, plain, VERSION);
  const files = () => [CONFIG, MARK, "/etc/drover/proxy.env"].map(node.read);
  const good = files();
  for (const repository of killed) {
    await expect(applyRuntime(node.host, withRepository(repository), VERSION)).rejects.not.toBeInstanceOf(
      RolledBack,
    );
    expect(node.read(MARK)).toBeUndefined();
  }
  const spec = specWith({ imageRepository: "broken.test" }, { proxy: { https: "http://proxy.test:3128" } });
  const error = await applyRuntime(node.host, spec, VERSION).catch((thrown) => thrown);
  expect(error).toBeInstanceOf(RolledBack);
  expect(error.message).toMatch(/the reason.*last good settings are back/s);
  expect(files()).toEqual(good);
});
