import { readFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { parse } from "yaml";
import { awaitLine, startDaemon } from "../../src/lab/processes.js";
import { run } from "../../src/lab/shell.js";
import { type LabProject, missingLab, TestLab } from "../support/lab.js";
import { describeUnless } from "../support/needs.js";
import {
  drover,
  expectNewPodsToWork,
  expectSettled,
  FIXTURES,
  fetchFrom,
  get,
  PATIENCE,
  refusedUp,
  startPod,
} from "./checks.js";

const extras = { services: true };
const REGISTRY = "10.77.0.1:8443";
const PASSWORD = "open sesame";
const NEAR = { type: "cluster", name: "Rack A", datastore: "vsan" };
const far = (subnet: string) => ({ ...NEAR, name: "Rack B", network: { name: "VLAN 21", subnet } });

describeUnless(await missingLab(extras), "a cluster that grows into a rack on another subnet", () => {
  let lab: TestLab;
  let project: LabProject;
  let old: string;

  beforeAll(async () => {
    lab = await TestLab.up(extras);
    const [key, cert, servers] = ["racks.key", "racks.crt", "racks"].map((name) => lab.folder.path(name));
    await run([
      ...[
        "openssl",
        "req",
        "-x509",
        "-newkey",
        "ec",
        "-pkeyopt",
        "ec_paramgen_curve:P-256",
        "-nodes",
        "-subj",
        "/CN=site",
      ],
      ...["-addext", "subjectAltName=IP:10.77.0.1", "-keyout", key, "-out", cert],
    ]);
    await startDaemon(
      servers,
      lab.folder.inside([process.execPath, join(FIXTURES, "racks.mjs"), key, cert, `pull:${PASSWORD}`]),
    );
    await awaitLine(servers, /^ready$/m);
    project = await lab.project({
      cluster: { masters: 1, nodes: 3, endpoint: undefined, externalEndpoint: "10.77.0.1" },
      env: { pools: [NEAR], caCertificates: [readFileSync(cert, "utf8")] },
    });
    await project.up();
    old = await startPod(project, "old", "dev-w01");
  });
  afterAll(() => lab?.down());

  test("gets a master and a worker there, whose pods talk to the others through a router that knows no pod range", async () => {
    const loadBalancer = { addresses: ["10.77.1.200"] };
    project.configure({
      cluster: { masters: 2, nodes: 5, loadBalancer },
      env: { pools: [NEAR, far("10.77.1.0/24")] },
    });
    expect((await drover(project, "up", "--yes")).output).not.toContain("draining");
    await expectSettled(lab, project, "m01", "m02", "w01", "w02", "w03");
    const across = await startPod(project, "across", "dev-w03");
    await expect.poll(() => fetchFrom(project, "old", across), PATIENCE).toBe("across");
    await expect.poll(() => fetchFrom(project, "across", old), PATIENCE).toBe("old");
    await expectNewPodsToWork(project, "dev-w03", "far");
    expect(await lab.run(["ip", "route"])).not.toContain("10.244.");
    expect(await lab.console("dev-w02", `ip route get ${old}`)).toContain("via 10.77.0.41 dev ens192");
    expect(await lab.console("dev-m02", `ip route get ${old}; hostname -I`)).toMatch(
      /dev flannel\.1.*10\.77\.1\.22/s,
    );
    expect((await drover(project, "status")).output).toContain("Healthy");
  });

  test("carries full packets from a pod that is older than the tunnel", async () => {
    await project.kubectl("exec", "old", "--", "sh", "-c", "head -c 1000000 /dev/zero >/tmp/large");
    expect(
      await project.kubectl(
        "exec",
        "across",
        "--",
        "sh",
        "-c",
        `timeout 20 wget -qO- http://${old}/large | wc -c`,
      ),
    ).toBe("1000000");
  });

  test("answers for a Service's address from that subnet", async () => {
    await project.kubectl("expose", "pod", "old", "--port=80", "--type=LoadBalancer");
    await expect
      .poll(() => lab.run(["curl", "-sS", "-m", "1", "http://10.77.1.200"]).catch(String), PATIENCE)
      .toBe("old");
  });

  test("refuses a mistyped subnet, and has nothing to do once it is put back", async () => {
    project.configure({ cluster: { loadBalancer: undefined }, env: { pools: [NEAR, far("10.77.11.0/24")] } });
    expect(await refusedUp(project)).toContain("dev-m02, dev-w03 would lie outside its subnet");
    project.configure({
      cluster: { loadBalancer: { addresses: ["10.77.1.200"] } },
      env: { pools: [NEAR, far("10.77.1.0/24")] },
    });
    await project.preview("--expect-no-changes");
  });

  test("pulls from a private registry once its login is right, with nothing restarted", async () => {
    const site = parse(readFileSync(join(project.folder, "environments/lab.yaml"), "utf8"));
    project.configure({
      config: { "drover:env": { ...site, registryLogins: { [REGISTRY]: { user: "pull" } } } },
    });
    const stateWith = async (password: string, name: string) => {
      await project.succeed(
        "config",
        "set",
        "--path",
        "--secret",
        `env.registryLogins["${REGISTRY}"].password`,
        password,
      );
      const { output } = await drover(project, "up", "--yes", "--max-risk", "low");
      expect(output + (await project.succeed("stack", "export")).stdout).not.toContain(password);
      await project.kubectl(
        "run",
        name,
        `--image=${REGISTRY}/private/shop:1`,
        "--image-pull-policy=Always",
        "--restart=Never",
        "--",
        "true",
      );
      return async () =>
        JSON.stringify((await get(project, "pod", name)).status.containerStatuses?.[0].state);
    };
    await expect.poll(await stateWith("mistyped one", "refused"), PATIENCE).toMatch(/ErrImagePull/);
    await expect.poll(await stateWith(PASSWORD, "pulled"), PATIENCE).toMatch(/Completed/);
    expect(await lab.console("dev-w01", `stat -c %a /etc/containerd/certs.d/${REGISTRY}/hosts.toml`)).toBe(
      "600",
    );
  });

  test("gives the rack up again", async () => {
    await project.kubectl("delete", "pod", "across", "refused", "pulled");
    project.configure({
      cluster: { masters: 1, nodes: 3, remove: ["dev-m02", "dev-w03"], loadBalancer: undefined },
      config: { "drover:env": "lab" },
    });
    await project.up();
    project.configure({ env: { pools: [NEAR] } });
    await project.up();
    await project.kubectl(
      "rollout",
      "status",
      "--namespace=kube-system",
      "daemonset/flannel",
      "--timeout=120s",
    );
    await expectNewPodsToWork(project, "dev-w02", "near");
    await expectSettled(lab, project, "m01", "w01", "w02");
    expect(await lab.console("dev-w01", "ls /etc/containerd/certs.d/*/hosts.toml")).not.toContain(REGISTRY);
  });
});
