import { cpSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { livingPid, signal } from "../../src/lab/processes.js";
import { flannelConfig, flannelPods } from "../../src/render/flannel.js";
import { type LabProject, missingLab, TestLab } from "../support/lab.js";
import { describeUnless } from "../support/needs.js";
import { specWith } from "../support/specs.js";
import { drover, expectSettled, FIXTURES, get, nodesOf, PATIENCE } from "./checks.js";
import { testHardening } from "./site-hardening.js";
import { JUMP_HOST, MIRROR, PROXY, startGateway, startIssuer, startJumpHost } from "./site-services.js";

const NODES = ["m01", "w01", "w02"];
const ENDPOINTS = { plain: "10.77.0.10", work: "10.77.0.11" };
const SECRETS = { password: 'vc"pass\\word-4711', token: "chart-token-4712", page: "members-only-page" };
const NETWORK = { name: "network", chart: "addons/network", namespace: "kube-system", podNetwork: true };

describeUnless(
  await missingLab(),
  "two clusters at a site with a proxy, mirrors, a CA and a jump host",
  () => {
    let lab: TestLab;
    /** On a template with nothing of Kubernetes. */
    let plain: LabProject;
    /** With add-ons, logins and the cloud provider. */
    let work: LabProject;
    let gateway: Awaited<ReturnType<typeof startGateway>>;
    let issuer: Awaited<ReturnType<typeof startIssuer>>;
    let firstPreview: string;
    let firstRuns: { exitCode: number; output: string }[];
    const guests = (name: string) => NODES.map((node) => `${name}-${node}`);
    const everyGuest = [...guests("plain"), ...guests("work")];
    const onEach = (command: string) => Promise.all(everyGuest.map((name) => lab.console(name, command)));

    function edit(file: string, change: (text: string) => string) {
      writeFileSync(file, change(readFileSync(file, "utf8")));
    }

    async function attach(volume: string, nodeName: string) {
      const spec = { attacher: "csi.vsphere.vmware.com", nodeName, source: { persistentVolumeName: volume } };
      const object = {
        apiVersion: "storage.k8s.io/v1",
        kind: "VolumeAttachment",
        metadata: { name: volume },
        spec,
      };
      writeFileSync(join(work.folder, "attachment.json"), JSON.stringify(object));
      await work.kubectl("create", "-f", join(work.folder, "attachment.json"));
      return lab.vcenter.attachDisk(nodeName);
    }

    async function createWork(small: object) {
      work = await lab.project({}, "work");
      rmSync(join(work.folder, "environments"), { recursive: true });
      symlinkSync(join(plain.folder, "environments"), join(work.folder, "environments"));
      cpSync(join(FIXTURES, "site/addons"), join(work.folder, "addons"), { recursive: true });
      const values = {
        config: flannelConfig(specWith()),
        pods: flannelPods(specWith(), `https://${ENDPOINTS.work}:6443`),
      };
      writeFileSync(join(work.folder, "addons/network.json"), JSON.stringify(values));
      const cluster = {
        ...small,
        name: "work",
        endpoint: ENDPOINTS.work,
        master: { networkOffset: 60 },
        worker: { networkOffset: 80 },
        drain: { timeout: "20s" },
        oidc: issuer.oidc,
        cloudProvider: { server: "vcenter.site.test", user: "k8s@vsphere.local", caCertificate: gateway.ca },
        podNetwork: "none",
        addons: [
          { ...NETWORK, valuesFiles: "addons/network.json" },
          { name: "shop", manifests: "addons/shop" },
          { name: "greeter", chart: "addons/greeter", namespace: "lobby", values: { greeting: "hello" } },
        ],
      };
      work.configure({ cluster });
      await work.succeed(
        "config",
        "set",
        "--path",
        "--secret",
        "cluster.cloudProvider.password",
        SECRETS.password,
      );
      await work.succeed(
        "config",
        "set",
        "--path",
        "--secret",
        "cluster.addons[2].values.token",
        SECRETS.token,
      );
    }

    beforeAll(async () => {
      lab = await TestLab.up();
      [gateway, issuer] = await Promise.all([startGateway(lab), startIssuer(lab), startJumpHost(lab)]);
      const env = {
        proxy: { http: PROXY, https: PROXY },
        binariesUrl: MIRROR,
        registryMirrors: { _default: MIRROR },
        caCertificates: gateway.ca,
        ssh: { jumpHost: "bastion" },
      };
      const small = { masters: 1, nodes: 3, timeouts: { boot: "2m", join: "4m", ready: "3m" } };
      const swap = { path: "/etc/fstab", append: true, content: "/swap.img none swap sw,nofail 0 0\n" };
      const bare = {
        master: { template: "bare" },
        worker: { template: "bare" },
        cloudInit: { write_files: [swap] },
      };
      plain = await lab.project(
        { env, cluster: { ...small, ...bare, name: "plain", endpoint: ENDPOINTS.plain } },
        "plain",
      );
      await createWork(small);
      firstPreview = (await work.preview("--diff")).output;
      firstRuns = await Promise.all(
        [plain, work].map((each) => each.pulumi("up", "--yes", "--skip-preview", "--diff")),
      );
    });

    afterAll(() => lab?.down());

    test.for(["plain", "work"])("%s is Ready after one run, beside the other", async (name) => {
      const [project, run] = name === "plain" ? [plain, firstRuns[0]] : [work, firstRuns[1]];
      expect(run.exitCode, run.output.slice(-6000)).toBe(0);
      await expectSettled(lab, project, ...NODES);
      const held = await onEach(`ip -o address show to ${ENDPOINTS[name]}`);
      expect(everyGuest.filter((_, place) => held[place] !== "")).toEqual([`${name}-m01`]);
    });

    describe("the guests", () => {
      test("got packages, programs and images through the proxy", () => {
        for (const address of ["10.77.0.21", "10.77.0.41", "10.77.0.42"]) {
          const served = gateway
            .log()
            .split("\n")
            .filter((line) => line.startsWith(`200 ${address} `))
            .join("\n");
          expect(served).toMatch(/GET \S+\/iptables_\S+\.deb .*APT/);
          expect(served).toMatch(/CONNECT mirror\.site\.test:443 curl/);
          expect(served).toMatch(/CONNECT mirror\.site\.test:443 Go-http-client/);
        }
        expect(gateway.log()).not.toMatch(/:(6443|8200|2379|10250)\b/);
      });

      test("pulled from the mirror just the images that drover artifacts lists", async () => {
        const { images } = JSON.parse(
          (await drover(plain, "artifacts", "-f", plain.stackFile, "--json")).stdout,
        );
        const held = await Promise.all(
          guests("plain").map((name) => lab.console(name, "ctr -n k8s.io images ls -q")),
        );
        const tagged = held.flatMap((list) => list.split("\n")).filter((name) => !name.includes("sha256:"));
        expect([...new Set(tagged)].sort()).toEqual(images.sort());
        const asked = readFileSync(lab.folder.path("mirror.log"), "utf8");
        expect(asked).toMatch(/^200 \w+ \/v2\/kube-apiserver\/manifests\/v1\.34\.3\?ns=registry\.k8s\.io$/m);
        expect(asked).toMatch(/^200 GET \/release\/v1\.34\.3\/bin\/linux\/amd64\/kubelet$/m);
      });

      test("trust the private CA, which a guest of the same template does not", async () => {
        const fetch = `https_proxy=${PROXY} python3 -c 'import urllib.request as r; print(r.urlopen("${MIRROR}/v2/").status)' 2>&1 || true`;
        expect(await lab.console("plain-w01", fetch)).toBe("200");
        expect(await lab.console("jump", fetch)).toContain("CERTIFICATE_VERIFY_FAILED");
      });

      test("were only ever logged in to from the jump host", async () => {
        for (const log of await onEach("journalctl -u ssh -o cat")) {
          const sources = [...log.matchAll(/^Accepted \w+ for \S+ from (\S+)/gm)].map(
            ([, address]) => address,
          );
          expect([...new Set(sources)]).toEqual([JUMP_HOST]);
        }
      });

      test("have their address on the card that they found by its MAC, and ids of their own", async () => {
        const cards = (await onEach("ip -o -4 address show to 10.77.0.0/24")).map(
          (line) => line.split(/\s+/)[1],
        );
        expect(cards).toEqual([...Array(3).fill("enp11s0"), ...Array(3).fill("ens192")]);
        expect(new Set(await onEach("grep -Ex '[0-9a-f]{32}' /etc/machine-id")).size).toBe(6);
      });

      test("have swap out of fstab, and the sysctls in a file that a boot applies", async () => {
        expect(await lab.console("plain-w01", "grep swap /etc/fstab")).toMatch(/^#\/swap\.img/);
        const settings = await lab.console("plain-w01", "/usr/lib/systemd/systemd-sysctl --cat-config");
        for (const key of ["net.ipv4.ip_forward", "net.bridge.bridge-nf-call-iptables"]) {
          expect(settings).toContain(`\n${key} = 1`);
          expect(await onEach(`cat /proc/sys/${key.replaceAll(".", "/")}`)).toEqual(Array(6).fill("1"));
        }
      });
    });

    describe("the secure defaults", () =>
      testHardening("plain", ENDPOINTS.plain, () => ({ lab, project: plain })));

    describe("the cluster at work", () => {
      const note = async () => (await get(work, "configmap", "greeter", "-n", "lobby")).data;

      test("lets a user in by her ID token, with her group's rights", async () => {
        await work.kubectl(
          "create",
          "clusterrolebinding",
          "readers",
          "--clusterrole=view",
          "--group=team:readers",
        );
        const as = (token: string, ...args: string[]) =>
          lab.attempt([
            "kubectl",
            `--server=https://${ENDPOINTS.work}:6443`,
            "--insecure-skip-tls-verify",
            `--token=${token}`,
            ...args,
          ]);
        const token = await issuer.login("work");
        expect((await as(token, "auth", "whoami")).output).toMatch(/team:viewer\n.*team:readers/);
        expect((await as(token, "get", "pods", "-n", "kube-system")).output).toContain(
          "kube-apiserver-work-m01",
        );
        expect((await as(token, "get", "secrets")).output).toContain("Forbidden");
        expect((await as(await issuer.login("elsewhere"), "auth", "whoami")).output).toContain(
          "Unauthorized",
        );
      });

      test("has its add-ons, each applied once the one before was ready", async () => {
        expect(await note()).toEqual({
          edition: "first",
          greeting: "hello",
          token: SECRETS.token,
          readyBefore: "1",
        });
        expect((await get(work, "shelf", "top", "-n", "shop")).spec).toEqual({ stocked: "2024-05-01" });
        expect(await lab.console("work-m01", `curl -sS -m 10 http://${ENDPOINTS.work}:30080`)).toBe(
          SECRETS.page,
        );
      });

      test("has Nodes that bear their VM's id, and the CPI's and the CSI driver's pods placed on them", async () => {
        for (const [name, { spec }] of Object.entries(await nodesOf(work))) {
          expect(spec.providerID).toBe(`vsphere://${lab.vcenter.machine(name).id}`);
          expect(JSON.stringify(spec)).not.toContain("uninitialized");
          expect(await lab.console(name, "pgrep -a kubelet")).toContain("--cloud-provider=external");
        }
        const { items } = await get(work, "pods", "-A");
        const drivers = items.filter(({ metadata }) => metadata.name.startsWith("vsphere-"));
        expect(drivers.map(({ spec }) => `${spec.serviceAccountName} ${spec.nodeName}`).sort()).toEqual([
          "vsphere-cloud-controller-manager work-m01",
          "vsphere-csi-controller work-m01",
          ...guests("work").map((name) => `vsphere-csi-node ${name}`),
        ]);
        const { data } = await get(work, "secret", "vsphere-cloud-controller-manager", "-n", "kube-system");
        expect(atob(data["vcenter.site.test.password"])).toBe(SECRETS.password);
        const account = "--as=system:serviceaccount:vmware-system-csi:vsphere-csi-controller";
        expect(await work.kubectl("auth", "can-i", "patch", "volumeattachments", "-A", account)).toBe("yes");
      });

      test("shows no secret in a preview, a run or the state", async () => {
        const { data } = await get(work, "secret", "vsphere-config-secret", "-n", "vmware-system-csi");
        const texts = {
          firstPreview,
          run: firstRuns[1].output,
          state: (await work.succeed("stack", "export")).stdout,
        };
        const secrets = [
          "word-4711",
          ...Object.values(SECRETS).flatMap((text) => [text, btoa(text)]),
          data["csi-vsphere.conf"],
        ];
        for (const [where, text] of Object.entries(texts)) {
          expect(text, where).toContain("work-m01");
          expect(
            secrets.filter((secret) => text.includes(secret)),
            where,
          ).toEqual([]);
        }
      });

      test("follows an edit of a chart, its values and the manifests", async () => {
        edit(join(work.folder, "addons/greeter/templates/note.yaml"), (text) =>
          text.replace("first", "second"),
        );
        edit(work.stackFile, (text) => text.replace(/^\s*greeting: hello\n/m, ""));
        rmSync(join(work.folder, "addons/shop/sale.yaml"));
        const { changes } = await work.up();
        expect(changes).toEqual([
          "delete ConfigMap addon-ConfigMap/shop/sale",
          "update Release addon-greeter",
        ]);
        expect(await note()).toMatchObject({ edition: "second", greeting: "none" });
        expect(await work.kubectl("get", "configmap", "sale", "-n", "shop", "--ignore-not-found")).toBe("");
      });

      // With the kubeconfig unknown the engine can't ask the provider, and shows all that it manages as updated.
      test("previews no delete or replacement while the kubeconfig is yet to be renewed", async () => {
        work.configure({ cluster: { renew: 1 } });
        const { changes } = await work
          .preview()
          .finally(() => work.configure({ cluster: { renew: undefined } }));
        expect(changes).toContain("update Command kubeconfig");
        expect(changes.filter((change) => !change.startsWith("update "))).toEqual(["create Command prepare"]);
      });

      test("replaces a node only once its volume has left, and gives the new one its own id", async () => {
        const disk = await attach("ledger", "work-w02");
        const old = lab.vcenter.machine("work-w02").id;
        work.configure({ cluster: { replace: { "work-w02": 1 } } });
        const held = await work.pulumi("up", "--yes", "--skip-preview");
        expect(held.output).toContain("ledger would be deleted with the VM");
        expect(lab.vcenter.machine("work-w02").id).toBe(old);

        await work.kubectl("delete", "volumeattachment", "ledger");
        lab.vcenter.detachDisk("work-w02", disk);
        await work.up();
        const { id } = lab.vcenter.machine("work-w02");
        expect(id).not.toBe(old);
        expect((await nodesOf(work))["work-w02"].spec.providerID).toBe(`vsphere://${id}`);
        await expectSettled(lab, work, ...NODES);
      });

      test("refuses a destroy while a volume is attached, and has lost nothing by it", async () => {
        await attach("archive", "work-w01");
        const refused = await work.pulumi("destroy", "--yes", "--skip-preview");
        expect(refused.output).toContain("archive on work-w01");
        expect(refused.changes).toEqual(["delete Command last-volume-guard"]);
        expect(refused.exitCode).not.toBe(0);
      });

      test("is previewed with its API down", async () => {
        await Promise.all(["work-m01", "plain-m01"].map((name) => lab.kill(name)));
        expect((await work.preview("--expect-no-changes")).changes).toEqual([]);
      });
    });

    test("with dead masters and no Vault both are destroyed, and the volume is detached first", async () => {
      signal(livingPid(lab.folder.path("vault.pid")), "SIGKILL");
      await expect.poll(() => livingPid(lab.folder.path("vault.pid")), PATIENCE).toBeUndefined();
      const blind = await work.pulumi("destroy", "--yes", "--skip-preview");
      expect(blind.output).toContain("use `drover destroy`");
      expect(blind.done).toEqual([]);

      const { done } = await drover(work, "destroy", "--yes");
      expect(done.filter((line) => line.endsWith("work-w01"))).toEqual([
        "detach work-w01",
        "delete work-w01",
      ]);
      await drover(plain, "destroy", "--yes");
      expect(lab.guests()).toEqual(["jump"]);
    });
  },
);
