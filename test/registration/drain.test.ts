import { expect, test } from "vitest";
import { awaitVolumesDetached } from "../../src/registration/drain.js";

const attachment = (nodeName, persistentVolumeName) => ({
  metadata: { name: "csi-1" },
  spec: { nodeName, source: { persistentVolumeName } },
});

/** A stand-in for the API that gives these lists in turn, and then the last for good. */
const apiThatLists = (...lists) => ({
  get: async () => ({ items: lists.length > 1 ? lists.shift() : lists[0] }),
});

test("a node leaves once its own volumes are detached", async () => {
  const other = attachment("w10", "pv-other");
  const api = apiThatLists([attachment("w1", "pv-data"), other], [other]);
  await expect(awaitVolumesDetached(api, "w1", 30)).resolves.toBeUndefined();
});

test("a volume that stays attached is named, and stops the removal", async () => {
  const api = apiThatLists([attachment("w1", "pv-data")]);
  await expect(awaitVolumesDetached(api, "w1", 0)).rejects.toThrow("pv-data would be deleted with the VM");
});
