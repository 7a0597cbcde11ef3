import { describe, expect, it } from "vitest";
import { loadStackFile } from "../../src/config/resolve.js";
import type { Spec } from "../../src/model/spec.js";
import { explain, fieldsOf } from "../../src/plan/fields.js";
import { apply, type Keys, secure, stackOf } from "../config/stacks.js";
import { specWith } from "../support/specs.js";

const MASTER = { name: "prod-m01", group: "master", pool: "Rack A" };
const WORKER = { name: "prod-w01", group: "worker", pool: "Rack A" };

const fields = (cluster: Keys = {}, env: Keys = {}) => fieldsOf(stackOf(cluster, env).spec(), MASTER);
const reasons = (...args: Parameters<typeof explain>) => explain(...args).map(({ reason }) => reason);
const flags = (values: Keys) => ({
  kubeadm: { apiServer: { extraArgs: Object.entries(values).map(([name, value]) => ({ name, value })) } },
});
const FLAGS = "kubeadm.apiServer.extraArgs";

describe("a reason", () => {
  it("names a new flag with its value, and its undo", () => {
    const [before, after] = [fields(), fields(flags({ "audit-log-maxage": "30" }))];
    const path = `${FLAGS}.audit-log-maxage`;
    expect(explain("kubeadm", before, after)).toEqual([
      { reason: `${path} is set to 30`, values: { [path]: { after: "30" } } },
    ]);
    expect(explain("kubeadm", after, before)).toEqual([
      { reason: `${path} is removed`, values: { [path]: { before: "30" } } },
    ]);
  });

  const oidc = (clientId: string) => ({ oidc: { issuerUrl: "https://id.example.com", clientId } });
  const override = (keys: Keys) => ({ overrides: { "prod-m01": keys } });
  const volume = (hostPath: string) => ({
    kubeadm: { scheduler: { extraVolumes: [{ name: "a", hostPath, mountPath: "/m" }] } },
  });
  it.each<[string, string, Keys, Keys]>([
    ["kubelet.maxPods 110 -> 200", "kubelet", { kubelet: { maxPods: 110 } }, { kubelet: { maxPods: 200 } }],
    [
      "kubeProxy.ipvs.strictARP is set to true",
      "kubeProxy",
      {},
      { kubeProxy: { ipvs: { strictARP: true } } },
    ],
    [`${FLAGS}.a is set to x`, "kubeadm", flags({ v: "2" }), flags({ a: "x", v: "2" })],
    [`${FLAGS}.a changes`, "kubeadm", flags({ a: "x" }), flags({ a: "y".repeat(61) })],
    ["kubeadm.scheduler.extraVolumes.a.hostPath /a -> /b", "kubeadm", volume("/a"), volume("/b")],
    ["oidc.clientId one -> two", "oidc", oidc("one"), oidc("two")],
    ["certSANs a.test -> a.test, b.test", "certSANs", { certSANs: "a.test" }, { certSANs: "a.test b.test" }],
    ["allocatable.cpu is set to 1500m", "allocatable", {}, override({ allocatable: { cpu: "1500m" } })],
    [
      "overrides.prod-m01.hostnames is set to a.test",
      "overrides.prod-m01.addresses",
      {},
      override({ hostnames: "a.test" }),
    ],
  ])("says %s", (reason, key, before, after) => {
    expect(reasons(key, fields(before), fields(after))).toEqual([reason]);
  });

  it("tells a repeated flag's values apart", () => {
    const twice = (value: string) =>
      fields({ kubeadm: { apiServer: { extraArgs: ["x", value].map((value) => ({ name: "a", value })) } } });
    expect(reasons("kubeadm", twice("y"), twice("z"))).toEqual([`${FLAGS}.a#2 y -> z`]);
  });

  it("is left to the key where there are no earlier fields, or too many to keep", () => {
    const many = fields(flags(Object.fromEntries(Array.from({ length: 65 }, (_, n) => [`flag${n}`, "x"]))));
    expect(Object.keys(many)).toEqual(["kubeadm"]);
    expect(explain("kubeadm", many, fields(flags({ v: "2" })))).toEqual([]);
    expect(explain("kubeadm", undefined, fields(flags({ v: "2" })))).toEqual([]);
  });

  it("names the field in an edit that touches no node", () => {
    const stack = (maxPods: number) =>
      stackOf({
        groups: { worker: { count: 3 }, spare: { count: 0, networkOffset: 90, kubelet: { maxPods } } },
      });
    const living = apply(stack(110).spec());
    for (const { edits } of [stack(200).plan(living.roster), apply(stack(200).spec(), living)])
      expect(edits).toMatchObject([
        { key: "groups.spare.kubelet", reason: `${edits[0]?.key}.maxPods 110 -> 200` },
      ]);
  });
});

