import { afterAll, beforeAll, expect, test } from "vitest";
import { type LabProject, missingLab, TestLab } from "../support/lab.js";
import { describeUnless } from "../support/needs.js";
import { bootIdsOf, drover, expectSettled, get, nodesOf, PATIENCE } from "./checks.js";

const RACK = { type: "cluster", name: "Rack A", datastore: "vsan", weight: 2 };
const HOST = { type: "host", name: "esx1.lab.test", datastore: "local1", weight: 1 };

describeUnless(await missingLab(), "masters come and go, and are reconfigured", () => {
  let lab: TestLab;
  let project: LabProject;
  const failingUp = async () => {
    const run = await project.pulumi("up", "--yes", "--skip-preview");
    expect(run.exitCode).not.toBe(0);
    return run.output;
  };

  beforeAll(async () => {
    lab = await TestLab.up();
    const overrides = {
      "dev-w02": {
        podCIDR: "10.244.200.0/24",
        providerID: "example://w02",
        externalAddresses: ["192.0.2.7"],
        hostnames: ["shop.lab.test"],
        allocatable: { cpu: "1500m", memory: "3Gi" },
        labels: { shop: "yes" },
      },
    };
    project = await lab.project({ cluster: { masters: 1, nodes: 3, overrides } });
    await project.up();
  });
  afterAll(() => lab?.down());

  test("a node's overrides are on its Node, and its kubelet leaves them there", async () => {
    await lab.console("dev-w02", "systemctl restart kubelet");
    const startedAt = Date.now();
    const heartbeat = async () =>
      Date.parse((await get(project, "node", "dev-w02")).status.conditions.at(-1).lastHeartbeatTime);
    await expect.poll(heartbeat, PATIENCE).toBeGreaterThan(startedAt - 1000);
    const { metadata, spec, status } = await get(project, "node", "dev-w02");
    expect(metadata.labels.shop).toBe("yes");
    expect(spec).toMatchObject({ podCIDR: "10.244.200.0/24", providerID: "example://w02" });
    expect(spec.taints).toBeUndefined();
    expect(status.allocatable).toMatchObject({
      cpu: "1500m",
      memory: expect.stringMatching(/^(3Gi|3145728Ki)$/),
    });
    expect(status.addresses.map(({ address }) => address).sort()).toEqual([
      "10.77.0.42",
      "192.0.2.7",
      "dev-w02",
      "shop.lab.test",
    ]);
  });

  test("the only master is not replaced, even by --replace", async () => {
    const urn =
      "urn:pulumi:dev::drover::drover:index:Cluster$drover:index:Node$vsphere:index/virtualMachine:VirtualMachine::dev-m01";
    const { output, done } = await project.pulumi("up", "--yes", "--skip-preview", "--replace", urn);
    expect(output).toContain("dev-m01 is the only master");
    expect(done).toEqual([]);
  });

  test("1 grows to 3, with no token left from the first day", async () => {
    await project.kubectl("delete", "secrets", "-n", "kube-system", "--all");
    await drover(project, "scale", "master", "3", "--yes");
    await expectSettled(lab, project, "m01", "m02", "m03", "w01", "w02");
  });

  test("a flag that breaks the API server stops at the first master, and is mended by taking it back", async () => {
    const kubeadm = { apiServer: { extraArgs: [{ name: "no-such-flag", value: "1" }] } };
    project.configure({ cluster: { kubeadm, timeouts: { ready: "25s" } } });
    const output = await failingUp();
    expect(output).toMatch(/dev-m01: registration failed/);
    expect(output).toContain("unknown flag: --no-such-flag");
    expect(await lab.console("dev-m02", "cat /etc/kubernetes/manifests/kube-apiserver.yaml")).not.toContain(
      "no-such-flag",
    );

    project.configure({ cluster: { kubeadm: undefined, timeouts: undefined } });
    await project.up();
    expect(await lab.console("dev-m01", "curl -sk https://127.0.0.1:6443/readyz")).toBe("ok");
  });

  test("API server flags, certificate names, kubelet and kube-proxy settings reach running nodes", async () => {
    const before = bootIdsOf(await nodesOf(project));
    project.configure({
      cluster: {
        kubeadm: { apiServer: { extraArgs: [{ name: "event-ttl", value: "3h" }] } },
        certSANs: ["api.lab.test"],
        kubelet: { maxPods: 77 },
        kubeProxy: { conntrack: { maxPerCore: 0 }, metricsBindAddress: "127.0.0.1:10299" },
      },
    });
    await project.up();
    for (const name of ["dev-m01", "dev-m03"]) {
      expect(await lab.console(name, "cat /proc/[0-9]*/cmdline 2>/dev/null | tr '\\0' ' '; true")).toContain(
        "--event-ttl=3h",
      );
      const served =
        "openssl s_client -connect 127.0.0.1:6443 </dev/null 2>/dev/null | openssl x509 -noout -ext subjectAltName";
      expect(await lab.console(name, served)).toContain("DNS:api.lab.test");
    }
    const nodes = await nodesOf(project);
    expect(Object.values(nodes).map(({ status }) => status.capacity.pods)).toEqual(Array(5).fill("77"));
    expect(await lab.console("dev-w01", "curl -s http://127.0.0.1:10299/proxyMode")).toBe("iptables");
    expect(bootIdsOf(nodes)).toEqual(before);
    await expectSettled(lab, project, "m01", "m02", "m03", "w01", "w02");
  });

  test("--replace on two masters' VMs at once takes one after the other", async () => {
    const prefix =
      "urn:pulumi:dev::drover::drover:index:Cluster$drover:index:Node$vsphere:index/virtualMachine:VirtualMachine::";
    const { done, output } = await project.up(
      "--replace",
      `${prefix}dev-m01`,
      "--replace",
      `${prefix}dev-m02`,
    );
    expect(done.filter((line) => !line.includes("rule"))).toEqual([
      "delete dev-m01",
      "clone dev-m01",
      "delete dev-m02",
      "clone dev-m02",
    ]);
    expect(output.indexOf("[dev-m01] ready")).toBeGreaterThan(0);
    expect(output.indexOf("[dev-m01] ready")).toBeLessThan(output.indexOf("[dev-m02] draining"));
    expect(await lab.console("dev-m01", "cat /etc/kubernetes/manifests/kube-apiserver.yaml")).toContain(
      "--event-ttl=3h",
    );
    await expectSettled(lab, project, "m01", "m02", "m03", "w01", "w02");
  });

  test("with one master dead, another is not restarted", async () => {
    await lab.vcenter.killHost("esx1.lab.test");
    project.configure({ cluster: { master: { memory: "5Gi" } } });
    const output = await failingUp();
    project.configure({ cluster: { master: undefined } });
    expect(output).toContain("etcd would lose quorum, as dev-m02 is not healthy");
  });

  test("a lost pool's nodes are evicted and abandoned, and made up for elsewhere", async () => {
    project.configure({ env: { pools: [RACK, { ...HOST, lost: true }] }, cluster: { overrides: undefined } });
    const { done } = await project.up();
    expect(done.filter((line) => !line.includes("rule")).sort()).toEqual(["clone dev-m04", "clone dev-w03"]);
    // The older comes first.
    expect((await project.outputs()).roster.cluster.abandoned.map(({ name }) => name)).toEqual([
      "dev-w02",
      "dev-m02",
    ]);
    await expectSettled(lab, project, "m01", "m03", "m04", "w01", "w03");
  });

  test("3 grow to 5, and shrink to 1", async () => {
    project.configure({ cluster: { masters: 5, nodes: 7 } });
    await project.up();
    await expectSettled(lab, project, "m01", "m03", "m04", "m05", "m06", "w01", "w03");
    project.configure({ cluster: { masters: 1, nodes: 3 } });
    await project.up();
    await expectSettled(lab, project, "m01", "w01", "w03");
  });
});
