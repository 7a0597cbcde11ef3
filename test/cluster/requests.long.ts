import { afterAll, beforeAll, expect, test } from "vitest";
import { type LabProject, missingLab, TestLab } from "../support/lab.js";
import { describeUnless } from "../support/needs.js";
import { bootIdsOf, drover, expectNewPodsToWork, expectSettled, get, nodesOf, PATIENCE } from "./checks.js";

const pools = (rack: number, host: number) => [
  { type: "cluster", name: "Rack A", datastore: "vsan", weight: rack },
  { type: "host", name: "esx1.lab.test", datastore: "local1", weight: host },
];

/** Installs version 1 of a package, and offers version 2, whose install runs `postinst`. */
const offerUpdate = (postinst: string) => `set -e; mkdir -p /srv/updates/DEBIAN /srv/repo; cd /srv/repo
  build() {
    printf 'Package: greeting\\nVersion: %s\\nArchitecture: all\\nMaintainer: lab\\nDescription: none\\n' $1 > ../updates/DEBIAN/control
    dpkg-deb -b ../updates greeting.deb
  }
  build 1; dpkg -i greeting.deb
  printf '#!/bin/sh\\n${postinst}\\n' > ../updates/DEBIAN/postinst; chmod 755 ../updates/DEBIAN/postinst; build 2
  { cat ../updates/DEBIAN/control; echo "Filename: greeting.deb"; echo "Size: $(stat -c %s greeting.deb)"
    echo "SHA256: $(sha256sum < greeting.deb | cut -c1-64)"; } > Packages
  echo 'deb [trusted=yes] file:/srv/repo ./' > /etc/apt/sources.list.d/updates.list`;

describeUnless(await missingLab(), "rebalance, surge, patch and reboot", () => {
  let lab: TestLab;
  let project: LabProject;

  /** The fewest workers that were Ready and took pods at any moment of `work`, and the Nodes that were marked as due. */
  async function watchingWorkers(count: number, work: () => Promise<unknown>) {
    const [serving, due] = [new Set<string>(), new Set<string>()];
    const sizes: number[] = [];
    const stop = new AbortController();
    const fields = '{.type} {.object.metadata.name} {.object.status.conditions[?(@.type=="Ready")].status}';
    const output = `--output=jsonpath=${fields} {.object.spec.unschedulable} {.object.spec.taints[*].key}{"\\n"}`;
    const kubeconfig = `--kubeconfig=${await project.saveKubeconfig()}`;
    const watch = lab.attempt(
      ["kubectl", kubeconfig, "get", "nodes", "--watch", "--output-watch-events", output],
      {
        cancelSignal: stop.signal,
        onLine(line) {
          const [type, name, ready, cordoned] = line.split(" ");
          if (!name?.startsWith("dev-w")) return;
          if (type !== "DELETED" && ready === "True" && !cordoned) serving.add(name);
          else serving.delete(name);
          if (line.includes("drover/due")) due.add(name);
          if (sizes.length > 0 || serving.size === count) sizes.push(serving.size);
        },
      },
    );
    await expect.poll(() => serving.size, PATIENCE).toBe(count);
    await work().finally(() => stop.abort());
    await watch;
    return { fewest: Math.min(...sizes), most: Math.max(...sizes), due: [...due] };
  }

  beforeAll(async () => {
    lab = await TestLab.up();
    project = await lab.project({ cluster: { masters: 1, nodes: 7 }, env: { pools: pools(1, 0) } });
    await project.up();
  });
  afterAll(() => lab?.down());

  test("a rebalance from 6:0 to 4:2 never lowers the number of Ready workers", async () => {
    project.configure({ env: { pools: pools(2, 1) } });
    const seen = await watchingWorkers(6, () => drover(project, "rebalance", "--yes"));
    expect(seen).toMatchObject({ fewest: 6, most: 8 });
    const onHost = await get(project, "nodes", "--selector=drover/pool=esx1.lab.test");
    expect(onHost.items.map(({ metadata }) => metadata.name)).toEqual(["dev-w07", "dev-w08"]);
    await expectSettled(lab, project, "m01", "w01", "w02", "w03", "w04", "w07", "w08");
    project.configure({ cluster: { maxUnavailable: 4 } });
    await drover(project, "remove", "dev-w03", "dev-w04", "dev-w07", "dev-w08", "--yes");
  });

  test("nor does a roll with maxSurge, whose verb does both runs", async () => {
    project.configure({ cluster: { maxUnavailable: 1, maxSurge: 1, worker: { template: "kube-next" } } });
    const seen = await watchingWorkers(2, async () => {
      const { output, done } = await drover(project, "roll", "worker", "--yes");
      expect(output).toContain("Nodes, in a second run");
      expect([done[0], done.at(-1)]).toEqual(["clone dev-w05", "delete dev-w05"]);
    });
    expect(seen).toEqual({ fewest: 2, most: 3, due: ["dev-w02"] });
    await expectSettled(lab, project, "m01", "w01", "w02");
  });

  test("a patch whose source is down fails before any drain, and can be taken back", async () => {
    await lab.console(
      "dev-w02",
      "echo 'deb [trusted=yes] http://127.0.0.1:9/ ./' > /etc/apt/sources.list.d/updates.list",
    );
    const { exitCode, output } = await project.drover("patch", "worker", "--yes");
    expect([exitCode === 0, output]).toEqual([
      false,
      expect.stringMatching(/apt-get update failed.*No node has been drained/s),
    ]);
    project.configure({ cluster: { patch: undefined } });
    expect((await project.drover("preview")).output).toContain("dev: no changes");
  });

  test("a patch updates every worker, and drains and reboots only the one that needs it", async () => {
    await lab.console("dev-w01", offerUpdate("true"));
    await lab.console("dev-w02", offerUpdate("touch /run/reboot-required"));
    const before = bootIdsOf(await nodesOf(project));
    const { output } = await drover(project, "patch", "worker", "--yes");
    const after = bootIdsOf(await nodesOf(project));
    expect(Object.keys(after).filter((name) => after[name] !== before[name])).toEqual(["dev-w02"]);
    expect(output.match(/\S+(?= draining)/g)).toEqual(["dev-w02"]);
    for (const name of ["dev-w01", "dev-w02"])
      expect(await lab.console(name, "dpkg-query -W greeting")).toBe("greeting\t2");
    expect(Object.values(await nodesOf(project)).flatMap(({ spec }) => spec.taints ?? [])).toHaveLength(1);
  });

  test("the only master is rebooted on request, as an announced outage", async () => {
    const before = bootIdsOf(await nodesOf(project));
    expect((await drover(project, "reboot", "master", "--yes")).output).toContain("Outage: with one master");
    const after = bootIdsOf(await nodesOf(project));
    expect(Object.keys(after).filter((name) => after[name] !== before[name])).toEqual(["dev-m01"]);
    await expectSettled(lab, project, "m01", "w01", "w02");
    await expectNewPodsToWork(project, "dev-w02", "after");
  });
});
