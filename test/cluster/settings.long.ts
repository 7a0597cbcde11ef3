// Settings that people bring from other tools, and the habits of their templates, on real nodes.
import { cpSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { flannelConfig, flannelPods } from "../../src/render/flannel.js";
import { type LabProject, missingLab, TestLab } from "../support/lab.js";
import { describeUnless } from "../support/needs.js";
import { specWith } from "../support/specs.js";
import {
  apply,
  drover,
  ENDPOINT,
  expectSettled,
  FIXTURES,
  fetchFrom,
  get,
  isReady,
  PATIENCE,
  startPod,
} from "./checks.js";
import { startIssuer } from "./site-services.js";

const [M01, W01, W02] = ["m01", "w01", "w02"].map((name) => `shop-dev-${name}`);

describeUnless(await missingLab(), "a cluster with settings as people write them", () => {
  let lab: TestLab;
  let project: LabProject;
  let issuer: Awaited<ReturnType<typeof startIssuer>>;
  const node = (name: string) => get(project, "node", name);
  const RESERVED = { kubeReserved: { cpu: 1, memory: "128Mi" } };

  function writeNetwork(edition: string) {
    const pods = flannelPods(specWith(), `https://${ENDPOINT}:6443`);
    Object.assign(pods.template.metadata, { annotations: { edition } });
    writeFileSync(
      join(project.folder, "addons/network.json"),
      JSON.stringify({ config: flannelConfig(specWith()), pods }),
    );
  }

  beforeAll(async () => {
    lab = await TestLab.up();
    issuer = await startIssuer(lab);
    const proxy = 'http_proxy="http://127.0.0.1:9"\nHTTPS_PROXY=http://127.0.0.1:9\nno_proxy=10.77.0.1\n';
    const cluster = {
      name: "shop.dev",
      clusterDomain: "shop.internal",
      masters: 1,
      nodes: 3,
      timeouts: { boot: "3m", join: "4m", ready: "3m" },
      master: { cloudInit: { power_state: { mode: "reboot" } } },
      worker: {
        kubelet: RESERVED,
        taints: "old=yes:PreferNoSchedule",
        cloudInit: { power_state: { mode: "reboot", delay: 1 } },
      },
      cloudInit: {
        users: null,
        write_files: [{ path: "/etc/environment", content: proxy }],
        bootcmd: ["echo >>/boots"],
      },
      kubeadm: { apiServer: { extraArgs: [{ name: "--event-ttl", value: "4h" }], extraVolumes: null } },
      oidc: { ...issuer.oidc, usernamePrefix: "-" },
      podNetwork: "none",
      addons: [
        {
          name: "network",
          chart: "addons/network",
          namespace: "kube-system",
          podNetwork: true,
          valuesFiles: "addons/network.json",
        },
      ],
    };
    const env = { registryMirrors: { "harbor.invalid": "http://10.77.0.1:8080/v2/project" } };
    project = await lab.project({ cluster, env }, "shop-dev");
    cpSync(join(FIXTURES, "site/addons/network"), join(project.folder, "addons/network"), {
      recursive: true,
    });
    writeNetwork("first");
    await project.up();
  });
  afterAll(() => lab?.down());

  test("is healthy after the reboot that cloud-init asked for, with no proxy in its control plane", async () => {
    await expectSettled(lab, project, "m01", "w01", "w02");
    await drover(project, "status");
    expect((await project.outputs()).name).toBe("shop.dev");
    for (const guest of [M01, W01]) expect(await lab.console(guest, "wc -l </boots")).toBe("2");
    const manifests = await lab.console(M01, "cat /etc/kubernetes/manifests/*");
    expect(manifests).toContain("- --event-ttl=4h");
    expect(manifests + JSON.stringify(await get(project, "-n", "kube-system", "daemonsets"))).not.toContain(
      "127.0.0.1:9",
    );
    const { capacity, allocatable } = (await node(W01)).status;
    expect(Number(capacity.cpu) - Number(allocatable.cpu)).toBe(1);
  });

  test("has its own DNS domain, plain user names, and a mirror with a path", async () => {
    await startPod(project, "web", W01);
    await project.kubectl("expose", "pod", "web", "--port=80");
    await startPod(project, "client", W02);
    await expect
      .poll(() => fetchFrom(project, "client", "web.default.svc.shop.internal"), PATIENCE)
      .toBe("web");
    await project.kubectl("delete", "pod", "web", "client");

    const review = {
      apiVersion: "authentication.k8s.io/v1",
      kind: "TokenReview",
      spec: { token: await issuer.login("work") },
    };
    writeFileSync(join(project.folder, "review.json"), JSON.stringify(review));
    const answer = await project.kubectl("create", "-f", join(project.folder, "review.json"), "-o", "json");
    expect(JSON.parse(answer).status.user.username).toBe("viewer");

    await project.kubectl("run", "pulled", "--image=harbor.invalid/team/app:1");
    await expect
      .poll(() => readFileSync(lab.folder.path("mirror.log"), "utf8"), PATIENCE)
      .toContain(" /v2/project/team/app/manifests/1");
    await project.kubectl("delete", "pod", "pulled", "--force");
  });

  test("gives a Node that registers again the taints that the file has now", async () => {
    project.configure({
      cluster: { worker: { kubelet: RESERVED, taints: "new.test/a=b:PreferNoSchedule" } },
    });
    await project.up();
    // This one has the flags that an older release left.
    await lab.console(W02, `sed -i 's/new.test.a=b/old=yes/' /var/lib/kubelet/kubeadm-flags.env`);
    await project.kubectl("delete", "node", W01, W02);
    for (const guest of [W01, W02]) await lab.console(guest, "systemctl restart kubelet");
    const taintsOf = async (name: string) =>
      (await node(name)).spec.taints
        ?.filter(({ effect }) => effect === "PreferNoSchedule")
        .map(({ key }) => key);
    const taints = () => Promise.all([W01, W02].map(taintsOf));
    await expect.poll(taints, PATIENCE).toEqual([["new.test/a"], ["old"]]);
    await project.up();
    expect(await taints()).toEqual([["new.test/a"], ["new.test/a"]]);
    expect(await lab.console(W02, "cat /var/lib/kubelet/kubeadm-flags.env")).toContain(
      "taints=new.test/a=b:",
    );
  });

  test("switches a running worker's CPU policy, and leaves pods their grace while its certificate is pending", async () => {
    const kubelet = { ...RESERVED, cpuManagerPolicy: "static", serverTLSBootstrap: true };
    project.configure({ cluster: { worker: { kubelet } } });
    await project.up();
    const policy = async () =>
      JSON.parse(await lab.console(W01, "cat /var/lib/kubelet/cpu_manager_state")).policyName;
    expect([await policy(), await lab.console(W01, "systemctl show --value -p NRestarts kubelet")]).toEqual([
      "static",
      "0",
    ]);
    const health = () => project.kubectl("get", "--raw", `/api/v1/nodes/${W01}/proxy/healthz`).catch(String);
    expect(await health()).toBe("ok");
    // Release 0.1.0 signed none.
    await lab.console(W01, "rm /var/lib/kubelet/pki/kubelet-server-*.pem; systemctl restart kubelet");
    await expect.poll(health, { timeout: 60_000 }).toContain("tls");

    const command = ["sh", "-c", "trap 'sleep 12; touch /out/ended; exit' TERM; while :; do sleep 1; done"];
    await apply(project, {
      apiVersion: "v1",
      kind: "Pod",
      metadata: { name: "slow", annotations: { "cluster-autoscaler.kubernetes.io/safe-to-evict": "true" } },
      spec: {
        nodeName: W01,
        terminationGracePeriodSeconds: 60,
        containers: [
          {
            name: "c",
            image: "lab.invalid/busybox:1",
            command,
            volumeMounts: [{ name: "out", mountPath: "/out" }],
          },
        ],
        volumes: [{ name: "out", hostPath: { path: "/var/tmp" } }],
      },
    });
    await project.kubectl("wait", "--for=condition=Ready", "pod/slow", "--timeout=120s");
    project.configure({ cluster: { worker: { kubelet: RESERVED } } });
    await project.up();
    expect([await lab.console(W01, "ls /var/tmp/ended"), await policy()]).toEqual(["/var/tmp/ended", "none"]);
  });

  test("has its pod network's chart updated while a node is dead", async () => {
    await lab.kill(W02);
    await expect.poll(async () => isReady(await node(W02)), PATIENCE).toBe(false);
    writeNetwork("second");
    await project.up();
    const { items } = await get(project, "-n", "kube-system", "pods", "-l", "k8s-app=flannel");
    const living = items.filter(({ spec }) => spec.nodeName !== W02);
    expect(living.map((pod) => [pod.metadata.annotations.edition, isReady(pod)])).toEqual(
      Array(2).fill(["second", true]),
    );
    await lab.powerOn(W02);
    await expect.poll(async () => isReady(await node(W02)), PATIENCE).toBe(true);
    await expectSettled(lab, project, "m01", "w01", "w02");
  });
});
