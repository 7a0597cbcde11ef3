// Writes src/model/kubernetes-types.ts from Kubernetes' own Go types. It needs Go, and a minute for each version.
import { cpSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { execaSync } from "execa";

const VERSIONS = ["1.31.0", "1.32.0", "1.33.4", "1.34.3", "1.35.4", "1.36.3", "1.37.2"];
const inProject = (path) => new URL(`../${path}`, import.meta.url);
const minorOf = (version) => Number(version.split(".")[1]);

function typesOf(version) {
  const cwd = mkdtempSync(join(tmpdir(), "drover-types-"));
  const go = (...args) => JSON.parse(execaSync("go", args, { cwd, stderr: "inherit" }).stdout);
  try {
    // Kubernetes' go.mod points its own modules at folders that only its repository has.
    const own = readFileSync(go("list", "-m", "-json", `k8s.io/kubernetes@v${version}`).GoMod, "utf8");
    const replaced = [...own.matchAll(/(k8s\.io\/\S+) => \.\/staging/g)].map(
      ([, name]) => `replace ${name} => ${name} ${version.replace("1.", "v0.")}`,
    );
    const head = ["module types", /^go .*/m.exec(own)[0], `require k8s.io/kubernetes v${version}`];
    writeFileSync(join(cwd, "go.mod"), [...head, ...replaced, ""].join("\n"));
    cpSync(inProject("scripts/kubernetes-types.go"), join(cwd, "main.go"));
    return go("run", "-mod=mod", ".");
  } finally {
    rmSync(cwd, { recursive: true });
  }
}

/** One type from its forms in several minors, oldest first. A field that some of them lack says which have it. */
function merge(forms, path) {
  const [, newest] = forms.at(-1);
  const kindOf = (type) => (typeof type === "string" ? type : Object.keys(type)[0]);
  const kind = kindOf(newest);
  if (forms.some(([, type]) => kindOf(type) !== kind)) throw new Error(`${path} has changed its type`);
  if (typeof newest === "string") return newest;
  const inner = forms.map(([minor, type]) => [minor, type[kind]]);
  if (kind !== "fields") return { [kind]: merge(inner, path) };
  const [fields, minors] = [{}, {}];
  for (const name of [...new Set(inner.flatMap(([, each]) => Object.keys(each)))].sort()) {
    const having = inner.flatMap(([minor, each]) => (name in each ? [[minor, each[name]]] : []));
    fields[name] = merge(having, `${path}.${name}`);
    if (having.length < forms.length) minors[name] = having.map(([minor]) => minor);
  }
  return { fields, ...(Object.keys(minors).length > 0 && { minors }) };
}

const forms = VERSIONS.map((version) => [minorOf(version), { fields: typesOf(version) }]);
const file = "src/model/kubernetes-types.ts";
const source = `// Written by scripts/kubernetes-types.mjs, from the Go types of Kubernetes ${VERSIONS.join(", ")}.
import type { PassedOn, Struct } from "./passed-on.js";

export const KNOWN_MINORS: number[] = ${JSON.stringify(VERSIONS.map(minorOf))};

export const KUBERNETES_TYPES: Record<PassedOn, Struct> = ${JSON.stringify(merge(forms, "").fields)};
`;
writeFileSync(inProject(file), source);
execaSync("biome", ["format", "--write", file], { cwd: inProject(""), preferLocal: true });
