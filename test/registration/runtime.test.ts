import { describe, expect, test } from "vitest";
import { RolledBack } from "../../src/registration/parts/index.js";
import { applyMirrors } from "../../src/registration/parts/live.js";
import { applyRuntime, siteMark } from "../../src/registration/parts/runtime.js";
import { localNode } from "../support/local-node.js";
import { specWith } from "../support/specs.js";

const CONFIG = "/etc/containerd/config.toml";
const MARK = "/etc/drover/applied/runtime";
const CRI = 'plugins."io.containerd.grpc.v1.cri"';
const CGROUPS = `[${CRI}.containerd.runtimes.runc.options]\n  SystemdCgroup = true\n`;
const TEMPLATE = `version = 2\n[${CRI}]\n  sandbox_image = "own.test/pause:9"\n[${CRI}.registry]\n  config_path = "/etc/containerd/certs.d"\n${CGROUPS}`;

const plain = specWith({});
const withRepository = (imageRepository: string) => specWith({ imageRepository });
const mirrored = specWith({}, { registryMirrors: { "ghcr.io": "https://mirror.test" } });

/** Its containerd fails on the repository broken.test, and the script is killed at the restart for killed.test. */
function nodeWith(config: string, files: Record<string, string> = {}) {
  const node = localNode(
    {
      systemctl: `[[ $1 == restart ]] || exit 0
        ! grep -q killed.test $ROOT${CONFIG} || kill -9 $SCRIPT
        ! grep -q broken.test $ROOT${CONFIG}`,
      ctr: `if [[ $1 == plugins ]]; then echo "io.containerd.grpc.v1 cri linux/amd64 ok"; else echo old.test/kube-proxy:v1.34.3; fi`,
      journalctl: "echo 'level=fatal msg=the reason'",
    },
    { [CONFIG]: config, ...files },
  );
  return {
    ...node,
    restarts: () => node.calls().filter((call) => call.startsWith("systemctl restart")).length,
  };
}

test("containerd is not restarted for a fit template, for a second run, or for mirrors", async () => {
  const node = nodeWith(TEMPLATE, { "/etc/drover/proxy.env": "", "/etc/drover/site-ca.crt": "" });
  await applyRuntime(node.host, plain);
  await applyMirrors(node.host, mirrored);
  await applyRuntime(node.host, mirrored);
  expect([node.restarts(), node.read(CONFIG)]).toEqual([0, TEMPLATE]);
  expect(node.read("/etc/containerd/certs.d/ghcr.io/hosts.toml")).toContain("mirror.test");
  await applyMirrors(node.host, plain);
  expect(node.read("/etc/containerd/certs.d/ghcr.io/hosts.toml")).toBeUndefined();
});

test("taking imageRepository back restores the template's sandbox image, and keeps an edit made by hand since", async () => {
  const node = nodeWith(TEMPLATE);
  await applyRuntime(node.host, withRepository("new.test"));
  expect(node.read(CONFIG)).toContain('sandbox_image = "new.test/pause:3.10"');
  node.write(CONFIG, `${node.read(CONFIG)}[debug]\n`);
  await applyRuntime(node.host, plain);
  expect(node.read(CONFIG)).toMatch(/sandbox_image = "own.test\/pause:9".*\[debug\]/s);
  expect(node.restarts()).toBe(2);
});

test("a sandbox image that an older release set with no copy goes back to the default", async () => {
  const node = nodeWith(TEMPLATE.replace("own.test/pause:9", "old.test/pause:3.10"), {
    [MARK]: siteMark(plain),
  });
  await applyRuntime(node.host, plain);
  expect(node.read(CONFIG)).toContain('sandbox_image = "registry.k8s.io/pause:3.10"');
});

describe("a template's configuration gets the folder of the mirrors", () => {
  const IMAGES = "plugins.'io.containerd.cri.v1.images'";
  const TRANSFER = "[plugins.'io.containerd.transfer.v1.local']\n  config_path = ''\n";
  test.each([
    ["with no such table", `version = 2\n${CGROUPS}`, `[${CRI}.registry]`],
    [
      "with an empty one",
      `version = 2\n  [${CRI}.registry]\n    config_path = ""\n${CGROUPS}`,
      `[${CRI}.registry]`,
    ],
    [
      "of format 3",
      `version = 3\n${TRANSFER}[${IMAGES}.registry]\n  config_path = ''\n${CGROUPS}`,
      `[${IMAGES}.registry]`,
    ],
  ])("%s", async (_, config, table) => {
    const node = nodeWith(config);
    await applyRuntime(node.host, plain);
    expect(node.read(CONFIG)).toContain(`${table}\nconfig_path = "/etc/containerd/certs.d"\n`);
    expect(node.read(CONFIG)?.match(/registry\]|certs\.d/g)).toHaveLength(2);
  });

  test("unless it has mirrors in the older way, and then registryMirrors is refused", async () => {
    const config = `version = 2\n[${CRI}.registry.mirrors."docker.io"]\n${CGROUPS}`;
    const node = nodeWith(config);
    await applyRuntime(node.host, plain);
    expect(node.read(CONFIG)).toBe(config);
    await expect(applyRuntime(node.host, mirrored)).rejects.toThrow("registryMirrors would be ignored");
  });
});

test.each([
  ["", []],
  [", also after a run that was killed before its verdict", ["killed.test"]],
])("a containerd that does not start gets its last good files and mark back%s", async (_, killed) => {
  const node = nodeWith(TEMPLATE);
  await applyRuntime(node.host, plain);
  const files = () => [CONFIG, MARK, "/etc/drover/proxy.env"].map(node.read);
  const good = files();
  for (const repository of killed) {
    await expect(applyRuntime(node.host, withRepository(repository))).rejects.not.toBeInstanceOf(RolledBack);
    expect(node.read(MARK)).toBeUndefined();
  }
  const spec = specWith({ imageRepository: "broken.test" }, { proxy: { https: "http://proxy.test:3128" } });
  const error = await applyRuntime(node.host, spec).catch((thrown) => thrown);
  expect(error).toBeInstanceOf(RolledBack);
  expect(error.message).toMatch(/the reason.*last good settings are back/s);
  expect(files()).toEqual(good);
});
