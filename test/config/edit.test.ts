import { readFileSync } from "node:fs";
import { describe, expect, it } from "vitest";
import { parse, stringify } from "yaml";
import * as edit from "../../src/config/edit.js";
import { loadStackFile } from "../../src/config/index.js";
import { planCluster } from "../../src/plan/index.js";
import { problemsOf } from "../support/problems.js";
import { rosterWith, specWith } from "../support/specs.js";
import { project, STACK } from "./project.js";

const roster = rosterWith();
const of = (text: string) => ({ file: "Pulumi.prod.yaml", text });
const GROUPS = `# Production
config:
    infra:env:   main

    infra:cluster:
        name: prod   # keep
        Kubernetes_Version: 'v1.33.1'
        masters: "3"
        endpoint: 10.20.0.10
        groups:
            worker: &small { count: 3,   cpus: 2 } # everyday
            big:
                count:    1  # costly
                networkOffset: 60
        # the end of the cluster
    vsphere:user: me
`;
const added = (lines: string) => GROUPS.replace("networkOffset: 60\n", `networkOffset: 60\n${lines}`);

describe("scale", () => {
  it("changes the count and nothing else", () => {
    expect(edit.scaleGroup(of(GROUPS), "big", "12")).toBe(GROUPS.replace("1  # costly", "12  # costly"));
    expect(edit.scaleGroup(of(GROUPS), "worker", 0)).toBe(GROUPS.replace("count: 3", "count: 0"));
    expect(edit.scaleGroup(of(GROUPS), "masters", 5)).toBe(GROUPS.replace('"3"', '"5"'));
  });

  it("keeps the other role's count where nodes counts both", () => {
    expect(edit.scaleGroup(of(STACK), "worker", 5)).toBe(STACK.replace("nodes: 6", "nodes: 8"));
    expect(edit.scaleGroup(of(STACK), "master", 5)).toBe(
      STACK.replace("masters: 3", "masters: 5").replace("nodes: 6", "nodes: 8"),
    );
    expect(edit.scaleGroup(of(STACK.replace("    nodes: 6\n", "")), "worker", 3)).toBe(STACK);
  });

  it("refuses an unknown group, a bad count and a file with mistakes", () => {
    expect(problemsOf(() => edit.scaleGroup(of(GROUPS), "bog", 1))[0]?.remedy).toContain(
      "master, worker, big",
    );
    expect(problemsOf(() => edit.scaleGroup(of(GROUPS), "big", "-1"))[0]?.remedy).toContain("whole number");
    expect(problemsOf(() => edit.scaleGroup(of(`${STACK}    oops: 1\n`), "worker", 1))[0]?.line).toBe(8);
  });

  it("edits an alias apart from its anchor, and refuses to edit an anchor that others share", () => {
    const shared = added("            other: *small\n");
    expect(edit.scaleGroup(of(shared), "other", 7)).toBe(
      added("            other: {<<: *small, count: 7}\n"),
    );
    expect(problemsOf(() => edit.scaleGroup(of(shared), "worker", 7))[0]?.message).toContain("anchor");
  });
});

describe("remove", () => {
  it("lists the nodes and lowers the counts, so that exactly they go", () => {
    const text = edit.removeNodes(of(STACK), ["10.20.0.41", "prod-m02", "PROD-M02"], roster);
    expect(text).toBe(
      `${STACK.replace("masters: 3", "masters: 2").replace("nodes: 6", "nodes: 4")}    remove: [10.20.0.41, prod-m02]\n`,
    );
    const { changes } = planCluster(loadStackFile(project(STACK), text), roster);
    expect(changes.map(({ action, node }) => `${action} ${node}`)).toEqual([
      "delete prod-m02",
      "delete prod-w01",
    ]);
  });

  it("lowers nothing a second time when it is run again", () => {
    const text = edit.removeNodes(of(STACK), ["prod-w01"], roster);
    expect(edit.removeNodes(of(text), ["10.20.0.41"], roster)).toBe(text);
  });

  it.each([
    ["remove: [old]  # why", "remove: [old, prod-w01]  # why"],
    ["remove: []", "remove: [prod-w01]"],
    ["remove: old, older", "remove: [old, older, prod-w01]"],
    ["remove:  # none", "remove: [prod-w01]  # none"],
    ["remove: >-\n      old\n      older", "remove: [old, older, prod-w01]"],
    ["remove: ~", "remove: [prod-w01]"],
    ["remove:\n    - old # why\n    # more", "remove:\n    - old # why\n    - prod-w01\n    # more"],
    ["remove:\n      - old, older", "remove:\n      - old, older\n      - prod-w01"],
    ["remove: [\n      old,\n    ]", "remove: [\n      old,\n      prod-w01,\n    ]"],
  ])("adds to %j", (before, after) => {
    const text = edit.removeNodes(of(`${STACK}    ${before}\n`), ["prod-w01"], roster);
    expect(text).toBe(`${STACK.replace("nodes: 6", "nodes: 5")}    ${after}\n`);
  });

  it("refuses what is not exactly a node", () => {
    const problems = problemsOf(() => edit.removeNodes(of(STACK), ["10.20.0.2", "prod-w1"], roster));
    expect(problems.map(({ message }) => message)).toEqual([
      "the cluster has no node 10.20.0.2",
      "the cluster has no node prod-w1",
    ]);
  });
});

