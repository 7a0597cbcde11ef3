import { beforeAll, expect, test } from "vitest";
import { nameOf } from "../../../src/lab/plugins/vsphere/inventory.js";
import { Project } from "../../support/engine.js";
import { describeUnless, missingPrograms } from "../../support/needs.js";

// One stack lives through all of these, in order.
describeUnless(await missingPrograms("pulumi"), "tags and custom attributes", () => {
  let project: Project;
  beforeAll(async () => {
    project = await Project.create({
      cluster: { bootstrap: "none", endpoint: undefined },
      env: { tags: { backup: ["daily"] }, customAttributes: { owner: "platform" } },
    });
    await project.up();
    return () => project.dispose();
  });

  /** A VM's tags and attributes, by name. */
  function borneBy(name: string): string[] {
    const { tags = [], customAttributes = {} } = project.vcenter.machine(name).settings;
    const named = (id: string) => nameOf(project.vcenter.inventory().items.find((item) => item.id === id));
    const values = Object.entries(customAttributes).map(([id, value]) => `${named(id)}=${value}`);
    return [...tags.map(named), ...values].sort();
  }

  test("another product's stay when a refresh has found them", async () => {
    project.vcenter.tagMachine("dev-w01", "weekly", { "last backup": "Monday" });
    expect((await project.up("--refresh")).done).toEqual([]);
    expect(borneBy("dev-w01")).toEqual(["daily", "last backup=Monday", "owner=platform", "weekly"]);
  });

  test("the environment's change beside them, even beside those that the same run's refresh finds", async () => {
    project.vcenter.tagMachine("dev-w02", "weekly", { "last backup": "Tuesday" });
    project.configure({ env: { tags: { backup: ["never"] }, customAttributes: { owner: "shop" } } });
    await project.up("--refresh");
    expect(["dev-m01", "dev-w01", "dev-w02"].map(borneBy)).toEqual([
      ["never", "owner=shop"],
      ["last backup=Monday", "never", "owner=shop", "weekly"],
      ["last backup=Tuesday", "never", "owner=shop", "weekly"],
    ]);
  });

  test("those that are taken out of the environment go, even if the first try fails", async () => {
    project.configure({ env: { tags: undefined, customAttributes: undefined } });
    project.vcenter.injectFault({ action: "reconfigure", name: "dev-w01", mode: "fail" });
    await project.failingUp();
    project.vcenter.clearFaults();
    await project.up();
    expect(["dev-m01", "dev-w01"].map(borneBy)).toEqual([[], ["last backup=Monday", "weekly"]]);
  });

  test("a tag that was drover's once is another's when that sets it again", async () => {
    project.vcenter.tagMachine("dev-m01", "never", { owner: "billing" });
    await project.refresh();
    expect((await project.preview("--expect-no-changes")).changes).toEqual([]);
  });
});
