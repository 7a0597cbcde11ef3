import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { DEFAULT_KUBERNETES_VERSION, MINORS, minorOf, pinsOf, runtimeFor } from "../../src/model/releases.js";
import { planCluster } from "../../src/plan/index.js";
import { rosterWith, SITE, specWith } from "../support/specs.js";

const warningsOf = (cluster, today = "2026-12-01", previous?) =>
  planCluster(specWith(cluster), previous, { today }).warnings;

test("the default is in the table with its tags, and was supported when it was chosen", () => {
  expect(Object.keys(MINORS)).toEqual(["1.31", "1.32", "1.33", "1.34", "1.35", "1.36", "1.37"]);
  expect(pinsOf(DEFAULT_KUBERNETES_VERSION)).toBeDefined();
  expect(warningsOf({})).toEqual([]);
});

test("a minor is warned of from the day after its end", () => {
  const cluster = { kubernetesVersion: "1.35.4" };
  expect(warningsOf(cluster, "2027-02-28")).toEqual([]);
  expect(warningsOf(cluster, "2027-03-01")).toEqual([
    expect.stringContaining("1.35 has had no security fixes since 2027-02-28"),
  ]);
});

test("one that is newer than the table is warned of, and gets what the newest needs", () => {
  expect(warningsOf({ kubernetesVersion: "1.38.0" })).toEqual([
    expect.stringContaining("newer than this drover"),
  ]);
  expect([minorOf("1.38.0"), pinsOf("1.38.3")]).toEqual([MINORS["1.37"], undefined]);
});

test("an upgrade from an etcd that is older than its makers advise says so, and how to follow them", () => {
  const before = rosterWith({ kubernetesVersion: "1.36.8" });
  const upgrade = { kubernetesVersion: "1.37.3" };
  expect(warningsOf(upgrade, undefined, before)).toEqual([
    expect.stringMatching(/from 3\.6\.8 .*imageTag: 3\.6\.11-0/),
  ]);
  expect(warningsOf(upgrade)).toEqual([]);
});

test("a containerd that is too old for the version is refused, and any other restarts every node", () => {
  expect(() => planCluster(specWith({ containerdVersion: "2.1.9" }), undefined)).toThrow(
    "1.36 needs containerd 2.2.0 or later",
  );
  expect(() => specWith({ containerdVersion: "1.7.28" })).toThrow("Use 2.0 or later");
  const { work } = planCluster(specWith({ containerdVersion: "v2.4.2" }), rosterWith());
  expect(work.map(({ before, parts }) => [before, parts])).toEqual(Array(6).fill(["drain", ["runtime"]]));
});

test("a master below kubeadm's minimum is refused before it is cloned, unless that check is ignored", () => {
  const small = { master: { cpus: 1, memory: "1Gi" } };
  expect(() => rosterWith(small)).toThrow(/2 CPUs.*NumCPU.*1700Mi.*Mem/s);
  const living = rosterWith({ ...small, ignorePreflightErrors: ["numcpu", "Mem"] });
  expect(warningsOf(small, undefined, living)).toEqual(
    Array(2).fill(expect.stringContaining("None could be added")),
  );
  expect(() => warningsOf({ ...small, replace: { "prod-m01": 1 } }, undefined, living)).toThrow("NumCPU");
  expect(() => specWith({ ignorePreflightErrors: ["all"] })).toThrow("`all` is not taken");
});

test("a site with no DNS servers is warned of when a VM is to be cloned", () => {
  const env = { network: { ...SITE.network, dnsServers: [] } };
  const { roster, warnings } = planCluster(specWith({}, env), undefined);
  expect(warnings).toEqual([expect.stringContaining("network.dnsServers is empty")]);
  expect(planCluster(specWith({}, env), roster).warnings).toEqual([]);
});

test("the manual's table is this one", () => {
  const page = readFileSync(new URL("../../docs/templates.md", import.meta.url), "utf8");
  const rows = Object.entries(MINORS).map(
    ([name, each]) => `| ${name} | ${each.ends} | ${each.containerd} | ${each.oldestContainerd} |\n`,
  );
  const { runc, cniPlugins } = runtimeFor(DEFAULT_KUBERNETES_VERSION);
  expect(page).toContain(`${rows.join("")}\nAll get runc ${runc} and the CNI plugins ${cniPlugins}.`);
});

test("login flags of the user's own are warned of, as they lift the limit on anonymous callers", () => {
  const kubeadm = { apiServer: { extraArgs: [{ name: "oidc-issuer-url", value: "https://id.test" }] } };
  expect(warningsOf({ kubeadm })).toEqual([
    expect.stringMatching(/oidc-issuer-url.*anonymous.*the key oidc/),
  ]);
});
