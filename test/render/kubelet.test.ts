import { expect, test } from "vitest";
import { kubeletFiles } from "../../src/render/kubelet.js";
import { rosterWith, specWith } from "../support/specs.js";

function settingsOf(keys: object) {
  const record = rosterWith(keys).nodes[3];
  return JSON.parse(kubeletFiles(specWith(keys), record, record.memoryMiB * 1000)[0].content);
}

test.each([
  [1, "512Mi", { cpu: "60m", memory: "128Mi" }],
  [4, "8Gi", { cpu: "90m", memory: "584Mi" }],
  [64, "512Gi", { cpu: "690m", memory: "4096Mi" }],
])("a node of %i CPUs and %s reserves some for the system", (cpus, memory, kubeReserved) => {
  expect(settingsOf({ worker: { cpus, memory } })).toMatchObject({
    kubeReserved,
    shutdownGracePeriod: "30s",
  });
});

test("the user's own reserve, allocatable and shutdown periods are not added to", () => {
  const kubelet = { systemReserved: { cpu: "1" }, shutdownGracePeriod: "5s" };
  expect(settingsOf({ kubelet })).toEqual({ enableProfilingHandler: false, ...kubelet });
  const { kubeReserved, systemReserved } = settingsOf({
    overrides: { "prod-w01": { allocatable: { cpu: 3 } } },
  });
  expect([kubeReserved, systemReserved]).toEqual([{ memory: "584Mi" }, { cpu: "1000m" }]);
});
