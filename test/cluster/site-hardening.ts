import { expect, test } from "vitest";
import type { LabProject, TestLab } from "../support/lab.js";

/** The secure defaults, on a cluster with one master. */
export function testHardening(
  name: string,
  endpoint: string,
  current: () => { lab: TestLab; project: LabProject },
) {
  const master = `${name}-m01`;
  const onMaster = (command: string) => current().lab.console(master, command);

  test("a Secret is encrypted in etcd, and the audit log notes who read it but not its value", async () => {
    const { project } = current();
    await project.kubectl("create", "secret", "generic", "probe", "--from-literal=word=swordfish");
    await project.kubectl("get", "secret", "probe");

    const tls = "--cacert ca.crt --cert healthcheck-client.crt --key healthcheck-client.key";
    const query = JSON.stringify({ key: btoa("/registry/secrets/default/probe") });
    const { kvs } = JSON.parse(
      await onMaster(
        `cd /etc/kubernetes/pki/etcd; curl -sS ${tls} -d '${query}' https://127.0.0.1:2379/v3/kv/range`,
      ),
    );
    expect(atob(kvs[0].value)).toMatch(/^k8s:enc:secretbox:v1:/);
    expect(atob(kvs[0].value)).not.toContain("swordfish");

    const audited = () => onMaster(`grep '"name":"probe"' /var/log/kubernetes/audit/audit.log`);
    await expect.poll(audited, { timeout: 10_000 }).toMatch(/"verb":"get".*"username":"kubernetes-admin"/);
    expect(await audited()).not.toContain(btoa("swordfish"));
  });

  test("an anonymous caller gets the health paths and nothing else", async () => {
    const status = (url: string) => onMaster(`curl -sk -o /dev/null -w '%{http_code}' ${url}`);
    const api = `https://${endpoint}:6443`;
    expect(await status(`${api}/readyz`)).toBe("200");
    expect(await status(`${api}/version`)).toBe("401");
    expect(await status(`${api}/api/v1/namespaces/kube-public/configmaps/cluster-info`)).toBe("401");
    expect(await status("https://127.0.0.1:10250/pods")).toBe("401");
  });

  test.for([
    ["the API server", 6443, /NotFound/],
    ["the controller manager", 10257, /NotFound/],
    ["the scheduler", 10259, /NotFound/],
    ["the kubelet", 10250, /MethodNotAllowed/],
  ] as const)("%s shows an administrator no profile", async ([, port, refusal]) => {
    const admin = `kubectl --kubeconfig /etc/kubernetes/admin.conf -s https://127.0.0.1:${port} --insecure-skip-tls-verify`;
    expect(await onMaster(`${admin} get --raw /healthz`)).toBe("ok");
    expect(await onMaster(`${admin} get --raw /debug/pprof/ 2>&1 || true`)).toMatch(refusal);
  });

  test("sshd takes no password and no root login", async () => {
    const settings = (await onMaster("sshd -T")).split("\n");
    expect(settings).toEqual(
      expect.arrayContaining([
        "passwordauthentication no",
        "kbdinteractiveauthentication no",
        "permitrootlogin no",
      ]),
    );
  });
}
