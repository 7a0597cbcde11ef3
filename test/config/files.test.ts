import { readdirSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { describe, expect, it } from "vitest";
import { parse, stringify } from "yaml";
import {
  loadEnvironment,
  loadRoster,
  loadStackFile,
  located,
  parseRoster,
  resolveSpec,
} from "../../src/config/index.js";
import { planCluster } from "../../src/plan/index.js";
import { problemsOf } from "../support/problems.js";
import { rosterWith, SITE, specWith } from "../support/specs.js";
import { project, STACK } from "./project.js";

const utf16 = (text: string) => Buffer.from(text, "utf16le");
const refusalOf = (stack: string | Buffer, files?: Record<string, string>) =>
  problemsOf(() => loadStackFile(project(stack, files)));
const CLUSTER = parse(STACK).config["drover:cluster"];

describe("a stack file", () => {
  it.each<[string, string | Buffer]>([
    ["as it is", STACK],
    ["with a byte order mark and CRLF", `\uFEFF${STACK.replaceAll("\n", "\r\n")}`],
    ["in UTF-16LE", utf16(`\uFEFF${STACK}`)],
    ["in UTF-16BE", utf16(`\uFEFF${STACK}`).swap16()],
    ["as JSON with tabs", JSON.stringify(parse(STACK), null, "\t")],
    [
      "under another project's name, among other keys",
      `${STACK.replaceAll("drover:", "infra:")}  vsphere:user: me\n`,
    ],
    ["with the environment inline", stringify({ config: { "drover:env": SITE, "drover:cluster": CLUSTER } })],
    [
      "with the cluster as JSON text",
      stringify({ config: { "drover:env": "main", "drover:cluster": JSON.stringify(CLUSTER) } }),
    ],
    [
      "with anchors and merges",
      STACK.replace("    masters: 3", "    x-base: &base {masters: 3, nodes: 4}\n    <<: *base"),
    ],
  ])("is read %s", (_, content) => {
    expect(loadStackFile(project(content))).toEqual(specWith());
  });

  it("leaves it to Pulumi.yaml which of two prefixes is meant", () => {
    const stack = `${STACK}  eks:cluster: {}\n`;
    expect(loadStackFile(project(stack, { "Pulumi.yaml": "name: drover" })).name).toBe("prod");
    expect(refusalOf(stack)[0]?.message).toContain("drover:cluster and eks:cluster");
  });

  it("may hold encrypted values where a secret can be", () => {
    const spec = loadStackFile(project(`${STACK}    cloudInit:\n      token:\n        secure: v1:abc\n`));
    expect(JSON.stringify(spec)).not.toContain("v1:abc");
    expect(refusalOf(STACK.replace("prod", "{secure: abc}"))).toMatchObject([
      { line: 4, message: expect.stringContaining("encrypted") },
    ]);
  });

  it.each<[string, string | Buffer, number | undefined]>([
    ["not valid YAML", STACK.replace("    nodes", "\tnodes"), 7],
    ["nodes is given twice", `${STACK}    nodes: 7\n`, 8],
    ["more than one YAML document", `${STACK}---\na: 1\n`, 8],
    ["nodes stands beside drover:cluster", STACK.replace("    nodes", "  nodes"), 7],
    ["drover:protect stands beside", `${STACK}  drover:protect: true\n`, 8],
    ["no-break space", STACK.replace("masters: ", "masters:\u00A0"), 5],
    ["Markdown fence", `\`\`\`yaml\n${STACK}\`\`\`\n`, 1],
    ["no anchor", `${STACK}    worker: *big\n`, 8],
    ["aliases are expanded", `${STACK}    cloudInit: &self {a: *self}\n`, 8],
    ["YAML reads 1.30 as the number 1.3", `${STACK}    worker: {labels: {v: 1.30}}\n`, 8],
    ["YAML reads 040 as the number 32", `${STACK}    worker: {networkOffset: 040}\n`, 8],
    ["neither UTF-8 nor UTF-16", Buffer.from(`${STACK}# Zürich\n`, "latin1"), 8],
    ["UTF-16 with a byte order mark", utf16(STACK), 1],
    ["limit of 1 MB", STACK + "#".repeat(1024 * 1024), undefined],
    ["no PROJECT:cluster", "", undefined],
  ])("is refused with: %s", (text, content, line) => {
    const [problem] = refusalOf(content);
    expect(problem?.message).toContain(text);
    expect(problem?.line).toBe(line);
  });

  it("whose keys Pulumi withheld for their prefix is refused with the project's name", () => {
    const refusalIn = (name) => {
      const file = project(STACK, { "Pulumi.yaml": `name: ${name}` });
      return problemsOf(() => resolveSpec({ env: undefined, cluster: undefined }, { file }));
    };
    expect(refusalIn("shop")).toMatchObject([{ line: 3, remedy: "Write shop:cluster and shop:env." }]);
    expect(refusalIn("drover").map(({ message }) => message)).toEqual(["is missing", "is missing"]);
  });

  it("is refused when its aliases multiply", () => {
    const levels = Array.from(
      { length: 12 },
      (_, level) => `l${level + 1}: &l${level + 1} [${Array(9).fill(`*l${level}`)}]\n`,
    );
    expect(refusalOf(`l0: &l0 x\n${levels.join("")}${STACK}`)[0]?.message).toContain("aliases are expanded");
  });

  it.each(readdirSync("examples/stacks"))("examples/stacks/%s plans with no warning", (name) => {
    expect(planCluster(loadStackFile(join("examples/stacks", name)), undefined).warnings).toEqual([]);
  });
});

describe("problems", () => {
  it("carry the file and line of their key, however it is spelled", () => {
    const site = stringify(SITE).replace("weight: 1", "Weight: heavy");
    const problems = refusalOf(`${STACK}    max_unavailable: 0\n`, { "environments/main.yaml": site });
    expect(problems).toMatchObject([
      {
        file: expect.stringMatching(/main.yaml$/),
        line: site.trimEnd().split("\n").length,
        key: "env.pools.1.weight",
      },
      { file: expect.stringMatching(/Pulumi.prod.yaml$/), line: 8, key: "cluster.maxUnavailable" },
    ]);
  });

  it("of planning point at where the value was written", () => {
    const spec = loadStackFile(project(`${STACK}    worker:\n      max: 2\n      disk: 40Gi\n`));
    expect(problemsOf(() => located(spec, () => planCluster(spec, rosterWith())))).toMatchObject([
      { key: "cluster.nodes", line: 7 },
      { key: "cluster.worker.disk", line: 10 },
    ]);
  });
});

describe("values from Pulumi", () => {
  const resolve = (file: string, cluster: object) =>
    resolveSpec({ env: "main", cluster: { ...CLUSTER, ...cluster } }, { directory: dirname(file), file });

  it("give the same spec as the file, though Pulumi sorts maps, reads octal and rewrites dates", () => {
    const file = project(
      `${STACK.replace("    nodes: 6\n", "")}    groups:
      worker: {count: 1}
      big: {count: 1, networkOffset: 60}
    cloudInit: {mode: 0644}
    renew: 2026-01-02
    roll: {big: 2026-01-02T03:04:05Z}
`,
    );
    // What Pulumi 3.248 makes of such a file.
    const spec = resolve(file, {
      nodes: undefined,
      groups: { big: { count: 1, networkOffset: 60 }, worker: { count: 1 } },
      cloudInit: { mode: 420 },
      renew: "2026-01-02 00:00:00 +0000 UTC",
      roll: { big: "2026-01-02 03:04:05 +0000 UTC" },
    });
    expect(spec).toEqual(loadStackFile(file));
    expect(spec.groups.map(({ name }) => name)).toEqual(["master", "worker", "big"]);
    expect(spec.requests.renew).toBe("2026-01-02");
  });

  it("get the file's lines, and do without where it is gone", () => {
    const file = project(STACK);
    expect(problemsOf(() => resolve(file, { masters: 0 }))[0]?.line).toBe(5);
    rmSync(file);
    expect(resolve(file, {})).toEqual(specWith());
  });
});

describe("an environment", () => {
  it("may be JSON, and is named after its file", () => {
    const files = { "environments/east.json": JSON.stringify({ ...SITE, name: null }) };
    const file = project(STACK.replace("main", "east"), files);
    expect(loadStackFile(file).environment.name).toBe("east");
    expect(loadEnvironment(join(dirname(file), "environments/main.yaml"))).toEqual(specWith().environment);
  });

  it("that is not there is refused with the ones that are", () => {
    expect(refusalOf(STACK.replace("main", "mian"))).toMatchObject([
      { line: 2, remedy: expect.stringContaining("one of main") },
    ]);
  });

  it("may not be in two files", () => {
    expect(refusalOf(STACK, { "environments/main.json": "{}" })[0]?.message).toContain(
      "both main.json and main.yaml",
    );
  });
});

describe("a roster", () => {
  const roster = rosterWith();

  it("is taken from a plan or a stack's outputs, without their other fields", () => {
    expect(parseRoster({ ...roster, changes: [], warnings: [] })).toStrictEqual(roster);
    expect(parseRoster({ name: "prod", nodes: 6, roster })).toStrictEqual(roster);
    expect(loadRoster(project(utf16(`\uFEFF${JSON.stringify(roster)}\r\n`)))).toStrictEqual(roster);
  });

  it.each([
    ["from a newer drover", { format: roster.format + 1 }],
    ["can't be read", null],
    ["can't be read", {}],
    ["can't be read", { ...roster, nodes: [{ ...roster.nodes[0], address: "nowhere" }] }],
    ["two nodes have the name prod-m01", { ...roster, nodes: [roster.nodes[0], roster.nodes[0]] }],
  ])("is refused with: %s", (text, value) => {
    expect(problemsOf(() => parseRoster(value))[0]?.message).toContain(text);
  });

  it("is refused when its file is empty, as after a failed redirect", () => {
    expect(problemsOf(() => loadRoster(project("")))[0]?.message).toContain("not JSON");
  });
});
