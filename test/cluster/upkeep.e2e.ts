import { existsSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test, vi } from "vitest";
import { type LabProject, missingLab, TestLab } from "../support/lab.js";
import { describeUnless } from "../support/needs.js";
import {
  awaitBuiltins,
  awaitPods,
  bootIdsOf,
  drover,
  expectNewPodsToWork,
  expectSettled,
  get,
  holderOfEndpoint,
  nodesOf,
  PATIENCE,
  refusedUp,
} from "./checks.js";
import { expectHandSetKept, proxySettings, setByHand } from "./hand-set.js";

const FOLDER = "/var/lib/etcd-disk";
const kubeadm = { etcd: { local: { dataDir: FOLDER } } };
const BEFORE_UPGRADE = "/var/lib/drover/backups/before-upgrade.tar.gz";

describeUnless(await missingLab(), "a cluster with etcd in a folder of its own, through its upkeep", () => {
  let lab: TestLab;
  let project: LabProject;
  const dataId = async () => (await get(project, "namespace", "kube-system")).metadata.uid;
  let firstDataId: string;
  // The oldest, because each iptables call begins as a second process of that name.
  const proxyProcess = () => lab.console("dev-w01", "pgrep --oldest --exact kube-proxy");

  beforeAll(async () => {
    vi.stubEnv("DROVER_BACKUP_PASSPHRASE", "a passphrase for this test alone");
    lab = await TestLab.up();
    // As on a disk that is mounted there.
    const master = { cloudInit: { bootcmd: [`mkdir -p ${FOLDER}/lost+found`] } };
    const kubeProxy = { conntrack: { maxPerCore: 0 }, oomScoreAdj: -500 };
    project = await lab.project({
      cluster: { masters: 1, nodes: 3, kubernetesVersion: "1.33.4", kubeadm, master, kubeProxy },
    });
    await project.up();
    firstDataId = await dataId();
    await setByHand(project);
  });
  afterAll(() => lab?.down());

  test("etcd's folder can't be edited away, and putting it back leaves nothing to do", async () => {
    expect(await lab.console("dev-m01", `ls ${FOLDER}`)).toBe("lost+found\nmember");
    project.configure({ cluster: { kubeadm: undefined } });
    expect(await refusedUp(project)).toContain("says where the cluster's data lies");
    project.configure({ cluster: { kubeadm } });
    await expectSettled(lab, project, "m01", "w01", "w02");
  });

  test("a master that boots without its data holds no endpoint and is not backed up", async () => {
    await awaitBuiltins(project);
    await awaitPods(project);
    const before = await proxyProcess();
    const reboot = async (change: string) => {
      await lab.console("dev-m01", `systemctl stop kubelet; kill -9 $(pidof etcd); ${change}`);
      await lab.kill("dev-m01");
      await lab.powerOn("dev-m01");
      const ready = () => lab.console("dev-m01", "curl -sk https://127.0.0.1:6443/readyz").catch(String);
      await expect.poll(ready, PATIENCE).toBe("ok");
    };
    await reboot(`mv ${FOLDER} ${FOLDER}.away`);
    const backup = await project.drover("backup", "empty.age");
    expect(backup.output).toContain("dev-m01: it has the cluster's CA but not its data");
    expect(existsSync(join(project.folder, "empty.age"))).toBe(false);
    expect((await project.drover("status")).output).toContain(
      "dev-m01: It has the cluster's CA but not its data",
    );
    expect(await lab.console("dev-m01", "systemctl is-active keepalived")).toBe("active");
    expect(await holderOfEndpoint(lab, ["dev-m01"])).toEqual([]);

    await reboot(`rm -r ${FOLDER}; mv ${FOLDER}.away ${FOLDER}`);
    await expect.poll(() => dataId().catch(String), PATIENCE).toBe(firstDataId);
    expect(await proxyProcess()).toBe(before);
  });

  test("a worker is drained before its VM restarts", async () => {
    await project.kubectl(
      "create",
      "deployment",
      "idle",
      "--image=lab.invalid/busybox:1",
      "--",
      "sh",
      "-c",
      "trap exit TERM; sleep 9999 & wait",
    );
    await project.kubectl("rollout", "status", "deployment/idle");
    const pods = async () => (await get(project, "pods")).items.map(({ metadata }) => metadata.name);
    const [[pod], before] = [await pods(), bootIdsOf(await nodesOf(project))];
    project.configure({ cluster: { worker: { memory: "3Gi" } } });
    await project.up();
    const after = bootIdsOf(await nodesOf(project));
    expect([after["dev-m01"], after["dev-w01"] === before["dev-w01"]]).toEqual([before["dev-m01"], false]);
    // A reboot alone would have started the same pod again.
    expect(await pods()).not.toContain(pod);
    await project.kubectl("rollout", "status", "deployment/idle");
  });

  test("an upgrade that fails is resumed, and keeps its first backup and what was set by hand", async () => {
    const patch = "/etc/drover/patches/etcd+json.json";
    // The checks before the drain would find this patch, so it is planted once the upgrade has begun.
    const plant = `until [ -e /etc/drover/applied/version-before ]; do sleep 0.1; done
      echo '[{"op": "remove", "path": "/nothing"}]' > ${patch}`;
    await lab.console("dev-m01", "cat > /root/plant.sh; systemd-run -q bash /root/plant.sh", plant);
    expect((await project.drover("upgrade", "1.34.3", "--yes")).output).toContain("kubeadm upgrade failed");
    const first = await lab.console("dev-m01", `sha256sum ${BEFORE_UPGRADE}`);
    await lab.console("dev-m01", `rm ${patch}`);
    await drover(project, "up", "--yes");
    expect(await lab.console("dev-m01", `sha256sum ${BEFORE_UPGRADE}`)).toBe(first);

    const versions = Object.values(await nodesOf(project)).map(
      ({ status }) => status.nodeInfo.kubeletVersion,
    );
    expect(versions).toEqual(Array(3).fill("v1.34.3"));
    expect(
      await project.kubectl("get", "daemonset", "kube-proxy", "-n", "kube-system", "-o", "wide"),
    ).toContain(":v1.34.3");
    await expectHandSetKept(project);
    const { annotations } = (await get(project, "namespace", "kube-system")).metadata;
    expect(annotations).not.toHaveProperty("drover/upgrading-from");
  });

  test("a renewal gives new certificates, and kube-proxy drops only the setting that the file dropped", async () => {
    const served =
      "openssl s_client -connect 127.0.0.1:6443 </dev/null 2>/dev/null | openssl x509 -noout -serial";
    const serials = () =>
      Promise.all([
        lab.console("dev-m01", served),
        lab.console("dev-w01", "ssh-keygen -Lf /etc/ssh/drover/host_key-cert.pub | grep Serial"),
      ]);
    const before = await serials();
    expect((await proxySettings(project)).oomScoreAdj).toBe(-500);
    project.configure({ cluster: { kubeProxy: { conntrack: { maxPerCore: 0 } } } });
    await drover(project, "renew", "--yes");
    for (const [place, serial] of (await serials()).entries()) expect(serial).not.toBe(before[place]);
    await project.saveKubeconfig();
    expect((await proxySettings(project)).oomScoreAdj).toBeNull();
    await expectHandSetKept(project);
  });

  test("a restore, with the API down, first saves what etcd holds, and fills that folder", async () => {
    const { stdout } = await drover(project, "backup", "good.age", "--json");
    expect(JSON.parse(stdout).dataId).toBe(firstDataId);
    await lab.console(
      "dev-m01",
      "rm /etc/kubernetes/manifests/kube-apiserver.yaml; kill -9 $(pidof kube-apiserver)",
    );
    const { output } = await drover(project, "restore", "good.age", "--yes");
    expect(output).toMatch(/To take this restore back, restore \S+dev-before-restore-/);
    expect(await dataId()).toBe(firstDataId);
    expect(await lab.console("dev-m01", `ls ${FOLDER}`)).toBe("lost+found\nmember");
  });

  test("the first master is replaced alive, through a second", { tags: "not-in-ci" }, async () => {
    await drover(project, "scale", "master", "2", "--yes");
    const machine = async () => (await get(project, "node", "dev-m01")).status.nodeInfo.machineID;
    const [before, onWorker] = [await machine(), await proxyProcess()];
    await drover(project, "replace", "dev-m01", "--yes");
    expect(await machine()).not.toBe(before);
    expect([await dataId(), await proxyProcess()]).toEqual([firstDataId, onWorker]);
    await expectSettled(lab, project, "m01", "m02", "w01", "w02");
    await expectNewPodsToWork(project, "dev-w01", "last");
  });
});
