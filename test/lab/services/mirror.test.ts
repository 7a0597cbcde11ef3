import { createHash } from "node:crypto";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { createMirror } from "../../../src/lab/services/mirror.js";
import { ARCH } from "../../../src/lab/supply/recipes.js";
import { addImage, addLayer, writeIndex } from "../../../src/lab/templates/oci.js";
import { scratchFolder, serve } from "../scratch.js";

const sha256 = (text: string) => createHash("sha256").update(text).digest("hex");
const KUBEADM = `/release/v1.34.3/bin/linux/${ARCH}/kubeadm`;

async function mirror() {
  const folder = scratchFolder();
  for (const name of ["kubeadm", "libstdc++6.deb", "layer"]) writeFileSync(join(folder, name), `the ${name}`);
  await writeIndex(
    folder,
    await addImage(folder, [await addLayer(folder, join(folder, "layer"))], ["lab.invalid/tools/box:1"]),
  );
  const url = await serve(
    createMirror(
      () => ({ kubernetes: { "1.34.3": folder }, archives: [folder], apt: folder, images: [folder] }),
      () => {},
    ),
  );
  const get = (path: string, method = "GET") => fetch(url + path, { method });
  return { get, text: async (path: string) => (await get(path)).text() };
}

test("serves programs with their checksums, and packages by their escaped names", async () => {
  const { text } = await mirror();
  expect(await text(KUBEADM)).toBe("the kubeadm");
  expect(await text(`${KUBEADM}.sha256`)).toBe(sha256("the kubeadm"));
  expect(await text("/debian/./libstdc%2b%2b6.deb")).toBe("the libstdc++6.deb");
});

test("serves an image by tag, then by digest", async () => {
  const { get, text } = await mirror();
  const digest = (await get("/v2/tools/box/manifests/1", "HEAD")).headers.get("Docker-Content-Digest");
  const manifest = await text(`/v2/tools/box/manifests/${digest}`);
  expect(`sha256:${sha256(manifest)}`).toBe(digest);
  expect(await text(`/v2/tools/box/blobs/${JSON.parse(manifest).layers[0].digest}`)).toBe("the layer");
});

test("answers 404 for what it lacks, and takes no uploads", async () => {
  const { get } = await mirror();
  for (const path of [KUBEADM.replace("34", "99"), "/debian/none.deb", "/v2/tools/box/manifests/2"]) {
    expect((await get(path)).status, path).toBe(404);
  }
  expect((await get("/v2/tools/box/manifests/1", "PUT")).status).toBe(405);
});
