import { describe, expect, it } from "vitest";
import { digestOf } from "../../src/model/digest.js";
import type { Spec } from "../../src/model/spec.js";
import { apply, type Keys, secure, stackOf } from "../config/stacks.js";
import { rosterWith, specWith } from "../support/specs.js";
import { rosterOfFirstRelease } from "./first-release.js";
import { actions } from "./planning.js";

const LOGIN = { server: "vc.example.com", user: "k8s@vsphere.local" };
const QUIET = { changes: [], edits: [], behind: [] };

/** A stack with the password at every kind of key that takes one. */
function stackWith(password: string, wrap: (text: string) => unknown = secure, more: Keys = {}) {
  const url = wrap(`http://me:${password}@proxy.example.com`);
  return stackOf(
    {
      cloudInit: { password: wrap(password), ...more },
      kubeadm: { apiServer: { extraEnvs: [{ name: "TOKEN", value: wrap(password) }] } },
      addons: [
        { name: "db", chart: "oci://example.com/db", version: "1.0.0", values: { pw: wrap(password) } },
      ],
      cloudProvider: { ...LOGIN, password: wrap(password) },
    },
    { proxy: { http: url }, registryMirrors: { "docker.io": [url] }, binariesUrl: url },
  );
}

function plainDigestsOf({ groups, environment: { supply }, kubeadm }: Spec): string[] {
  return [groups[0]?.cloudInit, supply.proxy, supply.registryMirrors, kubeadm].map(digestOf);
}

describe("a roster", () => {
  it("is the same whatever the secrets are, but for digests of their ciphertexts", () => {
    const [one, other] = ["hunter2", "swordfish"].map((password) =>
      JSON.stringify(apply(stackWith(password).spec()).roster).replace(/"encrypted [^,}]+/g, ""),
    );
    expect(one).toBe(other);
  });

  it("is the same whatever passwords a program gives as arguments", () => {
    const rosterOf = (password: string) =>
      apply(
        specWith(
          { cloudInit: { password }, cloudProvider: { ...LOGIN, password } },
          {
            proxy: { https: `http://me:${password}@proxy` },
            registryLogins: { "r.test": { user: "me", password } },
          },
        ),
      ).roster;
    expect(rosterOf("hunter2")).toEqual(rosterOf("swordfish"));
  });

  it("has only a slow digest, salted by the cluster, of a password that is written in the clear", () => {
    const stack = stackWith("hunter2", String);
    const { roster } = stack.plan();
    for (const plain of plainDigestsOf(stack.spec()).slice(0, 3))
      expect(JSON.stringify([roster, apply(stack.spec()).roster])).not.toContain(plain);
    const cloudInit = { password: "hunter2" };
    expect(rosterWith({ cloudInit }).nodes[0]?.boot.cloudInit).toBe(roster.nodes[0]?.boot.cloudInit);
    expect(rosterWith({ cloudInit, name: "test" }).nodes[0]?.boot.cloudInit).not.toBe(
      roster.nodes[0]?.boot.cloudInit,
    );
    expect(stack.plan(roster)).toMatchObject(QUIET);
    expect(actions(stackWith("swordfish", String).plan(roster))).toContain("restart prod-w01");
  });
});

describe("the program", () => {
  it("sees a changed secret, and one that is put back", () => {
    const first = apply(stackWith("hunter2").spec());
    expect(apply(stackWith("hunter2").spec(), first)).toMatchObject({ ...QUIET, roster: first.roster });
    const second = apply(stackWith("swordfish").spec(), first);
    expect(second.changes[0]?.reason).toBe(
      "proxy.http changes; kubeadm.apiServer.extraEnvs.TOKEN changes; registryMirrors.docker.io changes",
    );
    expect(second.behind).toHaveLength(6);
    expect(second.edits.map(({ key }) => key)).toContain("cloudProvider.password");
    expect(JSON.stringify(second.changes)).not.toMatch(/sha256|hunter2|swordfish/);
    expect(apply(stackWith("hunter2").spec(), second).behind).toEqual([]);
  });

  it("changes nothing when the same password is encrypted, encrypted again or decrypted", () => {
    let last = apply(stackWith("hunter2", String).spec());
    for (const wrap of [secure, (text: string) => secure(text, "v2"), String]) {
      last = apply(stackWith("hunter2", wrap).spec(), last);
      expect(last).toMatchObject(QUIET);
    }
  });
});

describe("drover plan", () => {
  const living = () => apply(stackWith("hunter2").spec()).roster;

  it("finds no change in the file that the program applied", () => {
    expect(stackWith("hunter2").plan(living())).toMatchObject({ ...QUIET, warnings: [] });
  });

  it("sees an edit beside a secret", () => {
    expect(stackWith("hunter2", secure, { runcmd: ["reboot"] }).plan(living()).behind).toHaveLength(6);
  });

  it("says that a secret was set again, at high risk where that may restart nodes", () => {
    const { edits } = stackWith("swordfish").plan(living());
    expect(edits.find(({ key }) => key.endsWith("env.proxy.http"))?.risk).toBe("high");
    expect(edits.find(({ key }) => key.endsWith("cloudInit.password"))?.risk).toBe("low");
  });

  it("takes a literal <secure> for text", () => {
    const stack = (maxPods: number) => stackOf({ kubelet: { maxPods, resolvConf: "<secure>" } });
    const { roster } = apply(stack(90).spec());
    expect(actions(stack(100).plan(roster))).toContain("restart prod-w01");
    expect(actions(apply(stack(100).spec(), { roster }))).toContain("restart prod-w01");
  });
});

const OLDER_PARTS = ["m01", "m02", "m03", "w01", "w02", "w03"].map((name) => ({
  node: `prod-${name}`,
  keys: name.startsWith("m") ? ["runtime", "kubelet", "endpoint"] : ["runtime", "kubelet"],
  until: "restart",
}));

describe.each([secure, String])("a roster of release 0.1.0 (%#)", (wrap) => {
  it("changes no node, and loses its plain digests", () => {
    const stack = stackWith("hunter2", wrap);
    const [spec, roster] = [stack.spec(), rosterOfFirstRelease(stack.spec())];
    const guessable = plainDigestsOf(spec).slice(0, wrap === secure ? 4 : 3);
    for (const plain of guessable) expect(JSON.stringify(roster)).toContain(plain);
    for (const next of [apply(spec, { roster, spec }), stack.plan(roster)]) {
      expect(next).toMatchObject({ ...QUIET, behind: OLDER_PARTS });
      for (const plain of guessable) expect(JSON.stringify(next.roster)).not.toContain(plain);
    }
  });

  it("loses the digest of a node that is behind, which stays behind until the edit is taken back", () => {
    const old = stackWith("hunter2", wrap).spec();
    const next = apply(stackWith("hunter2", wrap, { runcmd: ["x"] }).spec(), {
      roster: rosterOfFirstRelease(old),
    });
    expect(next.behind.filter(({ until }) => !until)).toHaveLength(6);
    expect(JSON.stringify(next.roster)).not.toContain(plainDigestsOf(old)[0]);
    expect(apply(old, next).behind).toEqual(OLDER_PARTS);
  });
});
