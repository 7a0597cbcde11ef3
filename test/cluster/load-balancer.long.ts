import { afterAll, beforeAll, expect, test } from "vitest";
import { loadBalancerObjects } from "../../src/render/load-balancer.js";
import { type LabProject, missingLab, TestLab } from "../support/lab.js";
import { describeUnless } from "../support/needs.js";
import { specWith } from "../support/specs.js";
import { apply, drover, expectSettled, get, PATIENCE, refusedUp, startPod } from "./checks.js";

const ADDRESS = "10.77.0.200";
const extras = { services: true };

describeUnless(await missingLab(extras), "a LoadBalancer Service, seen from outside the cluster", () => {
  let lab: TestLab;
  let project: LabProject;
  const answer = () => lab.run(["curl", "-sS", "-m", "1", `http://${ADDRESS}`]).catch(String);
  const addressOfService = async () =>
    (await get(project, "service", "shop")).status.loadBalancer.ingress?.[0].ip;

  beforeAll(async () => {
    lab = await TestLab.up(extras);
    const master = { taints: ["reserved:NoSchedule"] };
    project = await lab.project({ cluster: { masters: 1, nodes: 3, metrics: true, master } });
    await project.preview();
    await project.up();
    // On the master it outlives either worker.
    await startPod(project, "shop", "dev-m01");
    await project.kubectl("expose", "pod", "shop", "--port=80", "--type=LoadBalancer");
  });
  afterAll(() => lab?.down());

  test("is refused beside a MetalLB that someone else has installed", async () => {
    project.configure({ cluster: { loadBalancer: { addresses: [ADDRESS] } } });
    const theirs = loadBalancerObjects(specWith({ loadBalancer: { addresses: "10.20.0.200" } }))[1];
    await apply(project, theirs);
    expect(await refusedUp(project)).toContain("ipaddresspools.metallb.io from another install");
    await project.kubectl("delete", "crd", theirs.metadata.name);
  });

  test("gets an address once the key is added, with no drain", async () => {
    project.configure({ cluster: { loadBalancer: { addresses: [ADDRESS] } } });
    const { output } = await drover(project, "up", "--yes", "--max-risk", "low");
    expect(output).not.toContain("draining");
    await expect.poll(addressOfService, PATIENCE).toBe(ADDRESS);
    await expect.poll(answer, PATIENCE).toBe("shop");
    await expectSettled(lab, project, "m01", "w01", "w02");
    // The cluster was made with metrics, and its master has a taint of its own.
    await expect.poll(() => project.kubectl("top", "nodes").catch(String), PATIENCE).toMatch(/dev-w02 +\d+m/);
  });

  test("has it again after the key was taken out and put back", async () => {
    project.configure({ cluster: { loadBalancer: undefined } });
    await project.up();
    // A client that knows the node's card, and keeps using it, never asks for the address again.
    const answerToNewClient = () => lab.run(["ip", "neighbour", "flush", "to", ADDRESS]).then(answer);
    await expect.poll(answerToNewClient, PATIENCE).not.toBe("shop");
    project.configure({ cluster: { loadBalancer: { addresses: [`${ADDRESS}-210`] } } });
    await project.up();
    await project.kubectl(
      "rollout",
      "status",
      "--namespace=metallb-system",
      "daemonset/speaker",
      "--timeout=120s",
    );
    await expect.poll(answer, PATIENCE).toBe("shop");
  });

  test("answers again after the node that announced it is killed", async () => {
    const neighbour = await lab.run(["ip", "neighbour", "show", ADDRESS]);
    const workers = ["dev-w01", "dev-w02"];
    const cards = await Promise.all(
      workers.map((name) => lab.console(name, "cat /sys/class/net/ens192/address")),
    );
    const killed = Date.now();
    await lab.kill(workers[cards.findIndex((card) => neighbour.includes(card))]);
    await expect.poll(answer, { ...PATIENCE, interval: 200 }).toBe("shop");
    console.error(`the address answered again after ${(Date.now() - killed) / 1000} s`);
  });
});
