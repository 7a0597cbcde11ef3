import { join } from "node:path";
import { afterAll, beforeAll, expect, test, vi } from "vitest";
import { type LabProject, missingLab, TestLab } from "../support/lab.js";
import { describeUnless } from "../support/needs.js";
import { drover, expectSettled, fetchFrom, get, PATIENCE, startPod } from "./checks.js";
import { Operator } from "./operator.js";

const MASTERS = ["dev-m01", "dev-m02", "dev-m03"];

/** Signs these certificates again, with their own keys and names, so that they ended yesterday. */
function expire(authority: string, ...files: string[]): string {
  const ca = `-CA /etc/kubernetes/pki/${authority}.crt -CAkey /etc/kubernetes/pki/${authority}.key`;
  const again = (file) =>
    `openssl x509 -x509toreq -copy_extensions copy -in ${file} -key ${file.replace(/crt$/, "key")} | ` +
    `openssl x509 -req -copy_extensions copy ${ca} -days -1 -out /tmp/old.crt && cp /tmp/old.crt ${file}`;
  return files.map(again).join(" && ");
}

describeUnless(
  await missingLab(),
  "a cluster comes back from expiry and from the loss of its masters",
  () => {
    let lab: TestLab;
    let project: LabProject;
    const isUp = () =>
      project.kubectl("--request-timeout=3s", "get", "--raw", "/readyz").then(Boolean, () => false);

    beforeAll(async () => {
      vi.stubEnv("DROVER_BACKUP_PASSPHRASE", "a passphrase for this test alone");
      lab = await TestLab.up();
      project = await lab.project({ cluster: { nodes: 4 } });
      await project.up();
    });
    afterAll(() => lab?.down());

    test("Vault's SSH CAs are rotated without a lock-out: trust both, switch, drop the old", async () => {
      const [old, next] = [
        { userMount: "drover-ssh-user", hostMount: "drover-ssh-host" },
        { userMount: "user-2", hostMount: "host-2" },
      ];
      const alsoTrust = ({ userMount, hostMount }) => ({
        trustedUserMounts: [userMount],
        trustedHostMounts: [hostMount],
      });
      const setup = ["drover", "vault", "setup", "-f", project.stackFile];
      for (const vault of [{ ...old, ...alsoTrust(next) }, { ...next, ...alsoTrust(old) }, next]) {
        project.configure({ env: { vault } });
        await lab.run(setup, { cwd: project.folder, env: { VAULT_TOKEN: lab.rootToken } });
        await project.up();
      }
      const operator = await Operator.create(lab, project);
      await operator.signKey("dev.lab.test", "user-2");
      for (const name of [...MASTERS, "dev-w01"])
        expect((await operator.ssh(name, "hostname")).stdout).toBe(name);
      await operator.signKey("dev.lab.test", "drover-ssh-user");
      expect((await operator.ssh("dev-w01", "true")).output).toContain("Permission denied");
    });

    test("renew brings back a cluster whose SSH and Kubernetes certificates have all expired", async () => {
      const operator = await Operator.create(lab, project);
      const kubelet = "/var/lib/kubelet/pki/kubelet-client-current.pem";
      const ca = await lab.console("dev-m01", "tar -cz -C /etc/kubernetes/pki ca.key | base64");
      await lab.console("dev-w01", "base64 -d | tar -xz -C /etc/kubernetes/pki", ca);
      for (const name of [...MASTERS, "dev-w01"]) {
        const key = await lab.console(name, "cat /etc/ssh/drover/host_key.pub");
        const fields = ["cert_type=host", `public_key=${key}`, `valid_principals=${name}.lab.test`, "ttl=1s"];
        const create = [
          "vault",
          "write",
          "-field=token",
          "auth/token/create/drover-node",
          `entity_alias=${name}.lab.test`,
        ];
        const env = { VAULT_TOKEN: await lab.run(create) };
        const certificate = await lab.run(
          ["vault", "write", "-field=signed_key", "host-2/sign/node", ...fields],
          { env },
        );
        await lab.console(name, "cat > /etc/ssh/drover/host_key-cert.pub", certificate);
        await lab.console(
          name,
          `openssl pkey -in ${kubelet} > /tmp/key && ${expire("ca", kubelet)} && cat /tmp/key >> ${kubelet}`,
        );
        if (MASTERS.includes(name)) {
          const pki = "cd /etc/kubernetes/pki";
          await lab.console(
            name,
            `${pki} && ${expire("ca", "apiserver.crt", "apiserver-kubelet-client.crt")}`,
          );
          await lab.console(
            name,
            `${pki} && ${expire("etcd/ca", "etcd/server.crt", "etcd/peer.crt", "apiserver-etcd-client.crt")}`,
          );
        }
        await lab.console(name, "systemctl restart kubelet; systemctl reload ssh");
      }
      // Open connections outlive their certificates.
      for (const name of MASTERS) await lab.console(name, "pkill -9 '^etcd|^kube-apiserver'");
      await operator.signKey("dev.lab.test", "user-2");
      expect((await operator.ssh("dev-m01", "true")).output).toContain("Certificate invalid: expired");
      expect(await isUp()).toBe(false);

      await drover(project, "renew", "--yes");
      await project.saveKubeconfig();
      expect((await operator.ssh("dev-m01", "hostname")).stdout).toBe("dev-m01");
      await lab.console("dev-w01", `openssl x509 -checkend 86400 -noout -in ${kubelet}`);
      await expectSettled(lab, project, "m01", "m02", "m03", "w01");
    });

    test("with every master lost, up starts no second cluster, and restore brings back the first", async () => {
      const archive = join(project.folder, "cluster.backup");
      const { identity } = (await project.outputs()).roster.cluster;
      await project.kubectl("create", "secret", "generic", "before", "--from-literal=word=kept");
      await drover(project, "backup", archive);
      await project.kubectl("create", "configmap", "after");
      // This worker is unknown to the backup.
      await drover(project, "scale", "worker", "2", "--yes");
      await lab.vcenter.deleteMachine("dev-m01");
      await lab.vcenter.deleteMachine("dev-m02");
      await lab.kill("dev-m03");

      await project.succeed("refresh", "--yes", "--skip-preview", "--target", "**VirtualMachine::*");
      const { exitCode, output } = await project.pulumi("up", "--yes", "--skip-preview");
      expect([exitCode === 0, output]).toEqual([false, expect.stringContaining("No master answers")]);
      expect(lab.guests()).toEqual(["dev-m03", "dev-w01", "dev-w02"]);

      await drover(project, "restore", archive, "--yes");
      expect((await project.outputs()).roster.cluster.identity).toBe(identity);
      expect(atob((await get(project, "secret", "before")).data.word)).toBe("kept");
      expect(await project.kubectl("get", "configmap", "after", "--ignore-not-found")).toBe("");
      await expectSettled(lab, project, "m01", "m02", "m03", "w01", "w02");
      await Promise.all([startPod(project, "a", "dev-w01"), startPod(project, "b", "dev-w02")]);
      await project.kubectl("expose", "pod", "a", "--port=80");
      await expect.poll(() => fetchFrom(project, "b", "a.default.svc.cluster.local"), PATIENCE).toBe("a");
    });
  },
);
