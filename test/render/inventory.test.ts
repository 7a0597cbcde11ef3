import { expect, test } from "vitest";
import { inventory } from "../../src/render/outputs.js";
import { rosterWith, specWith } from "../support/specs.js";

test("the login and sudo are set for the nodes, and not for the machine that Ansible runs on", () => {
  const sections = inventory(specWith(), rosterWith()).trim().split("\n\n");
  expect(sections.filter((section) => /ansible_(user|become)/.test(section))).toEqual([
    "[k8s_cluster:vars]\nansible_user=drover\nansible_become=true",
  ]);
  expect(sections).toContain("[k8s_cluster:children]\nkube_control_plane\nkube_node");
});