describe("a node's fields", () => {
  it("are only those of its own settings", () => {
    const spec = stackOf({ ...flags({ v: "2" }), worker: { kubelet: { maxPods: 50 } } }).spec();
    expect(fieldsOf(spec, WORKER)).toEqual({ "kubelet.maxPods": "50" });
    expect(fieldsOf(spec, MASTER)).toEqual({ [`${FLAGS}.v`]: "2" });
  });
});

describe("a secret", () => {
  function planted(value: unknown, url: unknown): [Keys, Keys] {
    const cluster = {
      kubeadm: { apiServer: { extraEnvs: [{ name: "A", value }] } },
      kubelet: { resolvConf: value },
      kubeProxy: { ipvs: { excludeCIDRs: ["x", value] } },
      cloudInit: { runcmd: [value] },
      oidc: { issuerUrl: "https://id.example.com", clientId: value },
      cloudProvider: { server: "vc.example.com", user: "k8s@vsphere.local", password: value },
    };
    return [cluster, { proxy: { http: url }, registryMirrors: { "docker.io": [url] }, binariesUrl: url }];
  }
  const urlWith = (password: string) => `http://me:${password}@proxy.example.com`;
  const published = (spec: Spec) =>
    JSON.stringify([fieldsOf(spec, MASTER), spec.publicFields]).replace(/"encrypted sha256:\w+"/g, "");

  it("leaves no trace but a digest of its ciphertext", () => {
    const [one, other] = ["hunter2", "1234"].map((password) =>
      published(stackOf(...planted(secure(password), secure(urlWith(password)))).spec()),
    );
    expect(one).toBe(other);
    expect(one).toContain("kubeadm.apiServer.extraEnvs.A");
  });

  it("leaves no trace when a program gives it as an argument", () => {
    const [one, other] = ["hunter2", "swordfish"].map((text) => specWith(...planted(text, urlWith(text))));
    expect(published(one as Spec)).toBe(published(other as Spec));
    expect(JSON.stringify(apply(one as Spec).roster)).not.toContain("hunter2");
  });

  it("leaves a program's amounts to be shown", () => {
    expect(fieldsOf(specWith(flags({ a: "30", b: "text" })), MASTER)).toEqual({
      [`${FLAGS}.a`]: "30",
      [`${FLAGS}.b`]: "[secret]",
    });
  });

  it("is not read from a stored Spec that does not say where its secrets are", () => {
    const { publicFields, secrets, ...stored } = stackOf(...planted(secure("hunter2"), urlWith("x"))).spec();
    expect(JSON.stringify([fieldsOf(stored, MASTER), apply(stored).roster])).not.toContain("hunter2");
    expect(explain("kubeadm", fieldsOf(stored, MASTER), fields(flags({ v: "2" })))).toEqual([]);
  });

  it("is hidden when it is a flag's name", () => {
    const named = fields({
      kubeadm: { apiServer: { extraArgs: [{ name: secure("hunter2"), value: "1" }] } },
    });
    expect(JSON.stringify(named)).not.toContain("hunter2");
  });

  it("is hidden in the clear too, in a URL or under a telling name", () => {
    const proxy = (url: string) => fields({}, { proxy: { http: url } });
    expect(JSON.stringify([fields(flags({ token: "hunter2" })), proxy(urlWith("hunter2"))])).not.toContain(
      "hunter2",
    );
    expect(reasons("proxy", proxy(urlWith("hunter2")), proxy(urlWith("swordfish")))).toEqual([
      "proxy.http changes",
    ]);
    expect(reasons("proxy", proxy(urlWith("hunter2")), proxy("http://other"))).toEqual([
      "proxy.http http://[secret]@proxy.example.com -> http://other",
    ]);
  });

  it("is named when it is set, changed or removed", () => {
    const withSecret = (b?: string, more: Keys = {}) =>
      fields(flags({ a: secure("same"), ...(b && { b: secure(b) }), ...more }));
    const path = `${FLAGS}.b`;
    const values = { [path]: {} };
    expect(explain("kubeadm", withSecret(), withSecret("one"))).toEqual([
      { reason: `${path} is set`, values },
    ]);
    expect(explain("kubeadm", withSecret("one"), withSecret("two"))).toEqual([
      { reason: `${path} changes`, values },
    ]);
    expect(explain("kubeadm", withSecret("one"), withSecret())).toEqual([
      { reason: `${path} is removed`, values },
    ]);
    expect(reasons("kubeadm", withSecret("one"), withSecret("two", { v: "2" }))).toEqual([
      `${path} may change`,
      `${FLAGS}.v is set to 2`,
    ]);
  });

  it("has the same fields with and without Pulumi", () => {
    const stack = stackOf(...planted(secure("hunter2"), secure(urlWith("hunter2"))));
    expect(loadStackFile(stack.file).publicFields).toEqual(stack.spec().publicFields);
  });
});