describe("requests", () => {
  it("are added at the end of the cluster, in its indentation", () => {
    expect(edit.requestReplace(of(GROUPS), ["prod-w01", "10.20.0.21"], roster)).toBe(
      added("        replace: {prod-w01: 1, prod-m01: 1}\n"),
    );
    expect(edit.requestRoll(of(GROUPS), undefined, roster)).toBe(
      added("        roll: {master: 1, worker: 1, big: 1}\n"),
    );
  });

  it("differ from both the file's value and the roster's", () => {
    const acted = rosterWith({ renew: 4, roll: { worker: 1 } });
    const lowered = planCluster(specWith({ renew: 2 }), acted).roster;
    expect(edit.requestRenew(of(STACK), lowered)).toBe(`${STACK}    renew: 5\n`);
    expect(edit.requestRenew(of(STACK), acted)).toBe(`${STACK}    renew: 5\n`);
    expect(edit.requestRenew(of(`${STACK}    renew: 5\n`), acted)).toBe(`${STACK}    renew: 6\n`);
    expect(edit.requestRoll(of(`${STACK}    roll:\n      worker: june\n`), "worker", acted)).toBe(
      `${STACK}    roll:\n      worker: 2\n`,
    );
  });

  it("go after a block of text, or a last line with no end", () => {
    const block = `${STACK}    cloudInit:\n      note: |\n        one\n        two\n`;
    expect(edit.requestRenew(of(`${block}\n# end\n`), roster)).toBe(`${block}    renew: 1\n\n# end\n`);
    expect(edit.requestRenew(of(STACK.trimEnd()), roster)).toBe(`${STACK}    renew: 1`);
  });
});

describe("upgrade", () => {
  it("keeps the key's spelling and quotes", () => {
    expect(edit.setKubernetesVersion(of(GROUPS), "v1.34.3")).toBe(GROUPS.replace("'v1.33.1'", "'1.34.3'"));
    expect(problemsOf(() => edit.setKubernetesVersion(of(GROUPS), "1.34"))[0]?.message).toContain(
      "no patch number",
    );
  });
});

describe("an edited file", () => {
  it("stays JSON", () => {
    const text = edit.requestReplace(of(JSON.stringify(parse(STACK), null, 2)), ["prod-w01"], roster);
    expect(text).toContain('"nodes": 6,\n      "replace": {"prod-w01": 1}\n');
    expect(JSON.parse(text).config["drover:cluster"].replace).toEqual({ "prod-w01": 1 });
  });

  it.each<[string, (text: string) => Buffer]>([
    ["UTF-8", (text) => Buffer.from(text)],
    ["UTF-16LE", (text) => Buffer.from(text, "utf16le")],
    ["UTF-16BE", (text) => Buffer.from(text, "utf16le").swap16()],
  ])("keeps its encoding, byte order mark and line ends: %s", (_, encode) => {
    const bytes = (text: string) => encode(`\uFEFF${text.replaceAll("\n", "\r\n")}`);
    const stack = edit.readStackText(project(bytes(GROUPS)));
    edit.writeStackText(stack, edit.requestRenew(stack, roster));
    expect(readFileSync(stack.file)).toEqual(bytes(added("        renew: 1\n")));
  });

  it.each([
    { indent: 4, indentSeq: false },
    { collectionStyle: "flow" },
    { collectionStyle: "flow", lineWidth: 0 },
    { defaultStringType: "QUOTE_DOUBLE" },
  ] as const)("means the same in the style %j", (style) => {
    const keys = parse(`${STACK}    remove: [old]\n    replace: {prod-w02: 3}\n    renew:\n`);
    let text = edit.removeNodes(of(stringify(keys, { ...style, nullStr: "" })), ["prod-w01"], roster);
    text = edit.requestRenew(of(edit.requestReplace(of(text), ["prod-w02", "prod-w03"], roster)), roster);
    expect(loadStackFile(project(text))).toEqual(
      loadStackFile(
        project(
          `${STACK.replace("6", "5")}    remove: [old, prod-w01]\n    replace: {prod-w02: 4, prod-w03: 1}\n    renew: 1\n`,
        ),
      ),
    );
  });
});
