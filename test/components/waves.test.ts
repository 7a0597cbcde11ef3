import * as pulumi from "@pulumi/pulumi";
import { describe, expect, it, vi } from "vitest";
import { after, turnsOf } from "../../src/components/order.js";
import { createMasters, createWorkers } from "../../src/components/waves.js";
import { type File, Stack } from "../state/stack.js";

/** A stand-in for a custom resource, which the test has succeed or fail. */
function resource() {
  let end: (succeeded: boolean) => void;
  const isKnown = new Promise<boolean>((resolve) => (end = resolve));
  const none = Promise.resolve(false);
  return { end, id: new pulumi.Output([], Promise.resolve(""), isKnown, none, Promise.resolve([])) };
}

// A Node that registers nothing, and notes which of its two waits are over.
vi.mock("../../src/components/node.js", () => ({
  Node: class {
    vm = resource();
    last = resource();
    registration = this.last;
    mayChange = false;
    mayJoin = false;
    constructor(_name, { record, machineAfter, joinAfter, elders }) {
      Object.assign(this, { record, elders });
      const stopped = () => {};
      Promise.resolve(machineAfter).then(() => (this.mayChange = true), stopped);
      Promise.resolve(joinAfter).then(() => (this.mayJoin = true), stopped);
    }
  },
}));

const settle = () => new Promise((resolve) => setImmediate(resolve));

function register(file: File, restore?: string) {
  const plan = Stack.after().plan(file, { restore: restore !== undefined });
  const context = { plan, briefing: { restore }, nameOf: String };
  const prepare = resource();
  const { masters, mastersDone } = createMasters(context, [prepare]);
  const all = [...masters, ...createWorkers(context, [prepare, ...mastersDone])];
  const nodes = Object.fromEntries(all.map((node) => [node.record.name.slice(5), node]));
  const may = async (what: "mayChange" | "mayJoin") => {
    await settle();
    return Object.keys(nodes)
      .filter((name) => nodes[name][what])
      .join(" ");
  };
  const finish = (...names: string[]) => names.map((name) => nodes[name].last.end(true));
  return { prepare, nodes, may, finish };
}

describe("the engine", () => {
  const KUBELET = { kubelet: { maxPods: 50 }, maxUnavailable: 2 };

  it("gets no node before the checks, and each wave once the one before is back", async () => {
    const { prepare, may, finish } = register(KUBELET);
    expect(await may("mayChange")).toBe("");
    prepare.end(true);
    expect(await may("mayChange")).toBe("m01");
    finish("m01", "m02");
    expect(await may("mayChange")).toBe("m01 m02 m03");
    finish("m03", "w01");
    expect(await may("mayChange")).toBe("m01 m02 m03 w01 w02");
    finish("w02");
    expect(await may("mayChange")).toContain("w03");
  });

  it("gets no later node after one has failed", async () => {
    const { prepare, nodes, may, finish } = register(KUBELET);
    prepare.end(true);
    nodes.m02.last.end(false);
    finish("m01", "m03", "w01", "w02");
    expect(await may("mayChange")).toBe("m01 m02");
  });

  it("clones new workers at once, joins them after the masters, and drains old ones after that", async () => {
    const { prepare, may, finish } = register({ ...KUBELET, nodes: 7 });
    expect(await may("mayChange")).toBe("w04");
    expect(await may("mayJoin")).not.toContain("w04");
    prepare.end(true);
    finish("m01", "m02", "m03");
    expect([await may("mayChange"), await may("mayJoin")]).toEqual([
      "m01 m02 m03 w04",
      expect.stringContaining("w04"),
    ]);
    finish("w04");
    expect(await may("mayChange")).toBe("m01 m02 m03 w01 w02 w04");
  });

  it("joins each master after all that come before it", () => {
    const { nodes } = register({ masters: 5, nodes: 8 });
    expect(nodes.m04.elders).toEqual([]);
    expect(nodes.m05.elders).toHaveLength(1);
    expect(nodes.m05.elders[0]).toBe(nodes.m04.registration);
  });

  it("starts no master of a restore before all have their new VM", async () => {
    const { prepare, nodes, may } = register({}, "backup");
    prepare.end(true);
    nodes.m01.vm.end(true);
    nodes.m02.vm.end(true);
    expect([await may("mayChange"), await may("mayJoin")]).toEqual(["m01 m02 m03", "w01 w02 w03"]);
    nodes.m03.vm.end(true);
    expect(await may("mayJoin")).toContain("m01 m02 m03");
  });
});

it("a wait stores no edge, and says why it stops the nodes after a failure", async () => {
  const [good, bad] = [resource(), resource()];
  good.end(true);
  bad.end(false);
  expect(await after([good])).toEqual([]);
  await expect(after([good, bad])).rejects.toThrow("An earlier node failed");
});

it("a turn is held until its resource is made or has failed, and not while something else is awaited", async () => {
  const turns = turnsOf(1);
  const [resources, begun] = [[resource(), resource(), resource()], []];
  const waits = [new Promise(() => {}), undefined, undefined];
  for (const [at, wait] of waits.entries()) turns(wait, () => resources[at]).then(() => begun.push(at));
  await settle();
  expect(begun).toEqual([1]);
  resources[1].end(false);
  await settle();
  expect(begun).toEqual([1, 2]);
});
