import { expect, test } from "vitest";
import { clusterConfiguration } from "../../src/render/kubeadm.js";
import { specWith } from "../support/specs.js";

test("a user's flag replaces drover's of that name, and other settings merge", () => {
  const kubeadm = {
    apiServer: { extraArgs: [{ name: "audit-log-maxage", value: "7" }], certSANs: ["a.example.com"] },
    scheduler: { extraArgs: [{ name: "v", value: "4" }] },
  };
  const { apiServer, scheduler } = clusterConfiguration(
    specWith({ kubeadm, certSANs: ["b.example.com"] }),
    "1.34.3",
  );
  expect(apiServer.extraArgs.filter(({ name }) => name === "audit-log-maxage")).toEqual([
    { name: "audit-log-maxage", value: "7" },
  ]);
  expect(apiServer.extraArgs).toContainEqual({ name: "profiling", value: "false" });
  expect(apiServer.certSANs).toEqual(expect.arrayContaining(["a.example.com", "b.example.com"]));
  expect(scheduler.extraArgs).toContainEqual({ name: "v", value: "4" });
});

test("a load balancer takes the floating address's place", () => {
  const spec = specWith({ endpoint: undefined, externalEndpoint: "api.example.com:443" });
  expect(clusterConfiguration(spec, "1.34.3").controlPlaneEndpoint).toBe("api.example.com:443");
});
