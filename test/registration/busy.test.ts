import { expect, test, vi } from "vitest";
import { OperationError } from "../../src/model/errors.js";
import { againIfBusy } from "../../src/registration/busy.js";

const TIMEOUT = "net/http: request canceled (Client.Timeout exceeded while awaiting headers)";
const failure = (...lines: string[]) => new OperationError(["join on w01 failed", ...lines].join("\n  "));
const slow = failure(`error: error execution phase kubelet-start: cannot get Node "w01": ${TIMEOUT}`);

test("a join that the API was too slow for starts again", async () => {
  const join = vi.fn().mockRejectedValueOnce(slow).mockResolvedValue(undefined);
  await againIfBusy("w01", join);
  expect(join).toHaveBeenCalledTimes(2);
});

test("the third such failure is the run's", async () => {
  const join = vi.fn().mockRejectedValue(slow);
  await expect(againIfBusy("w01", join)).rejects.toBe(slow);
  expect(join).toHaveBeenCalledTimes(3);
});

test("another failure is not repeated, whatever the kubelet has logged", async () => {
  const other = failure("error execution phase preflight: swap is on", "The kubelet's last errors:", TIMEOUT);
  const join = vi.fn().mockRejectedValue(other);
  await expect(againIfBusy("w01", join)).rejects.toBe(other);
  expect(join).toHaveBeenCalledTimes(1);
});
