// What befalls a cluster between runs. Each must be named, and mended by the manual's remedy.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { parse } from "yaml";
import {
  awaitBuiltins,
  awaitPods,
  containersOn,
  drover,
  ENDPOINT,
  expectNewPodsToWork,
  nodesOf,
  PATIENCE,
  startPod,
} from "../cluster/checks.js";
import { missingLab } from "../support/lab.js";
import { describeUnless } from "../support/needs.js";
import { MASTERS, Patient } from "./patient.js";

describeUnless(await missingLab(), "accidents, on three masters", () => {
  const patient = new Patient();
  const { kubectl, remedy, status, expectProblems, expectHealthy, expectNoChanges } = patient;
  const on = (guest: string, command: string, input?: string) => patient.lab.console(guest, command, input);
  const awaitNode = (name: string) =>
    expect.poll(() => kubectl("get nodes -o name"), PATIENCE).toContain(name);

  function etcd(path: string, body: object) {
    const tls = "--cacert ca.crt --cert healthcheck-client.crt --key healthcheck-client.key";
    const call = `cd /etc/kubernetes/pki/etcd; curl -fsS ${tls} -d @- https://127.0.0.1:2379/v3/${path}`;
    return on("dev-m01", call, JSON.stringify(body));
  }

  test("a cluster that has just been made is healthy, and up says that it is done", async () => {
    expect(await status()).toMatchObject({ problems: [], endpointHolders: { length: 1 } });
    expect((await drover(patient.project, "up", "--yes")).stderr).toMatch(/Done\.$/);
  });

  test("a stopped kubelet is named by status, preview, up and doctor", async () => {
    const { project } = patient;
    await on("dev-w01", "systemctl stop kubelet");
    await expectProblems(/dev-w01 is not running kubelet/, /dev-w01 is NotReady/);
    const NAMED = /dev-w01 is NotReady[\s\S]*`drover replace dev-w01`/;
    expect((await project.preview("--expect-no-changes")).output).toMatch(NAMED);
    const { stderr } = await drover(project, "up", "--yes");
    expect(stderr).toMatch(/not all is well:\s+dev-w01 is NotReady/);
    expect(stderr).not.toContain("Done");
    expect(await project.drover("doctor")).toMatchObject({
      exitCode: 1,
      stdout: expect.stringMatching(NAMED),
    });
    await remedy("A node is NotReady, or is not running the kubelet");
    await expectHealthy();
  });

  test("deleted Nodes come back with working pods, and the control plane is not restarted", async () => {
    const { lab, project } = patient;
    const before = await nodesOf(project);
    const etcdProcess = () => on("dev-m02", "pidof etcd");
    const process = await etcdProcess();
    await kubectl("delete node dev-w01 dev-m02");
    await on("dev-m02", "systemctl restart kubelet");
    await awaitNode("dev-m02");
    await expectProblems(/dev-w01 is missing/, /dev-m02 has a new Node/);
    const untouched = await containersOn(lab, ["dev-m03"]);
    expect(await remedy("A node is missing from the cluster, or has a new Node")).toContain(
      "its Node was deleted",
    );
    const after = await nodesOf(project);
    for (const name of ["dev-w01", "dev-m02"]) {
      expect(after[name].spec.podCIDR).not.toBe(before[name].spec.podCIDR);
      expect(after[name].metadata.labels).toEqual(before[name].metadata.labels);
      expect(after[name].spec.taints).toEqual(before[name].spec.taints);
      await expectNewPodsToWork(project, name, `on-${name}`);
    }
    expect(await etcdProcess()).toBe(process);
    expect(await containersOn(lab, ["dev-m03"])).toEqual(expect.arrayContaining(untouched));
    await expectHealthy();
    await expectNoChanges();
  });

  test("a bridge that was left in its old range is named", async () => {
    await kubectl("delete node dev-w01");
    await on("dev-w01", "systemctl restart kubelet");
    await awaitNode("dev-w01");
    await kubectl("label node dev-w01 node-role.kubernetes.io/worker=");
    await expectProblems(/dev-w01 has the pod range \S+, and its bridge is at/);
    await remedy("A node has one pod range, and its bridge another");
    await expectNewPodsToWork(patient.project, "dev-w01", "after-bridge");
    await expectHealthy();
  });

  test("a node that has lost the route to another's pods is named", async () => {
    await startPod(patient.project, "far", "dev-m01");
    const range = (await nodesOf(patient.project))["dev-m01"].spec.podCIDR;
    // A flannel that runs would put the route back.
    await on("dev-w01", `pkill -STOP -x flanneld; ip route delete ${range}`);
    await expectProblems(/dev-w01 has no route to the pods of dev-m01\./);
    await remedy("A node has no route to the pods of another");
    await expectHealthy();
    await kubectl("delete pod far");
  });

  test.each(["drover", "pulumi"])(
    "CoreDNS, kube-proxy and flannel are made again by %s up",
    async (program) => {
      const { project } = patient;
      await kubectl(
        "-n kube-system delete deployment/coredns daemonset/kube-proxy daemonset/flannel configmap/flannel",
      );
      await expectProblems(/lacks CoreDNS, kube-proxy/, /no longer has .*DaemonSet kube-system\/flannel/);
      if (program === "drover")
        await remedy("The cluster lacks CoreDNS or kube-proxy, or no longer has an object");
      else {
        expect((await project.preview()).output).toMatch(/no longer has .*flannel.* --refresh/);
        await project.up("--refresh");
      }
      await expectHealthy();
      await expectNoChanges();
    },
  );

  test("a pod of drover's own that does not run is named", async () => {
    await kubectl("-n kube-system set image deployment/coredns coredns=lab.invalid/none:1");
    await expectProblems(/pod kube-system\/coredns-\S+ does not run \((ErrImagePull|ImagePullBackOff)\)/);
    await remedy("A pod does not run");
    await expectHealthy();
  });

  test("a node that can't look names up is named", async () => {
    // Any change of an endpoint would have kube-proxy write its rules again.
    await awaitBuiltins(patient.project);
    await awaitPods(patient.project);
    await on("dev-w01", "sleep 15; iptables -t nat -F KUBE-SERVICES");
    await expectProblems(/DNS does not answer dev-w01\./);
    await remedy("The cluster's DNS does not answer a node");
    await expectHealthy();
  });

  test("etcd's NOSPACE alarm is named", async () => {
    const { id } = (await status()).etcd[0];
    await etcd("maintenance/alarm", { action: "ACTIVATE", memberID: id, alarm: "NOSPACE" });
    await expect(kubectl("create configmap refused")).rejects.toThrow("database space exceeded");
    await expectProblems(/etcd has the alarm NOSPACE/);
    await remedy("etcd is full");
    await kubectl("create configmap taken");
    await expectHealthy();
  });

  test("an endpoint with no holder is named, and a preview goes on with one warning", async () => {
    // The engine prints each twice.
    const warnings = async () => {
      const { output } = await patient.project.preview("--expect-no-changes");
      return [...new Set(output.match(/warning: .*/g)?.map((line) => line.trim()))];
    };
    // A healthy cluster has some too: of the lab's plugins, and of a Kubernetes past its end of life.
    const usual = await warnings();
    for (const master of MASTERS) await on(master, "systemctl stop keepalived");
    await expectProblems(/No master that answers holds the endpoint/);
    const added = (await warnings()).filter((warning) => !usual.includes(warning));
    expect(added).toEqual([expect.stringContaining("living cluster could not be read")]);
    await remedy("No master holds the endpoint");
    await expectHealthy();
  });

  test("after a split between the masters has healed, a client finds the one holder", async () => {
    const { lab } = patient;
    const deafen = (verb: string) =>
      Promise.all(MASTERS.map((name) => on(name, `iptables ${verb} INPUT -p 112 -j DROP`)));
    await deafen("-I");
    await expectProblems(/is held by dev-m01, dev-m02, dev-m03 at once/);
    // Among equals the highest address wins, so this client has learnt the card of one that will let go.
    const cardOf = (name: string) =>
      on(name, `ip -o link show $(ip -o address show to ${ENDPOINT} | cut -d' ' -f2)`);
    const macOf = async (name: string) => /ether (\S+)/.exec(await cardOf(name))?.[1];
    await lab.run([
      "ip",
      "neigh",
      "replace",
      ENDPOINT,
      "dev",
      "br0",
      "lladdr",
      await macOf("dev-m01"),
      "nud",
      "stale",
    ]);
    const winner = await macOf("dev-m03");
    await deafen("-D");
    // The client sends nothing meanwhile, so only the holder's own word can have taught it.
    await expect
      .poll(() => lab.run(["ip", "neigh", "show", ENDPOINT]), { timeout: 30_000 })
      .toContain(winner);
    await expectHealthy();
  });

  test("a stored kubeconfig that has expired is named, and renewed with the kubelets' serving certificates", async () => {
    const { project } = patient;
    const flags = "--client-name=old --org=kubeadm:cluster-admins --validity-period=5s";
    const [old, present] = [
      await on("dev-m01", `kubeadm kubeconfig user ${flags}`),
      (await project.outputs()).kubeconfig,
    ].map((text) => parse(text).users[0].user);
    let state = (await project.succeed("stack", "export", "--show-secrets")).stdout;
    for (const key of Object.keys(present)) state = state.replaceAll(present[key], old[key]);
    writeFileSync(join(project.folder, "aged.json"), state);
    await project.succeed("stack", "import", "--file", "aged.json");
    const pki = "/var/lib/kubelet/pki/kubelet";
    await on("dev-w01", `openssl req -x509 -key ${pki}.key -subj /CN=dev-w01 -days 10 -out ${pki}.crt`);
    await expectProblems(
      /the stack's kubeconfig has expired/,
      /certificate of dev-w01 has less than 30 days/,
    );
    expect((await project.preview()).output).toMatch(/kubeconfig has expired.*`drover renew`/);
    await remedy("A certificate has less than 30 days left, or has expired");
    await expectHealthy();
  });

  test("a rebooted node takes pods only once its pod network runs", async () => {
    const { lab, project } = patient;
    // A stand-in for a slow machine: flannel can't write its lease while a file is in the place of its folder.
    const rule = "/etc/tmpfiles.d/slow-network.conf";
    await on("dev-w01", `echo 'f /run/flannel' >${rule}`);
    const { bootID } = (await nodesOf(project))["dev-w01"].status.nodeInfo;
    project.configure({ cluster: { worker: { cpus: 3 } } });
    const run = lab.attempt(["pulumi", "up", "--yes", "--skip-preview"], { cwd: project.folder });
    const worker = async () => (await nodesOf(project))["dev-w01"];
    await expect.poll(async () => (await worker()).status.nodeInfo.bootID, PATIENCE).not.toBe(bootID);
    await kubectl("wait --for=condition=Ready node/dev-w01 --timeout=120s");
    await on("dev-w01", "sleep 20");
    expect((await worker()).spec.unschedulable).toBe(true);
    await on("dev-w01", `rm ${rule} /run/flannel; pkill -x flanneld || true`);
    const { exitCode, output } = await run;
    expect(exitCode, output).toBe(0);
    await on("dev-w01", "test -e /run/flannel/subnet.env");
    expect((await worker()).spec.unschedulable).toBeUndefined();
  });

  test("the cluster comes back by itself when all power has been off", async () => {
    const { lab, project } = patient;
    const guests = lab.guests();
    await Promise.all(guests.map((name) => lab.kill(name)));
    expect((await drover(project, "up", "--yes")).stderr).toMatch(
      /not all is well:\s+The living cluster could not be read/,
    );
    expect((await project.drover("doctor")).exitCode).toBe(1);
    for (const name of guests.toReversed()) await lab.powerOn(name);
    await expectHealthy();
    expect(await remedy("All nodes were off")).toContain("Healthy.");
    await kubectl("get configmap taken");
    await expectNewPodsToWork(project, "dev-w01", "after-outage");
    await expectNoChanges();
  });

  test("a master that is out of etcd is named, and replaced though its kubelet hears of no eviction", async () => {
    await startPod(patient.project, "stranded", "dev-m03");
    await kubectl("annotate pod stranded cluster-autoscaler.kubernetes.io/safe-to-evict=true");
    await etcd("cluster/member/remove", {
      ID: (await status()).etcd.find(({ name }) => name === "dev-m03").id,
    });
    await expectProblems(/dev-m03 is no member of etcd/);
    patient.project.configure({ cluster: { drain: { timeout: "2m" } } });
    await remedy("A node is beyond repair, or is no member of etcd");
    await expectHealthy();
  });
});
