import { join } from "node:path";
import { execa } from "execa";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { type Purpose, parseKubeYaml } from "../../src/config/kube-yaml.js";
import { obtain } from "../../src/lab/supply/obtain.js";
import { kubectl } from "../../src/lab/supply/recipes.js";
import { messageOf } from "../../src/model/errors.js";
import { describeUnless } from "../support/needs.js";

const read = (text: string, purpose: Purpose = "manifests") =>
  parseKubeYaml(text, "a.yaml", purpose)[0].value;

const SCALARS = `. .. ._ -. +. .5 -.5 1. 1.50 .5e1 .1_0 ._1 1e3 1E-3 1e e3 1e999 1.2.3 0 -0 +7 010 -010 08 09.5 0o17 0O17
  0o8 0x1F 0X_1f 0x 0b101 -0b101 0b2 1_000 1_ _1 1__0.5 y Y n N yes No ON off oN tRUE True ~ null NULL nUll .nAn -.nan
  2024-05-01 2024-05-01T10:00:00Z 12:30 1:30:00.5 = << 9007199254740991 99999999999999999999 0x1ffffffffffffffff`;

const DOCUMENTS = [
  "a: &a {p: 1, q: 1}\nb: {p: 2, <<: *a, q: 3}",
  "a: &a {p: 1}\nb: &b {p: 2, q: 2}\nc: {<<: [*a, *b]}\nd: {<<: {r: 1}, <<: *b}",
  'a: {"<<": {p: 1}}',
  "a: {on: 1, n: 2, 010: 3, 1e3: 4, 1.10: 5, 1e6: 6, 0.00001: 7, 3.14159265358: 8, .inf: 9, 2024-05-01: 10}",
  "a: {twice: 1, twice: 2, __proto__: 3, empty: , set}",
  'a: [!!str 010, !!int "010", !!float 1, !!bool "y", !!null "", !!binary aGk=, !own 1, !!timestamp 2024-05-01]',
  "a: ['1', \"y\", &n 010, *n]\nb: |\n  010\nc: >-\n  y\nd: 1\n  2",
];

/** `--local` makes kubectl print what it read, and ask no server. */
async function readByKubectl(body: string): Promise<unknown> {
  const input = `apiVersion: test/v1\nkind: Sample\nmetadata: {name: a}\n${body}\n`;
  const flags = "annotate --local --filename - --output json a=b".split(" ");
  const { stdout } = await execa(join(await obtain(kubectl), "kubectl"), flags, { input });
  const { apiVersion, kind, metadata, ...rest } = JSON.parse(stdout);
  return rest;
}

describeUnless(
  await obtain(kubectl).then(() => undefined, messageOf),
  "a manifest is read as kubectl reads it",
  () => {
    test("for scalars that look like numbers, booleans or dates", async () => {
      const pieces = fc.constantFrom(..."0 0 1 7 8 . _ e E + - x o b f".split(" "));
      const made = fc.sample(fc.string({ unit: pieces, minLength: 2, maxLength: 6 }), {
        numRuns: 5000,
        seed: 1,
      });
      const scalars = new Set([...SCALARS.split(/\s+/), ...made]);
      const body = [...scalars].map((scalar) => `"of ${scalar}": ${scalar}`).join("\n");
      // Both sides pass through JSON, which has no negative zero.
      const json = (value: unknown) => JSON.parse(JSON.stringify(value));
      expect(json(read(body))).toEqual(json(await readByKubectl(body)));
    });

    test.for(DOCUMENTS)("for %j", async (body) => {
      expect(read(body)).toEqual(await readByKubectl(body));
    });

    test.for([
      ["a: .inf", "a number that JSON can't hold"],
      ["a: .NaN", "a number that JSON can't hold"],
      ["a: {~: 1}", "a key that is null, a map or a list"],
      ["a: {{ .Values.b }}", "render the template first"],
      ["a: {<<: [1]}", "<< can only merge a map"],
      ["a: &a [*a]", "an alias with no anchor"],
      ["a: !!int one", "no !!int"],
    ])("and so %j is refused", async ([body, message]) => {
      await expect(readByKubectl(body)).rejects.toThrow("error");
      expect(() => read(`first: 1\n${body}`)).toThrow(new RegExp(`^a.yaml:2: .*${message}`, "s"));
    });
  },
);

describe("what can't be passed on as it was meant", () => {
  test("a manifest's long integer is refused, while values and a schema's bounds are rounded as their readers do", () => {
    expect(() => read("id: 9007199254740993")).toThrow("a.yaml:1: has an integer that Pulumi would round");
    expect(read("id: 9007199254740993", "values")).toEqual({ id: 2 ** 53 });
    expect(read("maximum: 9223372036854775807")).toEqual({ maximum: 2 ** 63 });
  });

  test("two objects with no line between them are refused", () => {
    expect(() => read("kind: Namespace\nkind: Pod")).toThrow("a.yaml:2: kind is given twice");
  });

  test("aliases of aliases are refused before they fill the memory", () => {
    const lines = Array.from({ length: 40 }, (_, at) => `a${at + 1}: &a${at + 1} [*a${at}, *a${at}]`);
    expect(() => read(["a0: &a0 1", ...lines].join("\n"))).toThrow("Look for aliases of aliases");
  });
});
