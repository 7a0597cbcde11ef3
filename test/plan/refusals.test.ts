import { describe, expect, it } from "vitest";
import type { Roster } from "../../src/model/roster.js";
import { problemsOf } from "../support/problems.js";
import { rosterWith, SITE } from "../support/specs.js";
import { actions, type Keys, network, plan, pools } from "./planning.js";

const living = rosterWith();
const SINGLE = { masters: 1, nodes: 3 };
const refused = (previous: Roster | undefined, cluster: Keys, env?: Keys) =>
  problemsOf(() => plan(previous, cluster, env)).map(({ key, message }) => `${key}: ${message}`);
const saying = (...patterns: RegExp[]) => patterns.map((pattern) => expect.stringMatching(pattern));

describe.each<[string, Keys, Keys]>([
  ["cluster.name", { name: "other" }, {}],
  ["cluster.endpoint", { endpoint: "10.20.0.11" }, {}],
  ["cluster.podSubnet", { podSubnet: "10.245.0.0/16" }, {}],
  ["cluster.serviceSubnet", { serviceSubnet: "10.96.0.0/16" }, {}],
  ["cluster.bootstrap", { bootstrap: "none" }, {}],
  ["env.domain", {}, { domain: "other.example.com" }],
  ["env.network.subnet", {}, network({ subnet: "10.20.0.0/23" })],
  ["env.ssh.user", {}, { ssh: { user: "ops" } }],
])("%s", (key, cluster, env) => {
  it("is fixed once there are nodes", () => {
    expect(refused(living, cluster, env)).toEqual([expect.stringContaining(`${key}: is fixed`)]);
  });

  it("may change while there are none", () => {
    expect(plan({ ...living, nodes: [] }, cluster, env).changes).toHaveLength(6);
  });
});

describe.each<[string, Keys]>([
  ["etcd.local.dataDir", { etcd: { local: { dataDir: "/var/lib/etcd-disk" } } }],
  ["etcd.local.extraArgs.data-dir", { etcd: { local: { extraArgs: [{ name: "data-dir", value: "/d" }] } } }],
  ["apiServer.extraArgs.etcd-prefix", { apiServer: { extraArgs: [{ name: "etcd-prefix", value: "/p" }] } }],
])("the data's place, %s,", (key, kubeadm) => {
  const moved = [expect.stringContaining(`cluster.kubeadm.${key}: says where the cluster's data lies`)];
  const chosen = rosterWith({ kubeadm });

  it("can be neither set nor taken out on a living cluster", () => {
    expect(refused(living, { kubeadm })).toEqual(moved);
    expect(refused(chosen, {})).toEqual(moved);
  });

  it("may be chosen at creation, and then bars no other edit", () => {
    const more = { kubeadm: { ...kubeadm, certificateValidityPeriod: "2160h" } };
    expect(actions(plan(chosen, more))).toContain("restart prod-m01");
  });

  it("is learnt from a roster that does not record it", () => {
    const { dataPlace, ...cluster } = chosen.cluster;
    const next = plan({ ...chosen, cluster }, { kubeadm });
    expect([next.changes, next.roster.cluster.dataPlace]).toEqual([[], dataPlace]);
  });

  it("moves with a restore", () => {
    expect(plan(living, { kubeadm }, {}, { restore: true }).roster.cluster.dataPlace).toHaveProperty([key]);
  });
});

it("etcd's default folder may be spelt out", () => {
  const kubeadm = { etcd: { local: { dataDir: "/var/lib/etcd/" } } };
  expect(plan(living, { kubeadm }).roster.cluster.dataPlace).toBeUndefined();
});

