import { afterAll, beforeAll, expect, test, vi } from "vitest";
import { runtimeFor } from "../../src/model/releases.js";
import { ANY_CGROUPS, type LabProject, missingLab, TestLab } from "../support/lab.js";
import { describeUnless } from "../support/needs.js";
import { buildRelease, FORMAT_1, installIn } from "../support/release.js";
import { deployWeb, drover, expectNewPodsToWork, expectSettled, nodesOf } from "./checks.js";
import { type Client, startClient } from "./client.js";
import { expectNoHarm } from "./load.js";

const STEPS = [
  { version: "1.35.12", etcd: "3.6" },
  { version: "1.36.8", etcd: "3.6" },
  { version: "1.37.3", etcd: "3.7" },
];
/** Kubernetes 1.34 has etcd 3.6. The lab's stand-in for it is 3.5.16, whose promoted members 3.6 would take for learners. */
const REAL_ETCD = { etcd: { local: { imageTag: "3.6.6-0" } } };
const NODES = ["m01", "m02", "m03", "w01", "w02"];
const extras = { kubernetes: STEPS.map(({ version }) => version) };

describeUnless(
  await missingLab(extras),
  "a cluster of the first release, from 1.34 to 1.37 while it is in use",
  () => {
    let lab: TestLab;
    let project: LabProject;
    let client: Client;
    const versions = async () => [
      ...new Set(
        Object.values(await nodesOf(project)).map(
          ({ status: { nodeInfo } }) => `${nodeInfo.kubeletVersion} ${nodeInfo.containerRuntimeVersion}`,
        ),
      ),
    ];
    /** The version that all of etcd's members have agreed on. */
    const etcdVersion = async () => {
      const tls = "--cacert ca.crt --cert healthcheck-client.crt --key healthcheck-client.key";
      const answer = await lab.console(
        "dev-m01",
        `cd /etc/kubernetes/pki/etcd; curl -sS ${tls} https://127.0.0.1:2379/version`,
      );
      return JSON.parse(answer).etcdcluster;
    };

    beforeAll(async () => {
      vi.stubEnv("DROVER_BACKUP_PASSPHRASE", "a passphrase for this test alone");
      lab = await TestLab.up(extras);
      await buildRelease(FORMAT_1, lab.folder.path("release"));
      project = await lab.project({ cluster: { nodes: NODES.length, kubeadm: REAL_ETCD } });
      installIn(project.folder, lab.folder.path("release"));
      await project.up();
      installIn(project.folder);
      await deployWeb(project);
      client = await startClient(lab, project);
    });
    afterAll(async () => {
      await client?.stop();
      await lab?.down();
    });

    test("starts on its template's containerd 1, which shows as behind", async () => {
      expect(await versions()).toEqual([expect.stringMatching(/^v1\.34\.3 containerd:\/\/1\.6\./)]);
      expect(await etcdVersion()).toBe("3.6.0");
      expect((await project.preview()).output).toMatch(/dev-w01 is behind until it restarts: runtime/);
    });

    test.for(STEPS)("is upgraded to $version", async ({ version, etcd }) => {
      project.configure({ cluster: { ...ANY_CGROUPS, kubeadm: undefined } });
      const upgrade = async () => console.error((await drover(project, "upgrade", version, "--yes")).output);
      await expectNoHarm(client, version, upgrade, () => expectSettled(lab, project, ...NODES));
      expect(await versions()).toEqual([`v${version} containerd://${runtimeFor(version).containerd}`]);
      expect(await etcdVersion()).toBe(`${etcd}.0`);
    });

    test("has lost no write", async () => {
      await client.stop();
      const { acknowledged, lost } = await client.writes();
      console.error(`${acknowledged.length} writes were acknowledged`);
      expect([acknowledged.length > 1000, lost]).toEqual([true, []]);
    });

    test("is restored from a backup", async () => {
      await drover(project, "backup", "newest.age");
      await project.kubectl("create", "configmap", "after");
      await drover(project, "restore", "newest.age", "--yes");
      expect(await project.kubectl("get", "configmaps", "-o", "name")).toBe("configmap/kube-root-ca.crt");
      expect((await client.writes()).lost).toEqual([]);
      await expectNewPodsToWork(project, "dev-w01", "restored");
      await expectSettled(lab, project, ...NODES);
    });
  },
);
