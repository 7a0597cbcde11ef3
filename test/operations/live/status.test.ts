import { execaSync } from "execa";
import { describe, expect, it } from "vitest";
import { lastRunProblems } from "../../../src/health/last-run.js";
import { DEFAULT_KUBERNETES_VERSION as VERSION } from "../../../src/model/releases.js";
import { parseVitals } from "../../../src/operations/live/look.js";
import { statusOf } from "../../../src/operations/live/status.js";
import { earliestExpiry } from "../../../src/operations/watch/observe.js";
import { Stack } from "../../state/stack.js";
import { sightWith } from "../../support/sights.js";
import { rosterWith, specWith } from "../../support/specs.js";

const roster = rosterWith();
const members = roster.nodes
  .slice(0, 3)
  .map(({ name, address }) => ({ id: name, name, address, healthy: true, learner: false }));
const inDays = (days: number) => Math.round(Date.now() / 1000) + days * 86_400;

/** A healthy cluster but for `seen`. `said` is what node/vitals.sh prints on each node. */
function statusWith(seen = {}, said: Record<string, string> = {}, cluster = {}) {
  const output = (name: string) => said[name] ?? (name === "prod-m01" ? "holdsEndpoint yes" : "");
  const vitals = new Map(roster.nodes.map(({ name }) => [name, parseVitals(output(name))]));
  const well = {
    sight: sightWith(),
    etcd: members,
    store: { alarms: [], bytes: 1e6 },
    vitals,
    workloads: [],
    failures: [],
  };
  return statusOf({ roster, spec: specWith(), ...cluster }, { ...well, ...seen });
}

function kubeconfigFor(days: number) {
  const flags = `req -x509 -newkey ed25519 -nodes -keyout /dev/null -subj /CN=admin -days ${days}`;
  const certificate = btoa(execaSync("openssl", flags.split(" ")).stdout);
  return JSON.stringify({ users: [{ user: { "client-certificate-data": certificate } }] });
}