describe("planning refuses", () => {
  it("everything at once", () => {
    const cluster = { name: "other", kubernetesVersion: "1.33.0", worker: { disk: "40Gi", max: 2 } };
    expect(refused(living, cluster)).toEqual(
      saying(/^cluster.name/, /downgrade/, /can't shrink from 80Gi to 40Gi/, /above its max of 2/),
    );
  });

  it("a count outside min and max", () => {
    expect(refused(undefined, { master: { min: 5 } })).toEqual(
      saying(/^cluster.masters: 3 .* below its min of 5/),
    );
    expect(plan(undefined, { worker: { min: 3, max: 3 } }).changes).toHaveLength(6);
  });

  it("an endpoint for a cluster that was made without one", () => {
    const alone = plan(undefined, { ...SINGLE, endpoint: null });
    expect(alone.warnings).toEqual(saying(/never get a second master/));
    expect(refused(alone.roster, {})).toEqual(saying(/^cluster.endpoint: is fixed/));
  });

  it("a pool taken out while it has nodes, with the way to empty it", () => {
    const [problem] = problemsOf(() => plan(living, {}, { pools: [SITE.pools[0]] }));
    expect(problem?.message).toContain(
      "esx1.example.com is no longer listed, but still has prod-m02, prod-w02",
    );
    const remove = ["prod-m02", "prod-w02"];
    const emptied = plan(living, { remove }, { pools: [SITE.pools[0], { ...SITE.pools[1], weight: 0 }] });
    expect(plan(emptied.roster, {}, { pools: [SITE.pools[0]] }).changes).toEqual([]);
  });

  it("to replace, roll, remove or lose the only master", () => {
    const single = rosterWith(SINGLE, pools(1, 1));
    const site = pools(1, 1);
    expect(refused(single, { ...SINGLE, replace: { "prod-m01": 1 } }, site)).toEqual(
      saying(/^cluster.replace.*only master/),
    );
    expect(refused(single, { ...SINGLE, roll: { master: 1 } }, { ...site, template: "next" })).toEqual(
      saying(/^cluster.roll/),
    );
    expect(refused(single, { ...SINGLE, remove: "prod-m01" }, site)).toEqual(saying(/only master/));
    expect(refused(single, SINGLE, pools({ lost: true }, 1))).toEqual(saying(/only master/));
    expect(refused(single, { replace: { "prod-m01": 1 } }, site)).toEqual(saying(/only master/));
  });

  it("to remove every master, though all may be replaced in turn", () => {
    expect(refused(living, { remove: "prod-m01, prod-m02, prod-m03" })).toEqual(saying(/every master/));
    expect(plan(living, { roll: { master: 1 } }, { template: "next" }).changes).toHaveLength(3);
  });

  it("a smaller disk, unless the node is replaced", () => {
    const replace = { "prod-w01": 1, "prod-w02": 1 };
    expect(refused(living, { worker: { disk: 40 }, replace })).toEqual(saying(/shrink .*\(prod-w03\)/));
    const result = plan(living, { worker: { disk: 40 }, replace: { ...replace, "prod-w03": 1 } });
    expect(result.roster.nodes.at(-1)?.diskGiB).toBe(40);
  });

  it("a user CA that the nodes do not trust yet", () => {
    const next = { vault: { userMount: "next" } };
    expect(refused(living, {}, next)).toEqual(saying(/^env.vault.userMount/));
    const trusting = plan(living, {}, { vault: { trustedUserMounts: "next" } }).roster;
    expect(plan(trusting, {}, next).roster.cluster.userMounts).toEqual(["next"]);
  });

  it("a pod range for a master", () => {
    expect(refused(undefined, { overrides: { "prod-m01": { podCIDR: "10.244.9.0/24" } } })).toEqual(
      saying(/is a master/),
    );
  });

  it("a new node beyond the end of the subnet", () => {
    const worker = { networkOffset: 251 };
    expect(refused(rosterWith({ worker }), { worker, remove: "prod-w01" })).toEqual(
      saying(/needs 1 more address/),
    );
  });
});

describe("the Kubernetes version", () => {
  const old = rosterWith({ kubernetesVersion: "1.32.5" });

  it("is the default for a new cluster, and is kept when the key is left out", () => {
    expect(living.cluster.kubernetesVersion).toBe("1.36.8");
    expect(plan(old)).toMatchObject({ roster: old, changes: [] });
  });

  it("may not skip a minor or go down", () => {
    expect(refused(old, { kubernetesVersion: "1.34.0" })).toEqual(saying(/skip a minor/));
    expect(refused(old, { kubernetesVersion: "1.32.4" })).toEqual(saying(/downgrade/));
  });

  it("resumes an upgrade that stopped halfway, and can't pass or undo it", () => {
    const upgraded = plan(old, { kubernetesVersion: "1.33.1" }).roster;
    const halfway = { ...upgraded, nodes: [...upgraded.nodes.slice(0, 5), ...old.nodes.slice(5)] };
    expect(actions(plan(halfway, { kubernetesVersion: "1.33.1" }))).toEqual(["restart prod-w03"]);
    expect(refused(halfway, { kubernetesVersion: "1.34.0" })).toEqual(saying(/skip a minor/));
    expect(refused(halfway, { kubernetesVersion: "1.32.5" })).toEqual(saying(/downgrade/));
  });

  it("may go back when the upgrade reached no node", () => {
    const failed = { ...plan(old, { kubernetesVersion: "1.33.99" }).roster, nodes: old.nodes };
    expect(plan(failed, { kubernetesVersion: "1.32.5" }).changes).toEqual([]);
  });
});

describe("planning warns", () => {
  it.each([1, 2, 3])("of an outage when one of %i masters restarts, if that loses quorum", (masters) => {
    const { warnings } = plan(rosterWith({ masters }), { masters, master: { memory: "8Gi" } });
    expect(warnings.some((warning) => warning.startsWith("Outage"))).toBe(masters < 3);
  });

  it("of an even number of masters", () => {
    expect(plan(undefined, { masters: 4 }).warnings).toEqual(saying(/even/));
  });

  it("of a node on a DNS server's address", () => {
    expect(plan(undefined, { master: { networkOffset: 1 } }).warnings).toEqual(
      saying(/^prod-m01 .* DNS server/),
    );
  });

  it("when flannel is taken from a running cluster", () => {
    expect(plan(living, { podNetwork: "none" }).warnings).toEqual(saying(/^High risk/));
    expect(plan(undefined, { podNetwork: "none" }).warnings).toEqual([]);
  });

  it("when the CA of the nodes' host certificates is dropped", () => {
    expect(plan(living, {}, { vault: { hostMount: "next" } }).warnings).toEqual(saying(/trustedHostMounts/));
  });
});
