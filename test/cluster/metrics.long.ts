import { afterAll, beforeAll, expect, test } from "vitest";
import { type LabProject, missingLab, TestLab } from "../support/lab.js";
import { describeUnless } from "../support/needs.js";
import { drover, expectSettled, get, PATIENCE, startPod } from "./checks.js";

const extras = { services: true };

describeUnless(await missingLab(extras), "a cluster with metrics", () => {
  let lab: TestLab;
  let project: LabProject;
  const measured = async () =>
    (await project.kubectl("top", "nodes", "--no-headers").catch(String)).match(/^dev-\w+(?= +\d+m)/gm);
  const served = (node: string) =>
    lab.console(
      node,
      `openssl s_client -connect 127.0.0.1:10250 -CAfile /etc/kubernetes/pki/ca.crt -verify_return_error </dev/null 2>/dev/null |
        openssl x509 -noout -serial -ext subjectAltName,extendedKeyUsage`,
    );

  beforeAll(async () => {
    lab = await TestLab.up(extras);
    const groups = {
      worker: { count: 1 },
      asking: { count: 1, networkOffset: 60, kubelet: { serverTLSBootstrap: true } },
    };
    project = await lab.project({ cluster: { masters: 1, nodes: undefined, groups } });
    await project.up();
  });
  afterAll(() => lab?.down());

  test("a kubelet with serverTLSBootstrap serves exec, though nobody approves its request", async () => {
    await startPod(project, "shell", "dev-asking01");
    expect(await project.kubectl("exec", "shell", "--", "hostname")).toBe("shell");
    await project.kubectl("delete", "pod", "shell");
  });

  test("kubectl top works once the key is added, with no worker drained, and with both hops verified", async () => {
    project.configure({ cluster: { metrics: true } });
    const { output } = await drover(project, "up", "--yes");
    expect(output.split("\n").filter((line) => line.includes("draining"))).toEqual([
      expect.stringContaining("dev-m01"),
    ]);
    await expect.poll(measured, PATIENCE).toEqual(["dev-asking01", "dev-m01", "dev-w01"]);
    const { spec } = await get(project, "apiservice", "v1beta1.metrics.k8s.io");
    expect([spec.insecureSkipTLSVerify, atob(spec.caBundle)]).toEqual([
      undefined,
      expect.stringContaining("CERTIFICATE"),
    ]);
    expect(await served("dev-w01")).toMatch(
      /Server Authentication\n.*\n +DNS:dev-w01, DNS:dev-w01.lab.test, IP Address:10.77.0.41$/,
    );
    await expectSettled(lab, project, "asking01", "m01", "w01");
  });

  test("etcd can be scraped from another node, and the control plane by an account that may", async () => {
    const scrape = (url: string, token = "") =>
      lab.console(
        "dev-w01",
        `curl -sk -H "Authorization: Bearer $(cat)" ${url}/metrics | grep -c '^process_start_time' || true`,
        token,
      );
    expect(await scrape("http://10.77.0.21:2381")).toBe("1");
    await project.kubectl(
      "create",
      "clusterrolebinding",
      "scraper",
      "--clusterrole=system:monitoring",
      "--serviceaccount=default:default",
    );
    const token = await project.kubectl("create", "token", "default");
    for (const url of ["https://10.77.0.21:10257", "https://10.77.0.21:10259"])
      expect([await scrape(url), await scrape(url, token)]).toEqual(["0", "1"]);
  });

  test("an autoscaler adds a pod to a busy Deployment", async () => {
    const busy = "trap exit TERM; while :; do sleep 0.1; ls -R /proc/self >/dev/null; done";
    await project.kubectl(
      "create",
      "deployment",
      "busy",
      "--image=lab.invalid/busybox:1",
      "--",
      "sh",
      "-c",
      busy,
    );
    await project.kubectl("set", "resources", "deployment/busy", "--requests=cpu=1m");
    await project.kubectl("autoscale", "deployment/busy", "--max=2");
    await expect.poll(async () => (await get(project, "deployment", "busy")).spec.replicas, PATIENCE).toBe(2);
    await project.kubectl("delete", "deployment", "busy");
  });

  test("a renewal signs them anew, and a node that joins gets its own", async () => {
    const before = await served("dev-w01");
    const groups = { worker: { count: 2 } };
    project.configure({ cluster: { groups, renew: 1 } });
    await project.up();
    await project.saveKubeconfig();
    expect(await served("dev-w01")).not.toBe(before);
    await expect.poll(measured, PATIENCE).toEqual(["dev-m01", "dev-w01", "dev-w02"]);
  });
});
