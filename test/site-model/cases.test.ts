/** Single stories that are too rare to leave to the seeds. */
import { describe, expect, it } from "vitest";
import { planRun } from "../../src/plan/index.js";
import { DRAIN } from "../../src/registration/life.js";
import { failAt, MOMENTS, type Phase } from "./faults.js";
import { edited, FILES } from "./files.js";
import { Operator } from "./operator.js";

const [THREE, ONE] = [FILES["three masters"], FILES["one master"]];
const ROLL = { "cluster.roll.worker": 1, "cluster.worker.template": "next" };

describe("a restore that fails once the masters are new", () => {
  it.each([
    ["that it was to replace", ROLL],
    ["that it was to remove", { "cluster.remove": "prod-w03" }],
    ["though a master was to leave", { "cluster.remove": "prod-m03" }],
  ])("is followed by a worker %s", async (_, edit) => {
    const operator = await Operator.of(THREE);
    // A run with no work clears the attempts of the first, in which every master was cloned too.
    await operator.up(THREE);
    await operator.up(edited(THREE, edit), { restore: true, fail: failAt("prod-m01", "uncordon") });
    const { plan } = await operator.preview(THREE);
    expect(plan.work.find(({ node }) => node === "prod-w03")?.parts).toContain("restored");
  });

  it("lets the masters be resized before they have all joined", async () => {
    const operator = await Operator.of(THREE);
    await operator.up(THREE, { restore: true, fail: failAt("prod-m01", "uncordon") });
    const resized = edited(THREE, { "cluster.master.cpus": 6 });
    await operator.up(resized);
    await operator.expectConverged(resized);
  });

  it("is followed only once", async () => {
    const operator = await Operator.of(THREE);
    await operator.up(THREE, { restore: true, fail: failAt("prod-w02", "restartKubelet") });
    await operator.up(THREE, { fail: failAt("prod-w03", "restartKubelet") });
    const { survey } = await operator.up(THREE);
    expect(survey?.plan.changes.map(({ node }) => node)).toEqual(["prod-w03"]);
    await operator.expectConverged(THREE);
  });
});

describe("a master that has left, and is taken back", () => {
  it("is announced as a restart if it joins other settings than the file's", async () => {
    const operator = await Operator.of(THREE);
    const file = edited(THREE, { "cluster.remove": "prod-m02", "cluster.certSANs": "a.test" });
    await operator.up(file, { fail: failAt("prod-m02", "deleteNode") });
    const { survey } = await operator.up(THREE);
    expect(survey?.plan.changes).toContainEqual(
      expect.objectContaining({ node: "prod-m02", action: "restart" }),
    );
    await operator.expectConverged(THREE);
  });
});

describe("a new master that is taken back", () => {
  it.each([
    ["kube-proxy's settings", { "cluster.kubeProxy.mode": "ipvs" }, failAt("prod-m03", "join")],
    ["the API server's names", { "cluster.certSANs": "a.test" }, failAt("prod-m03", "join")],
    ["a version", { "cluster.kubernetesVersion": "1.36.9" }, failAt("prod-m02", "uncordon")],
  ])("does not leave %s in what the masters share", async (_, edit, fail) => {
    const operator = await Operator.of(ONE);
    await operator.up(edited(ONE, { "cluster.masters": 3 }, edit), { fail });
    await operator.up(ONE);
    await operator.expectConverged(ONE);
  });
});

describe("a node whose delete has failed, and which is taken back", () => {
  it.each(["three masters", "no Kubernetes"] as const)("keeps its VM, with %s", async (name) => {
    const operator = await Operator.of(FILES[name]);
    const removed = edited(FILES[name], { "cluster.remove": "prod-w01", "cluster.groups.worker.count": 2 });
    await operator.up(removed, { fail: failAt("prod-w01", "destroy") });
    await operator.up(removed, { fail: failAt("prod-w01", "destroy") });
    await operator.up(FILES[name]);
    expect(operator.site.vms.get("prod-w01")?.id).toBe("prod-w01@1");
    await operator.expectConverged(FILES[name]);
  });
});

describe("new masters that a failed run has cloned, with an edit of the control plane", () => {
  const file = edited(ONE, { "cluster.masters": 3, "cluster.certSANs": "a.test" });
  const failedOnce = async () => {
    const operator = await Operator.of(ONE);
    await operator.up(file, { fail: failAt("prod-m02", "join") });
    await operator.up(file, { fail: failAt("prod-m02", "join") });
    return operator;
  };

  it("do not hide the outage", async () => {
    const { plan } = await (await failedOnce()).preview(file);
    expect(plan.roster.nodes.filter(({ role }) => role === "master")).toHaveLength(3);
    expect(plan.warnings).toContainEqual(expect.stringContaining("Outage: with one master"));
  });

  it("join on a retry", async () => {
    const operator = await failedOnce();
    expect((await operator.up(file)).failure).toBeUndefined();
    await operator.expectConverged(file);
  });
});

