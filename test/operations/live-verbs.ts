// Checks of the verbs that need a running cluster. A lab test calls them on the cluster that it has.
import { X509Certificate } from "node:crypto";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { parse } from "yaml";
import type { LabProject, TestLab } from "../support/lab.js";

const DAY = 86_400_000;

async function stdoutOf(project: LabProject, ...args: string[]) {
  const { exitCode, stdout, output } = await project.drover(...args);
  expect(exitCode, output).toBe(0);
  return stdout;
}

/** Needs a healthy cluster. Returns its status. */
export async function checkStatus(project: LabProject) {
  const status = JSON.parse(await stdoutOf(project, "status", "--json"));
  for (const { state, version, certificates } of status.nodes) {
    expect([state, version]).toEqual(["Ready", status.kubernetesVersion]);
    expect(Date.parse(certificates.ssh)).toBeGreaterThan(Date.now() + 300 * DAY);
    expect(Date.parse(certificates.kubernetes)).toBeLessThan(Date.now() + 367 * DAY);
  }
  const masters = status.nodes.filter(({ role }) => role === "master").map(({ name }) => name);
  expect(status.etcd.map(({ name }) => name).sort()).toEqual(masters.sort());
  return status;
}

export async function checkShell(project: LabProject, { name, address }: { name: string; address: string }) {
  expect(await stdoutOf(project, "ssh", address, "hostname", "-s")).toBe(name);
  expect((await project.drover("ssh", name, "exit 7")).exitCode).toBe(7);
  const lines = (await stdoutOf(project, "logs", name, "--unit", "kubelet", "--lines", "3")).split("\n");
  expect(lines.filter((line) => line.includes(` ${name} `))).toHaveLength(3);
}

export async function checkEvents(project: LabProject, node: string) {
  const events = JSON.parse(await stdoutOf(project, "events", "--node", node, "--json"));
  expect(events.map(({ object }) => object)).toContain(`node/${node}`);
  expect(new Set(events.map((event) => event.node))).toEqual(new Set([node]));
}

export async function checkUserKubeconfig(lab: TestLab, project: LabProject) {
  const text = await stdoutOf(project, "kubeconfig", "--user", "ci", "--group", "deployers", "--ttl", "20m");
  const certificate = new X509Certificate(
    Buffer.from(parse(text).users[0].user["client-certificate-data"], "base64"),
  );
  expect(Math.abs(Date.parse(certificate.validTo) - Date.now() - 20 * 60_000)).toBeLessThan(3 * 60_000);
  const file = join(project.folder, "user-kubeconfig");
  writeFileSync(file, text, { mode: 0o600 });
  const kubectl = ["kubectl", `--kubeconfig=${file}`];
  const { userInfo } = JSON.parse(await lab.run([...kubectl, "auth", "whoami", "-o", "json"])).status;
  expect(userInfo).toMatchObject({ username: "ci", groups: expect.arrayContaining(["deployers"]) });
  expect((await lab.attempt([...kubectl, "get", "secrets"])).output).toContain("Forbidden");
}

/** The second run is of a stack that does not exist and would take the first one's addresses. */
export async function checkDoctor(project: LabProject) {
  const checks = JSON.parse(await stdoutOf(project, "doctor", "--json"));
  expect(checks.filter(({ status }) => status === "ok").map(({ name }) => name)).toEqual(
    expect.arrayContaining(["tools", "vault", "vsphere", "addresses"]),
  );
  const twin = readFileSync(project.stackFile, "utf8").replace(/^( +name:) .*$/m, "$1 twin");
  writeFileSync(join(project.folder, "Pulumi.twin.yaml"), twin);
  const { exitCode, stdout } = await project.drover("doctor", "-s", "twin");
  expect([exitCode, stdout]).toEqual([1, expect.stringMatching(/meant for twin-m0\d, is in use/)]);
}

/** All of the above, on a healthy cluster. It changes nothing in it. */
export async function checkLiveVerbs(lab: TestLab, project: LabProject) {
  const node = (await checkStatus(project)).nodes.at(-1);
  await checkShell(project, node);
  await checkEvents(project, node.name);
  await checkUserKubeconfig(lab, project);
  await checkDoctor(project);
}
