import { createReadStream, existsSync, readFileSync, statSync } from "node:fs";
import { createServer, type Server } from "node:http";
import { join } from "node:path";
import { pipeline } from "node:stream/promises";
import type { MirrorContent } from "../folder.js";
import { ARCH } from "../supply/recipes.js";
import { blobFile, type Descriptor, IMAGE_NAME, sha256 } from "../templates/oci.js";

type Answer = { text: string } | { file: string; headers?: Record<string, string> };

const RELEASE = new RegExp(`^/release/v([^/]+)/bin/linux/${ARCH}/(kube(?:adm|let|ctl))(\\.sha256)?$`);

/**
 * Kubernetes programs as dl.k8s.io lays them out, archives as github.com does, a flat apt repository, and a read-only image
 * registry. Its content may grow while it runs.
 */
export function createMirror(content: () => MirrorContent, log: (line: string) => void): Server {
  return createServer(async (request, response) => {
    try {
      const { pathname } = new URL(request.url ?? "/", "http://mirror");
      const reads = request.method === "GET" || request.method === "HEAD";
      const answer = reads ? await find(content(), decodeURIComponent(pathname)) : undefined;
      if (!answer || ("file" in answer && !existsSync(answer.file))) {
        response.writeHead(reads ? 404 : 405).end();
      } else if ("text" in answer) {
        response.end(answer.text);
      } else {
        response.writeHead(200, { ...answer.headers, "Content-Length": statSync(answer.file).size });
        await pipeline(request.method === "HEAD" ? [] : createReadStream(answer.file), response);
      }
      log(`${response.statusCode} ${request.method} ${request.url}`);
    } catch (error) {
      log(`${request.method} ${request.url}: ${error}`);
      response.destroy();
    }
  });
}

async function find(
  { kubernetes, archives, apt, images }: MirrorContent,
  path: string,
): Promise<Answer | undefined> {
  const [, version = "", program = "", checksum] = RELEASE.exec(path) ?? [];
  const release = kubernetes[version];
  if (release) {
    const file = join(release, program);
    return checksum ? { text: await sha256(file) } : { file };
  }
  const [, aptFile] = /^\/debian\/(\w[^/]*)$/.exec(path) ?? [];
  if (aptFile) return { file: join(apt, aptFile) };
  const isArchive = /^(\/[\w-]+){2}\/releases\/download(\/\w[^/]*){2}$/.test(path);
  const answers = isArchive
    ? archives.map((folder) => ({ file: join(folder, path) }))
    : images.map((layout) => findInRegistry(layout, path));
  return answers.find((answer) => answer && ("text" in answer || existsSync(answer.file)));
}

/** A repository is found by its path alone, whichever registry it comes from. */
function findInRegistry(layout: string, path: string): Answer | undefined {
  if (path === "/v2/") return { text: "{}" };
  const [, blob] = /^\/v2\/.+\/blobs\/(sha256:[0-9a-f]{64})$/.exec(path) ?? [];
  if (blob) return { file: blobFile(layout, blob) };

  const [, repository, reference] = /^\/v2\/(.+)\/manifests\/([^/]+)$/.exec(path) ?? [];
  if (!repository) return undefined;
  const index: { manifests: Descriptor[] } = JSON.parse(readFileSync(join(layout, "index.json"), "utf8"));
  const manifest = index.manifests.find(({ digest, annotations }) => {
    return digest === reference || annotations?.[IMAGE_NAME]?.endsWith(`/${repository}:${reference}`);
  });
  if (!manifest) return undefined;
  const headers = { "Content-Type": manifest.mediaType, "Docker-Content-Digest": manifest.digest };
  return { file: blobFile(layout, manifest.digest), headers };
}
