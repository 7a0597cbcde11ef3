import { expect, test } from "vitest";
import { etcdMembers } from "../../src/registration/etcd.js";
import { whyForeign } from "../../src/registration/inspect.js";

const master = (dataId, marked) => ({
  identity: "ca",
  dataId,
  applied: { data: marked },
  etcdFolder: "/var/lib/etcd",
});

test("a master is foreign if it serves other data than the stack or its own mark names", () => {
  expect(whyForeign(master("empty", "real"), { identity: "ca" })).toContain("not its data");
  expect(whyForeign(master("empty", undefined), { identity: "ca", dataId: "real" })).toContain(
    "not its data",
  );
  expect(whyForeign(master("real", "real"), { identity: "other" })).toContain("another cluster");
  expect(whyForeign(master("real", "real"), { identity: "ca", dataId: "real" })).toBeUndefined();
  expect(whyForeign(master("real", undefined), { identity: "ca" })).toBeUndefined();
});

test("an etcd that is healthy as a cluster of its own does not count towards the quorum", async () => {
  const all = ["10.0.0.1", "10.0.0.2", "10.0.0.3"];
  // A stand-in for a master's calls to etcd. The third member was started on an empty folder.
  const script = async (_, { URL: url }) => {
    const { hostname, pathname } = new URL(url);
    const known = hostname === all[2] ? [hostname] : all;
    const members = known.map((address) => ({ ID: address, peerURLs: [`https://${address}:2380`] }));
    return JSON.stringify(pathname === "/health" ? { health: "true" } : { members });
  };
  const members = await etcdMembers({ peer: { address: all[0] }, script });
  expect(members.map(({ healthy }) => healthy)).toEqual([true, true, false]);
});
