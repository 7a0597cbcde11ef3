/** Stand-ins for the suite's images, around its real programs. */
import { basename, join } from "node:path";
import { cached, contents } from "../../src/lab/cache.js";
import { run } from "../../src/lab/shell.js";
import { debianMirror } from "../../src/lab/templates/debian.js";
import { addImage, addLayer, writeIndex } from "../../src/lab/templates/oci.js";

const AGNHOST = { Entrypoint: ["/agnhost"], Cmd: ["pause"] };
const WEB_SERVER = { ...AGNHOST, Cmd: ["test-webserver"] };

/** By the last part of the repository: the layers, and how it starts. */
const IMAGES: Record<string, [string[], object]> = {
  agnhost: [["debian"], AGNHOST],
  busybox: [["busybox"], { Cmd: ["sh"] }],
  nginx: [["debian"], { Cmd: ["nginx", "-g", "daemon off;"] }],
  "glibc-dns-testing": [["debian"], { Cmd: ["bash"] }],
  nonewprivs: [["debian"], { Cmd: ["nnp"] }],
  kitten: [["debian", "kitten"], WEB_SERVER],
  nautilus: [["debian", "nautilus"], WEB_SERVER],
  "sample-apiserver": [["busybox", "sample-apiserver"], { Entrypoint: ["/sample-apiserver"] }],
};

/** An OCI layout with those that the conformance tests use. `programs` is the folder of the suite. */
export async function suiteImages(programs: string): Promise<string> {
  const script = join(import.meta.dirname, "images.sh");
  const listed = (await run([join(programs, "e2e.test"), "--list-images"])).split("\n");
  const names = listed.filter((name) => name.includes("/e2e-test-images/"));
  const entry = {
    name: "conformance-images",
    title: "assembling the suite's images",
    inputs: [programs, IMAGES, contents(script)],
  };
  return cached(entry, async (layout) => {
    await run(["unshare", "--mount", "bash", script, layout, programs, ...(await debianMirror())]);
    const layers = new Map();
    for (const name of new Set(Object.values(IMAGES).flatMap(([own]) => own))) {
      layers.set(name, await addLayer(layout, join(layout, `${name}.tar`)));
    }
    const index = [];
    for (const name of names) {
      const [own, start] = IMAGES[basename(name).split(":")[0]] ?? [];
      // Tests tell two tags apart by their image ids.
      if (own)
        index.push(
          ...(await addImage(
            layout,
            own.map((each) => layers.get(each)),
            [name],
            { ...start, Labels: { name } },
          )),
        );
    }
    await writeIndex(layout, index);
  });
}
