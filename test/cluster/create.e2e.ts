import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import { afterAll, beforeAll, expect, test } from "vitest";
import { parse } from "yaml";
import { guestState } from "../../src/lab/guests.js";
import { checkLiveVerbs } from "../operations/live-verbs.js";
import { ANY_CGROUPS, type LabProject, missingLab, TESTED_VERSION, TestLab } from "../support/lab.js";
import { describeUnless } from "../support/needs.js";
import {
  awaitPods,
  bootIdsOf,
  containersOn,
  drover,
  ENDPOINT,
  expectSettled,
  fetchFrom,
  get,
  holderOfEndpoint,
  isReady,
  nodesOf,
  PATIENCE,
  refusedUp,
  startPod,
} from "./checks.js";
import { Operator } from "./operator.js";

const MASTERS = ["dev-m01", "dev-m02", "dev-m03"];
const WORKERS = ["dev-w01", "dev-w02", "dev-w03"];
const fqdn = (name) => `${name}.lab.test`;
const TOKEN = /\bhv[sb]\.[\w-]{20,}|\b[a-z0-9]{6}\.[a-z0-9]{16}\b/;

const extras = { kubernetes: [TESTED_VERSION] };

describeUnless(
  await missingLab(extras),
  `pulumi up makes a highly available cluster of ${TESTED_VERSION}`,
  () => {
    let lab: TestLab;
    let project: LabProject;
    let operator: Operator;
    let upOutput: string;
    let addressOfA: string;
    const worker = {
      labels: { tier: "web" },
      annotations: { owner: "shop" },
      taints: ["tier=web:PreferNoSchedule"],
    };

    beforeAll(async () => {
      lab = await TestLab.up(extras);
      project = await lab.project({ cluster: { worker, kubernetesVersion: TESTED_VERSION, ...ANY_CGROUPS } });
      upOutput = (await project.up()).output;
      operator = await Operator.create(lab, project);
    });
    afterAll(() => lab?.down());

    test("all nodes are Ready when up ends, placed 2:1, labelled and tainted", async () => {
      const nodes = await nodesOf(project);
      expect(Object.keys(nodes).filter((name) => isReady(nodes[name]))).toEqual([...MASTERS, ...WORKERS]);
      const [rack, host] = ["Rack-A", "esx1.lab.test"];
      expect(Object.values(nodes).map(({ metadata }) => metadata.labels["drover/pool"])).toEqual([
        rack,
        host,
        rack,
        rack,
        host,
        rack,
      ]);
      const pools = [...MASTERS, ...WORKERS].map((name) => lab.vcenter.machine(name).settings.resourcePoolId);
      expect(pools.map((pool) => pool === pools[0])).toEqual([true, false, true, true, false, true]);
      expect(nodes["dev-w02"].metadata).toMatchObject({
        labels: { tier: "web", "node-role.kubernetes.io/worker": "" },
        annotations: { owner: "shop" },
      });
      expect(nodes["dev-w02"].spec.taints).toEqual([
        { key: "tier", value: "web", effect: "PreferNoSchedule" },
      ]);
      expect(new Set(Object.values(nodes).map(({ status }) => status.nodeInfo.machineID)).size).toBe(6);
    });

    test("pods reach each other, a Service and DNS, by flannel's routes alone", async () => {
      [addressOfA] = await Promise.all([
        startPod(project, "a", "dev-w01"),
        startPod(project, "b", "dev-w02"),
      ]);
      await project.kubectl("expose", "pod", "a", "--port=80");
      const { clusterIP } = (await get(project, "service", "a")).spec;
      for (const host of [addressOfA, clusterIP, "a.default.svc.cluster.local"]) {
        await expect.poll(() => fetchFrom(project, "b", host), PATIENCE).toBe("a");
      }
      expect(await lab.console("dev-w02", `ip route get ${addressOfA}`)).toContain("via 10.77.0.41 ");
      expect(await lab.run(["ip", "route"])).not.toContain("10.244.");
    });

    test("DNS is on two nodes with a budget, the system has a reserve, and a master has room", async () => {
      const { items } = await get(project, "pods", "--namespace=kube-system", "--selector=k8s-app=kube-dns");
      const staying = items.filter(({ metadata }) => !metadata.deletionTimestamp);
      expect(new Set(staying.map(({ spec }) => spec.nodeName)).size).toBe(2);
      expect((await get(project, "pdb", "--namespace=kube-system", "drover-dns")).status.expectedPods).toBe(
        2,
      );
      expect((await nodesOf(project))["dev-w01"].status.allocatable.cpu).toBe("1930m");
      expect(["dev-m01", "dev-w01"].map((name) => lab.vcenter.machine(name).disks[0].size)).toEqual([40, 20]);
    });

    test("the outputs are the contract's", async () => {
      const { roster, inventory, ...outputs } = await project.outputs();
      expect(outputs).toEqual({
        name: "dev",
        nodes: 6,
        masters: MASTERS.map(fqdn),
        workers: WORKERS.map(fqdn),
        endpoint: `https://${ENDPOINT}:6443`,
        kubeconfig: expect.stringContaining(`server: https://${ENDPOINT}:6443`),
        knownHosts: expect.stringMatching(/^@cert-authority \*\.lab\.test ssh-ed25519 \S+\n$/),
        dnsRecords: expect.arrayContaining([{ name: "dev-w03.lab.test", type: "A", address: "10.77.0.43" }]),
      });
      expect(inventory).toContain(`[kube_control_plane]\n${MASTERS.join("\n")}\n`);
      expect(JSON.parse((await project.succeed("stack", "output", "--json")).stdout).kubeconfig).toBe(
        "[secret]",
      );
      writeFileSync(join(project.folder, "roster.json"), JSON.stringify(roster));
      const plan = await project.drover("plan", "-f", project.stackFile, "--roster", "roster.json", "--json");
      expect(JSON.parse(plan.stdout).changes).toEqual([]);
    });

    test("a plain ssh logs in with a Vault certificate of this cluster, and with nothing else", async () => {
      await operator.signKey("dev.lab.test");
      for (const name of [...MASTERS, ...WORKERS])
        expect((await operator.ssh(name, "hostname")).stdout).toBe(name);
      await operator.signKey("other.lab.test");
      expect((await operator.ssh("dev-w01", "true")).output).toContain("Permission denied");
      operator.dropCertificate();
      expect((await operator.ssh("dev-w01", "true")).output).toContain("Permission denied");
    });

    test("one node's token can't sign another node's name", async () => {
      expect((await operator.signHostKey(fqdn("dev-w01"), fqdn("dev-w01"))).exitCode).toBe(0);
      expect((await operator.signHostKey(fqdn("dev-w01"), fqdn("dev-m01"))).output).toContain(
        "not a valid value",
      );
    });

    test("the next preview is empty, and Vault issues nothing for it", async () => {
      const before = readFileSync(lab.auditLog, "utf8");
      expect((await project.preview("--expect-no-changes")).changes).toEqual([]);
      const paths = (log) =>
        new Set(log.split("\n").flatMap((line) => (line ? JSON.parse(line).request.path : [])));
      expect(paths(before)).toContain("auth/token/create/drover-node");
      const during = [...paths(readFileSync(lab.auditLog, "utf8").slice(before.length))];
      expect(during.filter((path) => !path.endsWith("/public_key"))).toEqual([]);
    });

    test("state, guestinfo and logs hold no token and no lasting private key", async () => {
      const { resources } = JSON.parse(
        (await project.succeed("stack", "export", "--show-secrets")).stdout,
      ).deployment;
      const keyOfAdmin = /client-key-data: ([\w+/=]+)/.exec((await project.outputs()).kubeconfig)[1];
      const state = JSON.stringify(resources).replaceAll(keyOfAdmin, "");
      const logs = await Promise.all(
        ["dev-m01", "dev-m02", "dev-w01"].map((name) =>
          lab.console(name, "journalctl -q; cat /var/log/cloud-init*.log"),
        ),
      );
      for (const text of [state, upOutput, ...logs]) {
        expect(TOKEN.exec(text)?.[0]).toBeUndefined();
        expect(/PRIVATE KEY|-key-data: \w/.exec(text)?.[0]).toBeUndefined();
      }
      expect(
        await project.kubectl("get", "secrets", "-A", "--field-selector=type=bootstrap.kubernetes.io/token"),
      ).toBe("");

      const packed = lab.vcenter.machine("dev-w01").settings.extraConfig["guestinfo.userdata"];
      const userdata = gunzipSync(Buffer.from(packed, "base64")).toString();
      expect(userdata).not.toMatch(TOKEN);
      // Its one key is the throwaway: the node has deleted it, and shows another.
      const keys = parse(userdata).write_files.filter(({ content }) => content.includes("PRIVATE KEY"));
      expect(keys).toHaveLength(1);
      const file = join(project.folder, "throwaway");
      writeFileSync(file, keys[0].content, { mode: 0o600 });
      const throwaway = (await lab.run(["ssh-keygen", "-yf", file])).split(" ")[1];
      const shown = await lab.run(["ssh-keyscan", "10.77.0.41"]);
      expect(shown).toContain("ssh-ed25519");
      expect(shown).not.toContain(throwaway);
      expect(await lab.console("dev-w01", "ls /etc/ssh/drover")).not.toContain("first_contact");
    });

    test("the everyday verbs work on it", () => checkLiveVerbs(lab, project));

    test("a rebooted node comes back Ready, trusted and passing pod traffic", async () => {
      const before = bootIdsOf(await nodesOf(project))["dev-w02"];
      await lab.powerOff("dev-w02");
      await lab.powerOn("dev-w02");
      const isBack = async () => {
        const node = await get(project, "node", "dev-w02");
        return node.status.nodeInfo.bootID !== before && isReady(node);
      };
      await expect.poll(isBack, PATIENCE).toBe(true);
      await operator.signKey("dev.lab.test");
      expect((await operator.ssh("dev-w02", "hostname")).stdout).toBe("dev-w02");
      await startPod(project, "c", "dev-w02");
      for (const host of [addressOfA, "a.default.svc.cluster.local"]) {
        await expect.poll(() => fetchFrom(project, "c", host), PATIENCE).toBe("a");
      }
    });

    test("labels, annotations and taints change with no restart, and other owners' stay", async () => {
      await project.kubectl("label", "node", "dev-w01", "theirs=1");
      await project.kubectl("taint", "node", "dev-w01", "theirs=1:PreferNoSchedule");
      await project.kubectl("delete", "pod", "b", "c");
      await awaitPods(project);
      const before = await containersOn(lab, [...MASTERS, ...WORKERS]);
      const kubelet = () => lab.console("dev-w01", "systemctl show --property=MainPID kubelet containerd");
      const services = await kubelet();
      project.configure({
        cluster: { worker: { labels: { stage: "2" }, taints: ["stage=2:PreferNoSchedule"] } },
      });
      expect((await project.up()).output).not.toContain("draining");
      const nodes = await nodesOf(project);
      const { metadata, spec } = nodes["dev-w01"];
      expect(metadata.labels).toMatchObject({ stage: "2", theirs: "1" });
      expect([metadata.labels.tier, metadata.annotations.owner]).toEqual([undefined, undefined]);
      expect(spec.taints.map(({ key }) => key).sort()).toEqual(["stage", "theirs"]);
      expect(await containersOn(lab, [...MASTERS, ...WORKERS])).toEqual(before);
      expect(await kubelet()).toBe(services);
    });

    test("nothing is cloned onto an address that answers", async () => {
      await lab.run(["ip", "address", "add", "10.77.0.44/32", "dev", "br0"]);
      project.configure({ cluster: { nodes: 7 } });
      const run = await project.pulumi("up", "--yes", "--skip-preview");
      project.configure({ cluster: { nodes: 6 } });
      await lab.run(["ip", "address", "delete", "10.77.0.44/32", "dev", "br0"]);
      expect(run.output).toMatch(/dev-w04: .*10\.77\.0\.44 already answers/);
      expect([run.exitCode === 0, run.done]).toEqual([false, []]);
    });

    test("a pod that nothing would make again stops a drain before any pod moves", async () => {
      project.configure({ cluster: { nodes: 5, remove: ["dev-w01.lab.test"], drain: { timeout: "8s" } } });
      const before = await containersOn(lab, ["dev-w01"]);
      expect(await refusedUp(project)).toContain("Pod default/a has no controller");
      expect(await containersOn(lab, ["dev-w01"])).toEqual(before);
      expect((await get(project, "node", "dev-w01")).spec.unschedulable).toBeUndefined();
    });

    test("force does not get past two budgets on one pod, which kubectl gives up on at once", async () => {
      for (const name of ["keep-a", "twice"])
        await project.kubectl("create", "poddisruptionbudget", name, "--selector=run=a", "--min-available=1");
      project.configure({ cluster: { drain: { force: true } } });
      const output = await refusedUp(project);
      expect(output).toContain("more than one PodDisruptionBudget");
      expect(output).not.toContain("600 s");
      expect((await get(project, "pod", "a")).metadata.deletionTimestamp).toBeUndefined();
      await project.kubectl("delete", "poddisruptionbudget", "twice");
    });

    test("a budget that blocks a drain is named with its pod, and force gets past it", async () => {
      const { uid } = (await get(project, "service", "a")).metadata;
      const ownerReferences = [{ apiVersion: "v1", kind: "Service", name: "a", uid, controller: true }];
      await project.kubectl(
        "patch",
        "pod",
        "a",
        "--patch",
        JSON.stringify({ metadata: { ownerReferences } }),
      );
      project.configure({ cluster: { drain: { timeout: "8s" } } });
      const { output, done } = await project.pulumi("up", "--yes", "--skip-preview");
      expect(output).toContain("Pod default/a is held by the disruption budget keep-a");
      expect(output).toContain("drain.force: true");
      expect(done).toEqual([]);
      expect((await get(project, "node", "dev-w01")).spec.unschedulable).toBeUndefined();

      project.configure({ cluster: { drain: { timeout: "8s", force: true } } });
      expect((await project.up()).done).toEqual(["delete dev-w01"]);
    });

    test("the API answers on the endpoint again after its holder is killed", async () => {
      const holders = await holderOfEndpoint(lab, MASTERS);
      expect(holders).toHaveLength(1);
      await lab.kill(holders[0]);
      const ready = () => project.kubectl("--request-timeout=2s", "get", "--raw", "/readyz").catch(String);
      await expect.poll(ready, PATIENCE).toBe("ok");
      expect(
        await holderOfEndpoint(
          lab,
          MASTERS.filter((name) => name !== holders[0]),
        ),
      ).toHaveLength(1);
    });

    test("the dead master is replaced through the survivors, and a worker whose VM is gone is removed", async () => {
      const dead = MASTERS.find((name) => guestState(name) === "off");
      await lab.vcenter.deleteMachine("dev-w03");
      project.configure({
        cluster: { nodes: 4, remove: ["dev-w01", "10.77.0.43"], replace: { [dead]: 1 }, drain: undefined },
      });
      const { done } = await project.up();
      expect(done.filter((line) => !line.includes("rule"))).toEqual([`delete ${dead}`, `clone ${dead}`]);
      await expectSettled(lab, project, "m01", "m02", "m03", "w02");
    });

    test("drover destroy needs neither nodes nor Vault, and with lab down leaves nothing behind", async () => {
      for (const name of MASTERS) await lab.kill(name);
      await lab.run(["vault", "operator", "seal"], { env: { VAULT_TOKEN: lab.rootToken } });
      lab.vcenter.attachDisk("dev-w02");
      const plain = await project.pulumi("destroy", "--yes", "--skip-preview");
      expect([plain.output, plain.done]).toEqual([expect.stringContaining("use `drover destroy`"), []]);
      const { output, done } = await drover(project, "destroy", "--yes");
      expect(output).not.toContain("draining");
      expect(done.filter((line) => line.endsWith("dev-w02"))).toEqual(["detach dev-w02", "delete dev-w02"]);
      expect(lab.guests()).toEqual([]);
      await lab.down();
      expect(await lab.leftovers()).toEqual([]);
    });
  },
);
