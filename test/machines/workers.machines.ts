import { join } from "node:path";
import { afterAll, beforeAll, expect, test, vi } from "vitest";
import { cacheFolder } from "../../src/lab/cache.js";
import { CHECKOUT, run } from "../../src/lab/shell.js";
import { DEFAULT_KUBERNETES_VERSION, runtimeFor } from "../../src/model/releases.js";
import { bootIdsOf, get, isReady, nodesOf } from "../cluster/checks.js";
import { ANY_CGROUPS, type LabProject, missingLab, TestLab } from "../support/lab.js";
import { describeUnless } from "../support/needs.js";

const extras = { machines: true, kubernetes: [DEFAULT_KUBERNETES_VERSION] };
const [CLOUD, INSTALLER] = ["dev-cloud01", "dev-installer01"];
const VMS = [CLOUD, INSTALLER];
/** Emulation is some twenty times slower than a real machine. */
const SLOW = { timeout: 20 * 60_000, interval: 10_000 };

function groups(size: object) {
  const extraDisks = [{ size: 6, mount: "/var/lib/kubelet" }, 3, { size: 3, mount: "/var/lib/data" }];
  const cloudInit = { write_files: [{ path: "/var/lib/data/note", content: "from before the mount" }] };
  const routes = [{ to: "10.31.0.0/16", via: "10.77.2.1" }];
  const groupOf = (template: string, networkOffset: number) => ({
    ...{ count: 1, cpus: 1, memory: "2Gi", disk: 22, template, networkOffset, extraDisks, cloudInit },
    extraNetworks: [{ name: "Storage", subnet: "10.77.2.0/24", networkOffset, mtu: 1400, routes }],
    ...size,
  });
  return { cloud: groupOf("vm-cloud", 60), installer: groupOf("vm-installer", 70) };
}

