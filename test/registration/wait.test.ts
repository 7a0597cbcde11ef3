import { expect, test, vi } from "vitest";
import { SshError } from "../../src/clients/ssh.js";
import { OperationError } from "../../src/model/errors.js";
import { waitFor } from "../../src/registration/wait.js";

const silent = new SshError("no answer");

test("a failure that passes is waited out", async () => {
  const attempt = vi.fn().mockRejectedValueOnce(silent).mockResolvedValue("up");
  expect(await waitFor("SSH", 30, attempt, SshError)).toBe("up");
});

test("with no time to wait there is one attempt, and its error is the cause", async () => {
  const attempt = vi.fn().mockRejectedValue(silent);
  await expect(waitFor("SSH", 0, attempt)).rejects.toMatchObject({
    message: "waited 0 s for SSH: no answer",
    cause: silent,
  });
  expect(attempt).toHaveBeenCalledTimes(1);
});

test("another kind of failure ends the wait at once", async () => {
  const other = new OperationError("wrong host key");
  await expect(waitFor("SSH", 30, vi.fn().mockRejectedValue(other), SshError)).rejects.toBe(other);
});
