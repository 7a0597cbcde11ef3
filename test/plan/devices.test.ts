import { expect, test } from "vitest";
import { groupOf } from "../../src/model/lookup.js";
import { metadata } from "../../src/render/guestinfo.js";
import { rosterWith, specWith } from "../support/specs.js";
import { actions, plan } from "./planning.js";

const STORAGE = { name: "Storage", subnet: "10.30.0.0/24", networkOffset: 50 };
const card = (keys = {}) => ({ worker: { extraNetworks: [{ ...STORAGE, ...keys }] } });
const disks = (...extraDisks: unknown[]) => ({ worker: { extraDisks } });

test("a further card gets its address by the node's index, with its MTU and routes", () => {
  const routes = [{ to: "10.31.0.0/16", via: "10.30.0.1" }];
  const keys = card({ mtu: 9000, routes });
  const [spec, record] = [specWith(keys), rosterWith(keys).nodes[4]];
  const { network } = metadata({ environment: spec.environment, group: groupOf(spec, record), record });
  expect(network.ethernets.ens224).toMatchObject({ addresses: ["10.30.0.52/24"], mtu: 9000, routes });
  expect(network.ethernets.ens224.dhcp4).toBeUndefined();
});

test("a single value and the same with keys are one setting, and a mount comes on a roll", () => {
  const living = rosterWith({ worker: { extraDisks: "10Gi", extraNetworks: "Storage" } });
  expect(living.nodes[3].boot).toMatchObject({ extraDisks: "10Gi", extraNetworks: "Storage" });
  const spelled = (disk: object) => ({
    worker: { extraDisks: [disk], extraNetworks: [{ name: "Storage" }] },
  });
  expect(plan(living, spelled({ size: 10 }))).toMatchObject({ changes: [], edits: [], behind: [] });
  expect(plan(living, spelled({ size: 10, mount: "/data" })).behind[0].keys).toEqual(["extraDisks.mount"]);
});

test.each([
  [card({ networkOffset: undefined }), "needs networkOffset"],
  [card({ subnet: undefined }), "needs subnet"],
  [card({ subnet: "10.20.0.0/25" }), "overlaps 10.20.0.0/24"],
  [card({ routes: { to: "10.31.0.0/16", via: "10.20.0.1" } }), "is not a host address of 10.30.0.0/24"],
  [card({ routes: { to: "10.0.0.0/8", via: "10.30.0.1" } }), "belongs on the first card"],
  [card({ routes: { to: "10.31.0.0/16", via: "10.30.0.52" } }), "10.30.0.52, which is a router's"],
  [card({ networkOffset: 252 }), "prod-w03 would get 10.30.0.255"],
  [{ ...card(), master: card().worker }, "10.30.0.51, which is that of prod-m01"],
  [disks({ size: 10, mount: "/var" }), "/var is in use"],
  [disks({ size: 10, mount: "/data/../etc" }), "is not valid here"],
  [disks({ size: 10, mount: "/my data" }), "is not valid here"],
  [disks({ mount: "/data" }), "size: is missing"],
  [disks({ size: 1, mount: "/data" }, { size: 2, mount: "/data/" }), "mounts two disks at /data"],
  [{ worker: { memoryReservation: "9Gi" } }, "more than the group's memory"],
])("%j is refused", (keys, message) => {
  expect(() => rosterWith(keys)).toThrow(message);
});

test("a new card's address is not one that a VM yet to be rolled still has", () => {
  const rolled = (networkOffset: number) =>
    plan(rosterWith(card()), { ...card({ networkOffset }), roll: { worker: 1 } });
  expect(() => rolled(51)).toThrow("prod-w01 would get 10.30.0.52, which is that of prod-w02");
  expect(actions(rolled(60))).toHaveLength(3);
});

test("memory goes below what a VM has reserved only with a roll", () => {
  const living = rosterWith({ worker: { memoryReservation: "8Gi" } });
  const worker = { memory: "4Gi", memoryReservation: "4Gi" };
  expect(() => plan(living, { worker })).toThrow("less than the 8Gi that are reserved for prod-w01");
  expect(actions(plan(living, { worker, roll: { worker: 1 } }))).toContain("replace prod-w01");
});
