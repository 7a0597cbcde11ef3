// Each node runs three steps, and a step would spend more time on finding its modules than on its work.
import { readFileSync, rmSync } from "node:fs";
import { relative } from "node:path";
import { build } from "esbuild";

const OUT = "dist/step";

/** A module finds the scripts that it reads by its own URL, which must stay that of its place in dist/. */
const keepUrls = {
  name: "keep-urls",
  setup: ({ onLoad }) =>
    onLoad({ filter: /\.js$/ }, ({ path }) => {
      const own = `new URL(${JSON.stringify(relative(OUT, path))}, import.meta.url).href`;
      return { contents: readFileSync(path, "utf8").replaceAll("import.meta.url", own) };
    }),
};

export async function bundleStep() {
  rmSync(OUT, { recursive: true, force: true });
  await build({
    entryPoints: ["dist/registration/main.js"],
    outdir: OUT,
    bundle: true,
    splitting: true,
    format: "esm",
    platform: "node",
    packages: "external",
    plugins: [keepUrls],
  });
}
