import { createHash } from "node:crypto";
import { createReadStream } from "node:fs";
import { mkdir, rename, stat, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { ARCH } from "../supply/recipes.js";

/** The annotation under which containerd finds an image's full name. */
export const IMAGE_NAME = "io.containerd.image.name";
const TYPE = "application/vnd.oci.image";

export interface Descriptor {
  mediaType: string;
  digest: string;
  size: number;
  annotations?: Record<string, string>;
}

export function blobFile(layout: string, digest: string): string {
  return join(layout, "blobs", ...digest.split(":"));
}

export async function sha256(file: string): Promise<string> {
  const hash = createHash("sha256");
  for await (const chunk of createReadStream(file)) hash.update(chunk);
  return hash.digest("hex");
}

async function moveIn(layout: string, file: string, mediaType: string): Promise<Descriptor> {
  const descriptor = { mediaType, digest: `sha256:${await sha256(file)}`, size: (await stat(file)).size };
  await mkdir(join(layout, "blobs", "sha256"), { recursive: true });
  await rename(file, blobFile(layout, descriptor.digest));
  return descriptor;
}

async function addJson(layout: string, value: object, mediaType: string): Promise<Descriptor> {
  await writeFile(join(layout, "incoming"), JSON.stringify(value));
  return moveIn(layout, join(layout, "incoming"), mediaType);
}

/** Moves a tar file into an OCI layout. */
export function addLayer(layout: string, tar: string): Promise<Descriptor> {
  return moveIn(layout, tar, `${TYPE}.layer.v1.tar`);
}

/** Returns the image's entries for the index. `start` holds such settings as `Entrypoint` and `Cmd`. */
export async function addImage(
  layout: string,
  layers: Descriptor[],
  names: string[],
  start: object = {},
): Promise<Descriptor[]> {
  const settings = {
    architecture: ARCH,
    os: "linux",
    config: { Env: ["PATH=/usr/local/bin:/usr/sbin:/usr/bin"], ...start },
    rootfs: { type: "layers", diff_ids: layers.map(({ digest }) => digest) },
  };
  const config = await addJson(layout, settings, `${TYPE}.config.v1+json`);
  const mediaType = `${TYPE}.manifest.v1+json`;
  const manifest = await addJson(layout, { schemaVersion: 2, mediaType, config, layers }, mediaType);
  return names.map((name) => ({ ...manifest, annotations: { [IMAGE_NAME]: name } }));
}

export async function writeIndex(layout: string, manifests: Descriptor[]): Promise<void> {
  await writeFile(join(layout, "oci-layout"), JSON.stringify({ imageLayoutVersion: "1.0.0" }));
  await writeFile(join(layout, "index.json"), JSON.stringify({ schemaVersion: 2, manifests }));
}
