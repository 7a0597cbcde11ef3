import { createHash } from "node:crypto";
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { create } from "tar";
import { beforeEach, describe, expect, test, vi } from "vitest";
import { run } from "../../../src/lab/shell.js";
import { download } from "../../../src/lab/supply/download.js";
import { obtain } from "../../../src/lab/supply/obtain.js";
import { scratchCache, scratchFolder, serve, setVariable } from "../scratch.js";

vi.mock("../../../src/lab/supply/registries.js", () => ({
  fromRegistries: async (_: unknown, folder: string) =>
    writeFileSync(join(folder, "tool"), "from a registry"),
}));

const TOOL = "#!/bin/sh\necho downloaded\n";
const digest = (data: string | Buffer, algorithm = "sha256") =>
  createHash(algorithm).update(data).digest("hex");

async function publish(name: string, body: string | Buffer, sums: string | undefined) {
  const files: Record<string, string | Buffer | undefined> = { [`/${name}`]: body, "/sums": sums };
  const requests: string[] = [];
  const base = await serve(
    createServer(({ url = "" }, response) => {
      requests.push(url);
      response.writeHead(files[url] ? 200 : 404).end(files[url]);
    }),
  );
  return { source: { url: `${base}/${name}`, checksumsUrl: `${base}/sums` }, requests };
}

describe("download", () => {
  test.each(["sha1", "sha256", "sha512"])(
    "makes a lone program runnable, checked by %s",
    async (algorithm) => {
      const folder = scratchFolder();
      await download((await publish("tool", TOOL, digest(TOOL, algorithm))).source, folder);
      expect(await run([join(folder, "tool")])).toBe("downloaded");
    },
  );

  test("unpacks an archive whose checksum is one of a list", async () => {
    const [from, folder] = [scratchFolder(), scratchFolder()];
    mkdirSync(join(from, "top"));
    writeFileSync(join(from, "top/tool"), TOOL, { mode: 0o755 });
    const archive = await create({ cwd: from, gzip: true }, ["top"]).concat();
    const sums = `${digest("other")}  other-tool.tar.gz\n${digest(archive)}  ./tool.tar.gz\n`;
    await download({ ...(await publish("tool.tar.gz", archive, sums)).source, strip: 1 }, folder);
    expect(readdirSync(folder)).toEqual(["tool"]);
    expect(await run([join(folder, "tool")])).toBe("downloaded");
  });

  test.each([
    ["a wrong checksum", digest("other"), /does not match its checksum/],
    ["another file's checksum", `${digest(TOOL)}  other`, /holds no checksum of tool/],
    ["no checksum", undefined, /answered 404/],
  ])("keeps nothing of a file with %s", async (_, sums, message) => {
    const folder = scratchFolder();
    await expect(download((await publish("tool", TOOL, sums)).source, folder)).rejects.toThrow(message);
    expect(readdirSync(folder)).toEqual([]);
  });
});

describe("obtain", () => {
  beforeEach(() => void scratchCache());

  async function recipe(sums: string, source?: string) {
    setVariable("DROVER_LAB_SOURCE", source);
    const published = await publish("tool", TOOL, sums);
    const get = async () => {
      const folder = await obtain({ name: "tool", downloads: [published.source], registries: { go: [] } });
      return readFileSync(join(folder, "tool"), "utf8");
    };
    return { get, requests: published.requests };
  }

  test("prefers the makers' download, and fetches it once", async () => {
    const { get, requests } = await recipe(digest(TOOL));
    expect([await get(), await get()]).toEqual([TOOL, TOOL]);
    expect(requests).toEqual(["/sums", "/tool"]);
  });

  test("falls back on the registries, and then stays with them", async () => {
    const { get, requests } = await recipe(digest("other"));
    expect([await get(), await get()]).toEqual(["from a registry", "from a registry"]);
    expect(requests).toEqual(["/sums", "/tool"]);
  });

  test("asks the makers nothing with DROVER_LAB_SOURCE=registries", async () => {
    const { get, requests } = await recipe(digest(TOOL), "registries");
    expect(await get()).toBe("from a registry");
    expect(requests).toEqual([]);
  });

  test("refuses a misspelt DROVER_LAB_SOURCE", async () => {
    const { get, requests } = await recipe(digest(TOOL), "registry");
    await expect(get()).rejects.toThrow(/Set it to "registries"/);
    expect(requests).toEqual([]);
  });
});