describe("status", () => {
  it("finds nothing wrong with a healthy cluster, also where an administrator has cordoned a node", () => {
    expect(statusWith({ sight: sightWith({ "prod-w01": { cordoned: true } }) })).toMatchObject({
      problems: [],
      endpointHolders: ["prod-m01"],
    });
  });

  it.each([
    [{ ready: false }, /prod-w02 is NotReady.*`drover replace prod-w02`/],
    [null, /prod-w02 is missing.*`drover up`/],
    [{ hasRole: false }, /prod-w02 has a new Node.*`drover up`/],
    [{ cordoned: true, cordonedByDrover: true }, /prod-w02 is still cordoned.*`drover up`/],
    [{ version: "1.33.5" }, new RegExp(`prod-w02 runs Kubernetes 1.33.5, not ${VERSION}`)],
  ])("names a Node that is %j", (change, problem) => {
    const sight = sightWith({ "prod-w01": { version: `${VERSION}+site.1` }, "prod-w02": change });
    expect(statusWith({ sight }).problems).toEqual([expect.stringMatching(problem)]);
  });

  it.each([
    [{ "prod-w01": "stopped kubelet" }, /prod-w01 is not running kubelet.*systemctl start kubelet/],
    [{ "prod-w01": "dns fails", "prod-w03": "dns fails" }, /DNS does not answer prod-w01, prod-w03/],
    [
      { "prod-w01": `ssh ${inDays(300)}\nkubernetes ${inDays(300)}\nkubernetes ${inDays(20)}` },
      /prod-w01 has less than 30 days/,
    ],
    [{ "prod-w01": `ssh ${inDays(-1)}` }, /prod-w01 has expired/],
    [{ "prod-m03": "holdsEndpoint yes" }, /held by prod-m01, prod-m03 at once/],
    [{ "prod-m01": "" }, /No master that answers holds the endpoint/],
  ])("names what the nodes say: %j", (said, problem) => {
    expect(statusWith({}, said).problems).toEqual([expect.stringMatching(problem)]);
  });

  it("names a bridge that is outside its Node's pod range", () => {
    const sight = sightWith({
      "prod-w01": { podRange: "10.244.7.0/24" },
      "prod-w02": { podRange: "10.244.4.0/24" },
    });
    const said = { "prod-w01": "bridge 10.244.3.1/24", "prod-w02": "bridge 10.244.4.1/24" };
    expect(statusWith({ sight }, said).problems).toEqual([
      expect.stringMatching(/^prod-w01 has the pod range 10.244.7.0/),
    ]);
  });

  it("names a node that routes another's pods by their old range, or not at all", () => {
    const [first, second, third] = roster.nodes.slice(3).map(({ address }) => address);
    const sight = sightWith({
      "prod-w01": { podRange: "10.244.1.0/24" },
      "prod-w02": { podRange: "10.244.2.0/24" },
      "prod-w03": { podRange: "10.244.3.0/24" },
    });
    const said = {
      "prod-w01": `bridge 10.244.1.1/24\nroute 10.244.2.0/24 via ${second}`,
      "prod-w02": `bridge 10.244.2.1/24\nroute 10.244.7.0/24 via ${first}\nroute 10.244.3.0/24 via ${third}`,
    };
    expect(statusWith({ sight }, said).problems).toEqual([
      expect.stringMatching(/^prod-w02 has no route to the pods of prod-w01\..*nodeName=prod-w02/),
    ]);
    expect(statusWith({ sight }, said, { spec: specWith({ podNetwork: "none" }) }).problems).toEqual([]);
  });

  it("names etcd's members that are unwell or missing, and built-ins that are gone", () => {
    const seen = {
      etcd: [members[0], { ...members[1], healthy: false }],
      sight: sightWith({}, ["CoreDNS", "kube-proxy"]),
    };
    expect(statusWith(seen).problems).toEqual(
      ["lacks CoreDNS, kube-proxy", "10.20.0.22 is not healthy", "prod-m03 is no member"].map((text) =>
        expect.stringContaining(text),
      ),
    );
  });

  it("blames an alarm, and not the members that it makes unhealthy", () => {
    const etcd = members.map((member) => ({ ...member, healthy: false }));
    expect(statusWith({ etcd, store: { alarms: ["NOSPACE"], bytes: 1e6 } }).problems).toEqual([
      expect.stringContaining("NOSPACE"),
    ]);
  });

  it("holds etcd's size against the quota that the file sets", () => {
    const seen = { store: { alarms: [], bytes: 1.8 * 2 ** 30 } };
    expect(statusWith(seen).problems).toEqual([expect.stringContaining("90% of its quota")]);
    const extraArgs = [{ name: "quota-backend-bytes", value: String(8 * 2 ** 30) }];
    expect(
      statusWith(seen, {}, { spec: specWith({ kubeadm: { etcd: { local: { extraArgs } } } }) }).problems,
    ).toEqual([]);
  });

  it("has watch renew a kubeconfig that ends while the nodes' certificates are fresh", () => {
    const said = { "prod-w01": `kubernetes ${inDays(360)}` };
    const status = statusWith({}, said, { kubeconfig: kubeconfigFor(10) });
    expect(status.problems).toEqual([
      expect.stringMatching(/the stack's kubeconfig has less than 30 days.*drover renew/),
    ]);
    expect(Date.parse(earliestExpiry(status).kubernetes) / 1000).toBeLessThan(inDays(11));
    expect(statusWith({}, said, { kubeconfig: kubeconfigFor(40) }).problems).toEqual([]);
  });

  it("lists the nodes in order, however the state has them", () => {
    const { nodes } = statusWith({}, {}, { roster: { ...roster, nodes: roster.nodes.toReversed() } });
    expect(nodes.map(({ name }) => name)).toEqual(roster.nodes.map(({ name }) => name));
  });

  it("calls no node missing when the API did not answer", () => {
    const { nodes, problems } = statusWith({ sight: undefined, etcd: [], failures: ["API: down"] });
    expect([new Set(nodes.map(({ state }) => state)), problems]).toEqual([
      new Set(["unknown"]),
      ["API: down"],
    ]);
  });
});

describe("the last run", () => {
  const [good, bad] = ["succeeded", "failed"].map((result) => ({ kind: "update", result }));
  const FAILED = [{ message: expect.stringContaining("has failed") }];

  it("is a problem if the state or the history says that it failed", () => {
    const { previous } = Stack.after();
    expect(lastRunProblems(previous, 0, [good, bad])).toEqual([]);
    expect(lastRunProblems(previous, 0, [{ ...good, kind: "refresh" }, bad])).toMatchObject(FAILED);
    expect(lastRunProblems(previous, 1, [good])).toMatchObject(FAILED);
    const killed = Stack.after().up({ nodes: 7 }, { failsAt: "prod-w04 registration" }).previous;
    expect(lastRunProblems(killed, 0, [good])).toMatchObject(FAILED);
  });

  it("is one if it put work off", () => {
    const { previous } = Stack.after();
    previous.nodes.get("prod-w02").putOff.push("time");
    expect(lastRunProblems(previous, 0, [good])).toMatchObject([
      { message: "the last run put off work on prod-w02" },
    ]);
  });
});
