import { expect, test } from "vitest";
import { findHierarchies } from "../../src/lab/cgroups.js";

test("on a hybrid host the lab stays below its caller, in each mounted hierarchy", () => {
  const mounts = [
    "tmpfs /sys/fs/cgroup tmpfs rw 0 0",
    "cgroup /sys/fs/cgroup/cpuset cgroup rw,cpuset 0 0",
    "cgroup /sys/fs/cgroup/cpu,cpuacct cgroup rw,cpu,cpuacct 0 0",
    "cgroup /sys/fs/cgroup/systemd cgroup rw,xattr,name=systemd 0 0",
    "cgroup2 /sys/fs/cgroup/unified cgroup2 rw 0 0",
  ];
  const own = ["3:rdma:/", "2:cpu,cpuacct:/jobs/7", "1:name=systemd:/user", "0::/user"];
  expect(
    findHierarchies(mounts.join("\n"), own.join("\n")).map((each) => [each.controllers, each.parent]),
  ).toEqual([
    ["cpu,cpuacct", "/sys/fs/cgroup/cpu,cpuacct/jobs/7"],
    ["name=systemd", "/sys/fs/cgroup/systemd/user"],
    ["v2", "/sys/fs/cgroup/unified/user"],
  ]);
});

test("on a version 2 host the lab goes below the root", () => {
  expect(findHierarchies("cgroup2 /sys/fs/cgroup cgroup2 rw,nsdelegate 0 0\n", "0::/user.slice\n")).toEqual([
    { mountPoint: "/sys/fs/cgroup", controllers: "v2", parent: "/sys/fs/cgroup" },
  ]);
});
