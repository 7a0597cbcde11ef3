import { expect, test } from "vitest";
import { withoutErrors } from "../../src/operations/chart-errors.js";
import { RELEASE_TYPE } from "../../src/state/names.js";

test("a copy of the state loses a release's error, also when a full disk has cut it short", () => {
  const resources = [{ type: RELEASE_TYPE, initErrors: ['Invalid value: "hunter2"'] }];
  const whole = JSON.stringify({ checkpoint: { latest: { resources } } });
  for (const copy of [whole, whole.slice(0, -5)]) {
    const mended = String(withoutErrors(Buffer.from(copy)));
    expect([mended.includes(RELEASE_TYPE), mended.includes("hunter2")]).toEqual([true, false]);
  }
});