describeUnless(
  await missingLab(extras),
  "workers that are real VMs, from a cloud image and from an installer",
  () => {
    let lab: TestLab;
    let project: LabProject;
    const onBoth = (command: string) => Promise.all(VMS.map((name) => lab.console(name, command)));
    const gibOfImages = async () =>
      (await onBoth("df -BG --output=size /var/lib/containerd | tail -n 1")).map((text) =>
        Number.parseInt(text, 10),
      );

    /** Each VM runs a pod, which the master and the other VM's pod reach, and so does a client of its NodePort on the other VM. */
    async function expectPodTraffic() {
      const traffic = async () => {
        const { items } = await get(project, "pods", "--selector=app=echo");
        expect(items.map(isReady)).toEqual([true, true]);
        for (const [place, { metadata, status }] of items.entries()) {
          const other = items[1 - place];
          expect(await lab.console("dev-m01", `curl -sS -m 10 http://${status.podIP}`)).toBe(metadata.name);
          const wget = (host: string) =>
            project.kubectl(
              "exec",
              other.metadata.name,
              "--",
              "timeout",
              "30",
              "wget",
              "-qO-",
              `http://${host}`,
            );
          expect(await wget(status.podIP)).toBe(metadata.name);
          expect(await wget("echo.default.svc.cluster.local")).toMatch(/^echo-/);
          expect(await lab.run(["curl", "-sS", "-m", "10", `http://${status.hostIP}:30080`])).toMatch(
            /^echo-/,
          );
        }
      };
      await vi.waitFor(traffic, SLOW);
    }

    /** The second of three further disks stays blank. */
    async function expectCardsAndDisks() {
      const unitOf = (folder: string) => `lsblk -dno HCTL $(findmnt -no SOURCE ${folder}) | cut -d: -f3`;
      const disks = `${unitOf("/var/lib/kubelet")}; ${unitOf("/var/lib/data")}; blkid -o value -s LABEL | grep -c ^drover-; cat /var/lib/data/note`;
      expect(await onBoth(disks)).toEqual(Array(2).fill("1\n3\n2\nfrom before the mount"));
      const cards = await onBoth(
        "ip route get 10.31.0.1; ip -o link | grep -c 'mtu 1400'; ip route show default",
      );
      for (const [place, address] of ["10.77.2.61", "10.77.2.71"].entries()) {
        expect(cards[place]).toMatch(
          new RegExp(`via 10.77.2.1 dev \\w+ src ${address} .*\\n1\\ndefault via 10.77.0.1 [^\\n]*$`, "s"),
        );
        await lab.run(["timeout", "20", "bash", "-c", `: </dev/tcp/${address}/22`]);
      }
    }

    beforeAll(async () => {
      lab = await TestLab.up(extras);
      const timeouts = { boot: "20m", join: "30m", ready: "20m" };
      const cluster = {
        kubernetesVersion: undefined,
        masters: 1,
        nodes: undefined,
        groups: groups({}),
        maxUnavailable: 2,
        timeouts,
      };
      project = await lab.project({
        cluster: { ...cluster, ...ANY_CGROUPS },
        env: { ssh: { keyType: "ecdsa" } },
      });
    });
    afterAll(() => lab?.down());

    test("join, with drover's containerd on cgroup v2, no swap and ECDSA keys", async () => {
      console.error((await project.up()).output);
      const nodes = await nodesOf(project);
      const runtime = `containerd://${runtimeFor(DEFAULT_KUBERNETES_VERSION).containerd}`;
      expect(
        VMS.map((name) => [isReady(nodes[name]), nodes[name].status.nodeInfo.containerRuntimeVersion]),
      ).toEqual(Array(2).fill([true, runtime]));
      const facts =
        "stat -fc %T /sys/fs/cgroup; wc -l </proc/swaps; cut -d' ' -f1 /etc/ssh/drover/host_key.pub; ls -d /sys/bus/pci/drivers/vm*/0000:* | cut -d/ -f6";
      expect(await onBoth(facts)).toEqual(
        Array(2).fill("cgroup2fs\n1\necdsa-sha2-nistp256\nvmw_pvscsi\nvmxnet3\nvmxnet3"),
      );
    });

    test("the installer's has its clock set, a resolver, and its firewall still on", async () => {
      expect(await lab.console(INSTALLER, "grep drover: /var/log/cloud-init-output.log")).toMatch(
        /clock is set by (59|60|61)\d s/,
      );
      expect(await lab.console(INSTALLER, "cat /etc/resolv.conf")).toBe(
        "nameserver 10.77.0.1\nsearch lab.test",
      );
      expect(await lab.console(INSTALLER, "systemctl is-active firewalld")).toBe("active");
      // The kubelet's port is open to the nodes' subnet, and a port that nobody has opened is not.
      await lab.console(
        INSTALLER,
        "systemd-run -q python3 -m http.server 8000; until curl -s localhost:8000 >/dev/null; do sleep 1; done",
      );
      const reaches = (port: number) =>
        lab.attempt(["timeout", "5", "bash", "-c", `: </dev/tcp/10.77.0.71/${port}`]);
      expect([(await reaches(10250)).exitCode, (await reaches(8000)).exitCode === 0]).toEqual([0, false]);
    });

    test("have their further cards and disks", expectCardsAndDisks);

    test("pass pod traffic", async () => {
      await project.kubectl("apply", "-f", join(import.meta.dirname, "fixtures/echo.yaml"));
      await expectPodTraffic();
    });

    test("keep the routes to pods when systemd-networkd restarts", async () => {
      // flanneld would put a lost route back within seconds.
      const routes = "ip route | grep -c '^10.244.* via '";
      const restart = `kill -STOP $(pidof flanneld); systemctl restart systemd-networkd; sleep 10; ${routes}; kill -CONT $(pidof flanneld)`;
      expect(await lab.console(CLOUD, restart)).toBe("2");
    });

    test("grow the file system of images and pods into a larger disk", async () => {
      const before = await gibOfImages();
      project.configure({ cluster: { groups: groups({ disk: 32 }) } });
      expect((await project.up()).output).not.toMatch(/stay unused|can't grow/);
      for (const [place, size] of (await gibOfImages()).entries())
        expect(size - before[place]).toBeGreaterThanOrEqual(9);
    });

    test("let their pods end before a reboot, and come back with no swap", async () => {
      for (const holders of await onBoth("systemd-inhibit --list"))
        expect(holders).toMatch(/kubelet.*shutdown.*delay/);
      const before = bootIdsOf(await nodesOf(project));
      await onBoth("systemd-run -q --on-active=2 systemctl reboot");
      const rebooted = async () => {
        const now = bootIdsOf(await nodesOf(project));
        return VMS.filter((name) => now[name] !== before[name]);
      };
      await expect.poll(rebooted, SLOW).toEqual(VMS);
      await expectPodTraffic();
      expect(await onBoth("wc -l </proc/swaps")).toEqual(["1", "1"]);
      await expectCardsAndDisks();
    });

    test("are resized", async () => {
      project.configure({ cluster: { groups: groups({ disk: 32, memory: "3Gi" }) } });
      await project.up();
      const nodes = await nodesOf(project);
      for (const name of VMS)
        expect(Number.parseInt(nodes[name].status.capacity.memory, 10)).toBeGreaterThan(2.5 * 2 ** 20);
      await expectPodTraffic();
      expect((await project.preview("--expect-no-changes")).changes).toEqual([]);
    });

    test("the lab's container guests run a kubelet on cgroup v2, as seen inside one of them", async () => {
      await Promise.all([lab.kill(INSTALLER), lab.kill("dev-m01")]);
      // The VM sees nothing of this machine but the lab's cache.
      const copy = lab.folder.path("checkout");
      await run(["mkdir", copy]);
      await run([
        "cp",
        "-a",
        process.execPath,
        ...["dist", "node_modules", "package.json"].map((name) => join(CHECKOUT, name)),
        copy,
      ]);
      await run(["cp", join(import.meta.dirname, "fixtures/nested-lab.mjs"), copy]);
      const cgroups = await lab.console(
        CLOUD,
        `systemctl stop kubelet; mkdir -p ${cacheFolder()}; mount -t 9p -o ro,cache=loose,msize=512000 cache ${cacheFolder()}
      ${copy}/node ${copy}/nested-lab.mjs ${copy}/dist/lab ${lab.folder.recordFile}`,
      );
      expect(cgroups).toMatch(/^0::\/kubepods\.slice\/\S+\/cri-containerd-\w+\.scope$/);
    });
  },
);
