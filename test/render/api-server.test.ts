import { expect, test } from "vitest";
import { planCluster } from "../../src/plan/index.js";
import { type Job, wantedMarks } from "../../src/registration/job.js";
import { rosterOfFirstRelease } from "../plan/first-release.js";
import { specWith } from "../support/specs.js";

const KEYS = {
  kubernetesVersion: "1.34.3",
  oidc: { issuerUrl: "https://id.example.com", clientId: "k8s", groupsClaim: "groups" },
};

test("masters that lack the rules on login names get them by an update, and keep the mark that release 0.1.0 gave them", () => {
  const spec = specWith(KEYS);
  const { changes, work, roster } = planCluster(spec, rosterOfFirstRelease(spec, "oidc.systemNames"));
  expect(changes.map(({ node, action }) => `${action} ${node}`)).toEqual([
    "update prod-m01",
    "update prod-m02",
    "update prod-m03",
  ]);
  expect(work[0].parts).toEqual(["logins"]);
  const job = { briefing: { spec, roster }, record: roster.nodes[0], state: { memoryKiB: 2 ** 22 } };
  expect(wantedMarks(job as Job)["control-plane"]).toBe("e41bdfef8b7b");
});
