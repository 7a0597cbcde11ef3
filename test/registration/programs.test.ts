import { expect, test } from "vitest";
import { checkProgramsExist, installPrograms } from "../../src/registration/parts/programs.js";
import { localNode } from "../support/local-node.js";
import { specWith } from "../support/specs.js";

const spec = specWith({});

/** A node whose template has 1.33.4. The stand-in for curl has every version but 1.34.99, until `offline` exists. */
function node() {
  const curl = `url=\${*: -1}
    [[ ! -e $ROOT/offline && $url != *v1.34.99* ]] || exit 22
    program() { printf '#!/bin/sh\\necho %s\\n' "$(grep -oE 'v1[0-9.]+' <<<"$url")"; }
    if [[ $url == *.sha256 ]]; then program | sha256sum; else program >"\${*: -2:1}"; fi`;
  return localNode({ curl, kubeadm: "echo v1.33.4", kubelet: "echo v1.33.4" });
}

test("staging puts nothing in place", async () => {
  const { host, read } = node();
  await installPrograms(host, spec, "1.34.3", { stageOnly: true });
  expect(read("/var/lib/drover/binaries/1.34.3/kubelet")).toContain("v1.34.3");
  expect(read("/usr/local/bin/kubelet")).toBeUndefined();
});

test("going back to the former version, or to the template's, needs no download", async () => {
  const { host, read, write } = node();
  for (const version of ["1.34.3", "1.35.4"]) await installPrograms(host, spec, version);
  write("offline", "");
  for (const version of ["1.34.3", "1.33.4"]) {
    await installPrograms(host, spec, version);
    expect(read("/usr/local/bin/kubelet")).toContain(`v${version}`);
  }
  expect(read("/var/lib/drover/binaries/1.35.4/kubelet")).toBeUndefined();
});

test("a successor's programs must be on the server, unless the template has them", async () => {
  const { host, write } = node();
  await checkProgramsExist(host, spec, "1.34.3");
  await expect(checkProgramsExist(host, spec, "1.34.99")).rejects.toThrow(/Can't download \S+v1.34.99/);
  write("offline", "");
  await expect(checkProgramsExist(host, spec, "1.33.4")).rejects.toThrow(
    /Can't download \S+containerd-2\.1\.9/,
  );
  const runtime = {
    "usr/local/bin/containerd": "2.1.9",
    "usr/local/bin/ctr": "",
    "usr/local/sbin/runc": "1.5.3",
    "opt/cni/bin/bridge": "1.9.1",
  };
  for (const [path, version] of Object.entries(runtime)) write(path, `#!/bin/sh\necho v${version}\n`, 0o755);
  await checkProgramsExist(host, spec, "1.33.4");
});
