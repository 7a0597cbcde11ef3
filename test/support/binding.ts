import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { Project, type ProjectOptions } from "./engine.js";

/** A program that imports one of the fixtures. */
export function fixtureProgram(name: string): string {
  return `await import(${JSON.stringify(pathToFileURL(join(import.meta.dirname, "fixtures", name)).href)});\n`;
}

export const RACK_A = { type: "cluster", name: "Rack A", datastore: "vsan" };
export const ESX_1 = { type: "host", name: "esx1.lab.test", datastore: "local1" };

const SITE = {
  datacenter: "Lab DC",
  template: "kube",
  linkedClone: false,
  tags: {},
  customAttributes: {},
  network: { name: "VM Network" },
  pools: [RACK_A, ESX_1],
};

/** A project whose program uses the vSphere binding alone. A node named `m…` is a master. */
export async function bindingProject(options: ProjectOptions = {}) {
  const project = await Project.create({ ...options, program: fixtureProgram("binding-program.mjs") });
  const declare = (nodes: object[], site: object = {}, explicit?: object) =>
    project.configure({
      config: { "drover:binding": { environment: { ...SITE, ...site }, nodes, explicit } },
    });
  return Object.assign(project, { declare });
}
