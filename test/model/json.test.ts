import { expect, test } from "vitest";
import { deepMerge } from "../../src/model/json.js";

const LAYERS = [{ a: { list: [1], kept: 1, gone: { x: 1 } } }, undefined, { a: { list: [2], gone: null } }];

test("maps merge at any depth, lists follow the rule, and other values replace", () => {
  expect(deepMerge(LAYERS, { lists: "join" })).toEqual({ a: { list: [1, 2], kept: 1, gone: null } });
  expect(deepMerge(LAYERS, { lists: "replace" })).toEqual({ a: { list: [2], kept: 1, gone: null } });
});

test("a map that stands for one value replaces, and is replaced, whole", () => {
  const layers = [
    { a: { secure: "x" }, b: { user: "me" } },
    { a: { user: "me" }, b: { secure: "y" } },
  ];
  expect(deepMerge(layers, { lists: "replace", isAtom: (map) => "secure" in map })).toEqual(layers[1]);
});
