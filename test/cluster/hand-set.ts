// What administrators set by hand in kubeadm's add-ons.
import { expect } from "vitest";
import { parse, stringify } from "yaml";
import type { LabProject } from "../support/lab.js";
import { get } from "./checks.js";

const SYSTEM = "--namespace=kube-system";

export async function proxySettings(project: LabProject) {
  return parse((await get(project, SYSTEM, "configmap", "kube-proxy")).data["config.conf"]);
}

export async function setByHand(project: LabProject) {
  const settings = await proxySettings(project);
  settings.ipvs.strictARP = true;
  const patch = JSON.stringify({ data: { "config.conf": stringify(settings) } });
  await project.kubectl("patch", SYSTEM, "configmap", "kube-proxy", "--patch", patch);
  await project.kubectl("set", "resources", SYSTEM, "deployment/coredns", "--limits=memory=300Mi");
  await project.kubectl("set", "env", SYSTEM, "daemonset/kube-proxy", "BY_HAND=yes");
}

export async function expectHandSetKept(project: LabProject) {
  const containerOf = async (name) => (await get(project, SYSTEM, name)).spec.template.spec.containers[0];
  expect((await proxySettings(project)).ipvs.strictARP).toBe(true);
  expect((await containerOf("deployment/coredns")).resources.limits.memory).toBe("300Mi");
  expect((await containerOf("daemonset/kube-proxy")).env).toContainEqual({ name: "BY_HAND", value: "yes" });
}
