import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import * as pulumi from "@pulumi/pulumi";
import { beforeAll, describe, expect, test } from "vitest";
import { parse } from "yaml";
import * as vsphere from "../../../src/components/vsphere/index.js";
import { LIVE_INPUTS, STEADY_INPUTS } from "../../../src/components/vsphere/inputs.js";
import { invoke } from "../../../src/lab/plugins/vsphere/lookups.js";
import { Machines } from "../../../src/lab/plugins/vsphere/machine.js";
import { Rules } from "../../../src/lab/plugins/vsphere/rule.js";
import { VCenter } from "../../../src/lab/plugins/vsphere/vcenter.js";
import { MACHINE_TYPE, RULE_TYPE } from "../../../src/state/names.js";

const provider = parse(readFileSync(join(import.meta.dirname, "fixtures/provider.yaml"), "utf8"));

/** Where a value departs from its type, as fixtures/provider.yaml writes types. */
function faults(value, type, path: string): string[] {
  if (value === undefined) return [];
  if (type === undefined) return [`${path} is not in the schema`];
  if (pulumi.runtime.isRpcSecret(value)) return faults(pulumi.runtime.unwrapRpcSecret(value), type, path);
  if (Array.isArray(type)) return value.flatMap((item, at) => faults(item, type[0], `${path}[${at}]`));
  if (typeof type === "object") {
    const absent = Object.keys(type).filter(
      (key) => key.endsWith("!") && value[key.slice(0, -1)] === undefined,
    );
    const own = (key: string) =>
      faults(value[key], type[key] ?? type[`${key}!`] ?? type["*"], `${path}.${key}`);
    return [...absent.map((key) => `${path}.${key} is absent`), ...Object.keys(value).flatMap(own)];
  }
  return (Number.isInteger(value) ? "integer" : typeof value) === type ? [] : [`${path} is no ${type}`];
}

const invokes = [];
const resources = [];

/** Runs the binding against the stand-in's own code, and keeps all that passes between them. */
async function converse(vcenter: VCenter): Promise<void> {
  await pulumi.runtime.setMocks({
    async call({ token, inputs }) {
      const outputs = await invoke(vcenter, token, inputs);
      invokes.push({ token, inputs, outputs });
      return JSON.parse(JSON.stringify(outputs));
    },
    async newResource({ type, name, inputs }) {
      const plugin = type === RULE_TYPE ? new Rules(vcenter) : new Machines(vcenter, false);
      const { id, outputs } = await plugin.create({ name, news: inputs });
      resources.push({ type, inputs, outputs });
      return { id, state: outputs };
    },
  });
  const pools = [
    { type: "cluster", name: "Rack A", resourcePool: "k8s", datastoreCluster: "Pod" },
    { type: "host", name: "esx1.lab.test", datastore: "local1" },
  ];
  const environment = {
    datacenter: "Lab DC",
    linkedClone: false,
    folder: "k8s",
    tags: { backup: ["daily"] },
    customAttributes: { owner: "a" },
    pools,
  };
  const site = new vsphere.Site(environment);
  const templates = [
    await site.template("kube"),
    await new vsphere.Site({ ...environment, contentLibrary: "Images" }).template("kube"),
  ];
  const group = {
    name: "master",
    extraDisksGiB: [5],
    extraNetworks: [],
    cpuReservation: 1000,
    memoryReservation: 1024,
    storagePolicy: "vSAN Default Storage Policy",
  };
  const masters = [0, 0, 1].map((at, serial) => {
    const record = { name: `m${serial}`, serial, generation: 1, cpus: 2, memoryMiB: 2048, diskGiB: 30 };
    const own = { network: "VM Network", macAddresses: ["00:50:56:00:00:01"], extraConfig: { a: "b" } };
    const vm = vsphere.createMachine(record.name, {
      site,
      record,
      group,
      pool: pools[at],
      template: templates[at],
      ...own,
    });
    return { pool: pools[at], vm };
  });
  const rules = vsphere.createAntiAffinityRules("r", {
    site,
    clusterName: "c",
    masters,
    releases: new Map(),
  });
  const ids = [...masters.map(({ vm }) => vm.id), ...rules.map(({ id }) => id)];
  const [id] = await new Promise((resolve) => pulumi.all(ids).apply(resolve));
  await site.hasMachine(id);
}

beforeAll(async () => {
  const folder = mkdtempSync(join(tmpdir(), "drover-schema-"));
  await converse(new VCenter(folder));
  return () => rmSync(folder, { recursive: true });
});

test("every input that the binding sets is either live or ignored on a VM that exists", () => {
  const set = resources
    .filter(({ type }) => type === MACHINE_TYPE)
    .flatMap(({ inputs }) => Object.keys(inputs));
  expect([...LIVE_INPUTS, ...STEADY_INPUTS]).toEqual(expect.arrayContaining(set));
  expect(set).toContain("cdroms");
});

test("a group's reservations and storage policy reach the VM, and the policy each of its disks", () => {
  const storagePolicyId = "policy-1";
  expect(resources[0].inputs).toMatchObject({
    cpuReservation: 1000,
    memoryReservation: 1024,
    storagePolicyId,
    disks: [{ storagePolicyId }, { storagePolicyId }],
  });
});

describe("against the real provider's schema", () => {
  test("the binding knows every input of a VM", () => {
    const inputs = Object.keys(provider[MACHINE_TYPE].inputs).map((key) => key.replace("!", ""));
    expect([...LIVE_INPUTS, ...STEADY_INPUTS].sort()).toEqual(inputs.sort());
  });

  test("the binding's inputs and the stand-in's outputs fit", () => {
    expect(resources).toHaveLength(4);
    for (const { type, inputs, outputs } of resources) {
      expect(faults(inputs, provider[type].inputs, type)).toEqual([]);
      expect(faults({ ...outputs, id: undefined }, provider[type].outputs, type)).toEqual([]);
    }
  });

  test("the binding's look-ups and the stand-in's answers fit", () => {
    // The fixture lacks these three, which conformance covers.
    const beyond = /getTag|getTagCategory|getCustomAttribute/;
    const listed = invokes.filter(({ token }) => !beyond.test(token));
    expect(new Set(listed.map(({ token }) => token)).size).toBe(12);
    for (const { token, inputs, outputs } of listed) {
      expect(faults(inputs, provider[token].inputs, token)).toEqual([]);
      expect(faults(outputs, provider[token].outputs, token)).toEqual([]);
    }
  });
});
