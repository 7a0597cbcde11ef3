import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, vi } from "vitest";
import type { LabProject, TestLab } from "../support/lab.js";

export const FIXTURES = join(import.meta.dirname, "fixtures");
export const ENDPOINT = "10.77.0.10";
export const PATIENCE = { timeout: 120_000, interval: 1000 };

export async function get(project: LabProject, ...args: string[]) {
  return JSON.parse(await project.kubectl("get", ...args, "-o", "json"));
}

/** The Nodes by name. */
export async function nodesOf(project: LabProject) {
  const { items } = await get(project, "nodes");
  return Object.fromEntries(items.map((node) => [node.metadata.name, node]));
}

export function isReady(node): boolean {
  return (node.status.conditions ?? []).some(({ type, status }) => type === "Ready" && status === "True");
}

export async function etcdMemberNames(lab: TestLab, master: string): Promise<string[]> {
  const tls = "--cacert ca.crt --cert healthcheck-client.crt --key healthcheck-client.key";
  const url = "https://127.0.0.1:2379/v3/cluster/member/list";
  const { members } = JSON.parse(
    await lab.console(master, `cd /etc/kubernetes/pki/etcd; curl -sS ${tls} -d {} ${url}`),
  );
  return members.map(({ name }) => name).sort();
}

/** Exactly these nodes are Ready, schedulable and labelled, etcd's members are the masters, and nothing is left to do. */
export async function expectSettled(lab: TestLab, project: LabProject, ...shortNames: string[]) {
  const names = shortNames.map((name) => `${project.stack}-${name}`);
  const nodes = await nodesOf(project);
  expect(Object.keys(nodes)).toEqual(names);
  const unwell = Object.values(nodes).filter(
    (node) => !isReady(node) || node.spec.unschedulable || !node.metadata.labels["drover/pool"],
  );
  expect(unwell.map((node) => node.metadata.name)).toEqual([]);
  const masters = names.filter((name) => /-m\d+$/.test(name));
  expect(await etcdMemberNames(lab, masters[0])).toEqual(masters);
  expect((await project.preview("--expect-no-changes")).changes).toEqual([]);
}

/** Runs a verb of the CLI that must succeed. */
export async function drover(project: LabProject, ...args: string[]) {
  const run = await project.drover(...args);
  expect(run.exitCode, run.output).toBe(0);
  return run;
}

export async function deployWeb(project: LabProject) {
  await project.kubectl("apply", "-f", join(FIXTURES, "web.yaml"));
  await project.kubectl("rollout", "status", "deployment/web", "--timeout=180s");
}

/** Starts a pod on that node that serves its own name, and returns its address. */
export async function startPod(project: LabProject, name: string, nodeName: string): Promise<string> {
  const overrides = JSON.stringify({ spec: { nodeName, terminationGracePeriodSeconds: 1 } });
  const serve = "hostname > /tmp/index.html; exec httpd -f -p 80 -h /tmp";
  await project.kubectl(
    "run",
    name,
    "--image=lab.invalid/busybox:1",
    `--overrides=${overrides}`,
    "--",
    "sh",
    "-c",
    serve,
  );
  await project.kubectl("wait", "--for=condition=Ready", `pod/${name}`, "--timeout=180s");
  return (await get(project, "pod", name)).status.podIP;
}

/** What a pod gets from that host, or the error. */
export function fetchFrom(project: LabProject, pod: string, host: string): Promise<string> {
  return project.kubectl("exec", pod, "--", "timeout", "5", "wget", "-qO-", `http://${host}`).catch(String);
}

export async function holderOfEndpoint(lab: TestLab, masters: string[]): Promise<string[]> {
  const held = await Promise.all(
    masters.map((name) => lab.console(name, `ip -o address show to ${ENDPOINT}`)),
  );
  return masters.filter((_, place) => held[place] !== "");
}

export function bootIdsOf(nodes) {
  return Object.fromEntries(Object.entries(nodes).map(([name, node]) => [name, node.status.nodeInfo.bootID]));
}

/** The ids and process ids of every container that runs on these guests. A restart changes both. */
export async function containersOn(lab: TestLab, guests: string[]): Promise<string[]> {
  const lists = await Promise.all(
    guests.map((name) => lab.console(name, "ctr -n k8s.io tasks ls | grep RUNNING")),
  );
  return lists.flatMap((list) => list.split("\n").map((line) => line.replace(/\s+/g, " "))).sort();
}

/** Waits until CoreDNS and kube-proxy have been rolled out. */
export async function awaitBuiltins(project: LabProject) {
  await project.kubectl(
    "rollout",
    "status",
    "--namespace=kube-system",
    "deployment/coredns",
    "daemonset/kube-proxy",
  );
}

/** Waits until every pod is Ready and none is ending, so that what runs now stays as it is. */
export async function awaitPods(project: LabProject) {
  const waiting = async () =>
    (await get(project, "pods", "-A")).items
      .filter((pod) => !isReady(pod) || pod.metadata.deletionTimestamp)
      .map(({ metadata }) => metadata.name);
  await vi.waitFor(async () => expect(await waiting()).toEqual([]), PATIENCE);
}

export async function apply(project: LabProject, ...items: object[]) {
  const file = join(project.folder, "objects.json");
  writeFileSync(file, JSON.stringify({ apiVersion: "v1", kind: "List", items }));
  await project.kubectl("apply", "-f", file);
}

/** Runs a plain `pulumi up` that must fail before it has done anything to a VM, and returns what it said. */
export async function refusedUp(project: LabProject, ...flags: string[]): Promise<string> {
  const { exitCode, output, done } = await project.pulumi("up", "--yes", "--skip-preview", ...flags);
  expect([exitCode === 0, done], output).toEqual([false, []]);
  return output;
}

/** New pods start on that node, are reached from every node, and find a new Service by its name. */
export async function expectNewPodsToWork(project: LabProject, node: string, name: string) {
  const [address] = await Promise.all([
    startPod(project, name, node),
    startPod(project, `${name}-client`, node),
  ]);
  for (const from of Object.keys(await nodesOf(project))) {
    const fetch = () => project.lab.console(from, `curl -sS -m 3 http://${address}`).catch(String);
    await expect.poll(fetch, { ...PATIENCE, message: `from ${from}` }).toBe(name);
  }
  await project.kubectl("expose", "pod", name, "--port=80");
  const host = `${name}.default.svc.cluster.local`;
  await expect.poll(() => fetchFrom(project, `${name}-client`, host), PATIENCE).toBe(name);
  await project.kubectl("delete", "pod", name, `${name}-client`);
}