describe("a roll of the masters with an edit of the control plane, while one of them is dead", () => {
  it("puts off the restart that would take the API down, and the next run has it", async () => {
    const operator = await Operator.of(THREE);
    Object.assign(operator.site.vms.get("prod-m02"), { isUp: false });
    const file = edited(THREE, {
      "cluster.roll.master": 1,
      "cluster.master.template": "next",
      "cluster.certSANs": "a.test",
    });
    expect((await operator.up(file)).failure).toBeUndefined();
    const { survey } = await operator.up(file);
    expect(survey?.plan.changes).toMatchObject([
      { node: "prod-m01", action: "restart", reason: expect.stringContaining("put off: controlPlane") },
    ]);
    await operator.expectConverged(file);
  });
});

describe("a dead master that was dropped from etcd, before its turn to be replaced", () => {
  it("joins again when it comes back and the roll is taken back", async () => {
    const operator = await Operator.of(THREE);
    const vm = operator.site.vms.get("prod-m02");
    vm.isUp = false;
    const file = edited(THREE, { "cluster.roll.master": 1, "cluster.master.template": "next" });
    expect((await operator.up(file, { fail: failAt("prod-m01", "signHostKey") })).fault).toBeDefined();
    vm.isUp = true;
    await operator.up(THREE, { withdraws: true });
    await operator.expectConverged(THREE);
  });
});

describe("a master whose leave was cut off, after the others had taken an edit", () => {
  it("is announced to restart when the old file has it join again", async () => {
    const operator = await Operator.of(THREE);
    const file = edited(THREE, {
      "cluster.roll.master": 1,
      "cluster.master.template": "next",
      "cluster.certSANs": "a.test",
    });
    expect((await operator.up(file, { fail: failAt("prod-m03", "stopForGood") })).failure).toBeDefined();
    const { survey, failure } = await operator.up(THREE);
    expect([failure, survey?.plan.changes.at(-1)]).toMatchObject([
      undefined,
      { node: "prod-m03", action: "restart" },
    ]);
    await operator.expectConverged(THREE);
  });
});

describe("a guard that an earlier attempt has passed", () => {
  it.each([
    ["checkAddress", { "cluster.groups.worker.count": 4 }, failAt("prod-w04", "clone")],
    ["awaitRestartQuorum", { "cluster.master.cpus": 6 }, failAt("prod-m01", "resize")],
    ["movePodsOff", { "cluster.worker.kubelet": { maxPods: 50 } }, failAt("prod-w01", "applyKubelet")],
  ])("is asked again: %s", async (guard, edit, fail) => {
    const operator = await Operator.of(THREE);
    const file = edited(THREE, edit);
    const { fault } = await operator.up(file, { fail });
    const second = await operator.up(file, { fail: failAt(fault?.node ?? "", guard) });
    expect(second.fault).toMatchObject({ name: guard, step: "drain" });
  });
});

describe("a replacement", () => {
  it("needs no Kubernetes programs where there is no Kubernetes", async () => {
    const operator = await Operator.of(FILES["no Kubernetes"]);
    const file = edited(FILES["no Kubernetes"], { "cluster.replace.prod-w01": 1 });
    expect((await operator.up(file)).failure).toBeUndefined();
    await operator.expectConverged(file);
  });

  it("in a roll has new settings checked before the first drain", async () => {
    const operator = await Operator.of(THREE);
    const file = edited(THREE, ROLL, { "cluster.worker.kubelet": { maxPods: 50 } });
    await operator.up(file, { fail: failAt("prod-w03", "checkParts") });
    expect(operator.site.effects.filter(({ run }) => run === operator.site.run)).toEqual([]);
  });

  it("that is asked for by name checks nothing on the old VM, which may be what is broken", async () => {
    const file = edited(THREE, { "cluster.replace.prod-w01": 1, "cluster.worker.kubelet": { maxPods: 50 } });
    const { plan } = await (await Operator.of(THREE)).preview(file);
    expect(plan.work.find(({ node }) => node === "prod-w01")).toMatchObject({ vm: "replace", parts: [] });
  });

  it("of the last master's VM is refused, as only a restore can bring the data back", async () => {
    const operator = await Operator.of(ONE);
    await operator.up(ONE, { restore: true, fail: failAt("prod-m01", "clone") });
    expect((await operator.up(ONE)).refusal?.message).toMatch(/no master has a VM.*drover restore/s);
    await operator.up(ONE, { restore: true });
    await operator.expectConverged(ONE);
  });
});

