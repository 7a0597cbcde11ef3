import { expect, test } from "vitest";
import { whyNotJoin, whyNotLeave, whyNotRestart } from "../../src/registration/quorum.js";

/** One letter a member: h healthy, d down, l a learner. Each is at the address of its place. */
const etcd = (letters: string) =>
  [...letters].map((letter, place) => ({
    id: `${place}`,
    name: `m${place}`,
    address: `${place}`,
    healthy: letter === "h",
    learner: letter === "l",
  }));

test.each([
  ["hhh", true],
  ["dhh", true],
  ["hh", true],
  ["hhhhd", true],
  ["lh", true],
  ["hdh", false],
  ["hhhdd", false],
  ["hl", false],
  ["h", false],
])("the first member of %s may leave: %s", (letters, allowed) => {
  expect(whyNotLeave(etcd(letters), "0") === undefined).toBe(allowed);
});

test.each([
  ["hhh", 3, true],
  ["dhh", 3, true],
  ["hhhhd", 5, true],
  ["h", 1, true],
  ["hh", 2, true],
  ["hhd", 3, false],
  ["hh", 3, false],
  ["hhhd", 4, false],
])("the first member of %s, with %i masters, may restart: %s", (letters, masters, allowed) => {
  expect(whyNotRestart(etcd(letters), "0", masters) === undefined).toBe(allowed);
});

test("a refusal names the members that are down", () => {
  expect(whyNotJoin(etcd("hh"))).toBeUndefined();
  expect(whyNotJoin(etcd("hhhdd"))).toBe("m3 and m4 are not healthy");
});