describe.each(MOMENTS)("a failure %s a rare phase", (moment) => {
  const failIn = (step: string, node: string, name: string) => (phases: Phase[]) =>
    failAt(node, name, moment)(phases.filter((phase) => phase.step === step));

  it.each(["prepareSystem", "countMasters", "checkParts", ...new Set(DRAIN.map(({ run }) => run))])(
    "is mended by a retry: %s of a master that joins an older configuration",
    async (name) => {
      const operator = await Operator.of(THREE);
      const grown = edited(THREE, { "cluster.masters": 5 });
      await operator.up(grown, { fail: failAt("prod-m04", "join") });
      const file = edited(grown, { "cluster.imageRepository": "mirror.test/k8s" });
      expect(
        (await operator.up(file, { fail: failIn("registration", "prod-m04", name) })).fault,
      ).toBeDefined();
      await operator.up(file);
      await operator.expectConverged(file);
    },
  );

  it.each(["remakeNode", "markAsKubeadmDoes", "followPodRange"])(
    "is mended by a retry: %s of a deleted Node that is upgraded",
    async (name) => {
      const operator = await Operator.of(THREE);
      operator.site.nodes.delete("prod-m02");
      const file = edited(THREE, { "cluster.kubernetesVersion": "1.36.9", "cluster.renew": 1 });
      expect((await operator.up(file, { fail: failAt("prod-m02", name, moment) })).fault).toBeDefined();
      await operator.up(file);
      await operator.expectConverged(file);
    },
  );

  it("is mended by a retry: applyLogins of a master", async () => {
    const oidc = { issuerUrl: "https://login.test", clientId: "kubernetes" };
    const operator = await Operator.of(THREE);
    const file = edited(THREE, { "cluster.oidc": oidc });
    expect(
      (await operator.up(file, { fail: failAt("prod-m02", "applyLogins", moment) })).fault,
    ).toBeDefined();
    await operator.up(file);
    await operator.expectConverged(file);
  });

  it("is mended by a retry: logInIfUp of a worker's trust, after a renewal that failed", async () => {
    const operator = await Operator.of(THREE);
    const file = edited(THREE, { "cluster.renew": 1 });
    await operator.up(file, { fail: failAt("prod-w02", "signHostKey") });
    expect(
      (await operator.up(THREE, { fail: failIn("trust", "prod-w02", "logInIfUp") })).fault,
    ).toBeDefined();
    await operator.up(THREE);
    await operator.expectConverged(THREE);
  });

  it("is mended by a retry: makeNode of a deleted Node", async () => {
    const operator = await Operator.of(THREE);
    operator.site.nodes.delete("prod-m02");
    expect((await operator.up(THREE, { fail: failAt("prod-m02", "makeNode", moment) })).fault).toBeDefined();
    await operator.up(THREE);
    await operator.expectConverged(THREE);
  });

  it.each(["refuseLastMaster", "findMembership", "refuseDataLoss", "awaitVolumesDetached"])(
    "is mended by the old file: %s of a registration's stored delete",
    async (name) => {
      const operator = await Operator.of(THREE);
      const file = edited(THREE, { "cluster.replace.prod-m02": 1 });
      expect((await operator.up(file, { fail: failIn("leave", "prod-m02", name) })).fault).toBeDefined();
      await operator.up(THREE, { withdraws: true });
      expect(operator.site.vms.get("prod-m02")?.id).toBe("prod-m02@1");
      await operator.expectConverged(THREE);
    },
  );
});

describe("a restart", () => {
  it("says which parts of an older release it brings up to date", async () => {
    const operator = await Operator.of(THREE);
    const { spec, previous } = await operator.preview(edited(THREE, { "cluster.worker.cpus": 8 }));
    previous.nodes.get("prod-w01")?.behind.push("runtime");
    expect(planRun(spec, previous).changes[0]?.reason).toBe("cpus 4 -> 8; catches up on: runtime");
  });
});

describe("a new pool goes with the old file", () => {
  const POOL = { type: "cluster", name: "Rack N", datastore: "vsan", weight: 5 };
  const { pools } = THREE.env;

  it("after a rebalance onto it has failed", async () => {
    const operator = await Operator.of(THREE);
    const emptied = pools.map((pool) => ({ ...pool, weight: 0 }));
    const moved = edited(THREE, { "env.pools": [...emptied, POOL], "cluster.rebalance": 1 });
    await operator.up(moved, { fail: failAt("prod-w04", "join") });
    const { plan } = await operator.preview(THREE);
    expect(new Set(plan.leaving.map(({ pool }) => pool))).toEqual(new Set([POOL.name]));
    await operator.up(THREE);
    await operator.expectConverged(THREE);
  });

  it("after it has taken the workers that a higher count brought", async () => {
    const operator = await Operator.of(THREE);
    await operator.up(edited(THREE, { "env.pools": [...pools, POOL], "cluster.groups.worker.count": 5 }));
    const { plan } = await operator.preview(THREE);
    expect(plan.leaving.map(({ pool }) => pool)).toEqual([POOL.name, POOL.name]);
    await operator.up(THREE);
    await operator.expectConverged(THREE);
  });
});
