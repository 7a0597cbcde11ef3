import { randomBytes } from "node:crypto";
import { mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import { create as createTar } from "tar";
import { afterAll, beforeAll, expect, test } from "vitest";
import { parse } from "yaml";
import { GATEWAY } from "../../src/lab/folder.js";
import { awaitLine, startDaemon } from "../../src/lab/processes.js";
import { digestOf } from "../../src/model/digest.js";
import { type InsideOptions, type LabProject, missingLab, TestLab } from "../support/lab.js";
import { describeUnless } from "../support/needs.js";
import { FIXTURES } from "./checks.js";
import { SecretSearch, watchArguments } from "./secret-search.js";

const MASTER = "dev-m01";
const SERVER = `${GATEWAY}:3128`;
const PLACES = [
  ...["proxy", "binaries", "mirror", "repo", "prometheus", "vaultAddress", "vsphere", "cloudProvider"],
  ...["cloudInit", "kubeadm", "chartValue", "refusedValue", "manifest", "annotation", "backup", "decoy"],
  ...["kubelet", "kubeProxy", "oidc"],
];
/** Each has characters that a URL escapes, and that a label can't have. */
const SECRETS = Object.fromEntries(
  PLACES.map((place) => [place, `${place}+${randomBytes(9).toString("hex")}=`]),
);
const withLogin = (place: string, rest: string): string =>
  `http://me:${encodeURIComponent(SECRETS[place])}@${rest}`;

describeUnless(await missingLab(), "a secret is planted in every place that takes one", () => {
  const search = new SecretSearch();
  const outputs = new Map<string, string>();
  const leftovers: string[] = [];
  let lab: TestLab;
  let project: LabProject;
  let processes: ReturnType<typeof watchArguments>;
  const path = (...parts: string[]): string => lab.folder.path("secrets", ...parts);
  const saved = (...parts: string[]): string => join(project.folder, "saved", ...parts);
  const serverLog = (): string => readFileSync(path("server.log"), "utf8");

  /** Runs a command, keeps its output, and searches what it has left behind. */
  async function run(command: string, options: InsideOptions = {}) {
    const env = { TMPDIR: path("tmp"), HOME: path("tmp"), DROVER_BACKUP_PASSPHRASE: SECRETS.backup };
    const result = await lab.attempt(command.split(" "), { cwd: project.folder, env, ...options });
    outputs.set(`the output of ${command} (${outputs.size})`, result.output);
    leftovers.push(...search.inFolder(path("tmp")).map((found) => `${found} after ${command}`));
    return result;
  }

  async function succeed(command: string, options?: InsideOptions): Promise<string> {
    const { exitCode, stdout, output } = await run(command, options);
    expect(exitCode, output).toBe(0);
    return stdout;
  }

  async function fail(command: string, reason: string): Promise<void> {
    const { exitCode, output } = await run(command);
    expect(output).toContain(reason);
    expect(exitCode).not.toBe(0);
  }

  /** The value goes in on stdin, so that the test itself puts it in no argument. */
  async function plant(key: string, value: string): Promise<void> {
    await succeed(`pulumi config set --path --secret ${key}`, { input: value });
  }

  async function startServer(): Promise<void> {
    const fixtures = join(FIXTURES, "secrets");
    const logins = Object.fromEntries(PLACES.map((place) => [place, `me:${SECRETS[place]}`]));
    writeFileSync(path("logins.json"), JSON.stringify(logins));
    await createTar({ gzip: true, cwd: fixtures, file: path("note.tgz") }, ["note"]);
    await startDaemon(
      path("server"),
      lab.folder.inside([process.execPath, join(fixtures, "server.mjs"), path()]),
    );
    await awaitLine(path("server"), /^ready$/m);
  }

  async function createProject(): Promise<void> {
    const autoscale = { pods: false, rules: [{ count: "vector(2)" }] };
    const cluster = {
      masters: 1,
      nodes: undefined,
      endpoint: undefined,
      // The template has another version, so the nodes download their programs.
      kubernetesVersion: "1.33.4",
      groups: { worker: { count: 2, min: 2, max: 3, autoscale } },
      cloudProvider: { server: "vcenter.site.test", user: "k8s@vsphere.local", insecure: true },
      cloudInit: { write_files: [{ path: "/etc/agent.key", permissions: "0600" }] },
      kubeadm: { scheduler: { extraEnvs: [{ name: "TOKEN" }] } },
      oidc: { issuerUrl: `https://${SERVER}` },
      addons: [
        { name: "login", manifests: "addons/login.yaml" },
        { name: "note", chart: "note", version: "1.0.0" },
      ],
    };
    project = await lab.project({ cluster });
    // Only the stack file can hold an encrypted value, so the environment goes in there.
    const site = parse(readFileSync(join(project.folder, "environments/lab.yaml"), "utf8"));
    project.configure({ config: { "drover:env": site } });
    const secret = {
      apiVersion: "v1",
      kind: "Secret",
      metadata: { name: "login" },
      stringData: { key: SECRETS.manifest },
    };
    for (const folder of ["addons", "saved"]) mkdirSync(join(project.folder, folder));
    writeFileSync(join(project.folder, "addons/login.yaml"), JSON.stringify(secret));
    const values = {
      "env.proxy.http": withLogin("proxy", SERVER),
      "env.proxy.https": withLogin("proxy", SERVER),
      "env.registryMirrors._default": withLogin("mirror", `${GATEWAY}:8080`),
      "vsphere:password": SECRETS.vsphere,
      "cluster.cloudProvider.password": SECRETS.cloudProvider,
      "cluster.cloudInit.write_files[0].content": SECRETS.cloudInit,
      "cluster.kubeadm.scheduler.extraEnvs[0].value": SECRETS.kubeadm,
      "cluster.kubelet.staticPodURLHeader.Token[0]": SECRETS.kubelet,
      "cluster.kubeProxy.winkernel.networkName": SECRETS.kubeProxy,
      "cluster.oidc.clientId": SECRETS.oidc,
      "cluster.groups.worker.autoscale.prometheus": withLogin("prometheus", `${SERVER}/prometheus`),
      "cluster.addons[1].repo": withLogin("repo", `${SERVER}/repo`),
      "cluster.addons[1].values.token": SECRETS.chartValue,
    };
    for (const [key, value] of Object.entries(values)) await plant(key, value);
  }

  /** Runs `work` with one more secret in the stack file, and takes that back. */
  async function whilePlanted(key: string, value: string, work: () => Promise<void>): Promise<void> {
    const before = readFileSync(project.stackFile);
    await plant(key, value);
    await work().finally(() => writeFileSync(project.stackFile, before));
  }

  beforeAll(async () => {
    lab = await TestLab.up();
    processes = watchArguments(lab);
    for (const place of PLACES) search.add(place, SECRETS[place]);
    search.add("the Vault token", lab.folder.read(lab.folder.operatorTokenFile).trim());
    mkdirSync(path("tmp"), { recursive: true });
    await startServer();
    await createProject();
  });
  afterAll(async () => {
    processes?.stop();
    await lab?.down();
  });

  test("a download fails, and then the cluster is made with every login in use", async () => {
    await plant("env.binariesUrl", withLogin("binaries", "files.site.test/binaries/mistyped"));
    await fail("pulumi up --yes --skip-preview", "Can't download http://files.site.test/");
    await plant("env.binariesUrl", withLogin("binaries", "files.site.test/binaries"));
    await succeed("drover up --yes");
    expect(serverLog()).toMatch(/^200 binaries .*kubelet$/m);
    expect(serverLog()).toMatch(/^200 repo \/note.tgz$/m);

    writeFileSync(saved("roster.json"), await succeed("drover output roster --json"));
    await succeed("drover kubeconfig --output kubeconfig");
    const file = join(project.folder, "kubeconfig");
    expect(statSync(file).mode & 0o777).toBe(0o600);
    const key = atob(parse(readFileSync(file, "utf8")).users[0].user["client-key-data"]);
    search.add("the admin's key", key.split("\n")[2]);
    const stored = await project.kubectl("get", "secrets", "note", "login", "-o", "jsonpath={..data}");
    expect(search.inText("the API", stored)).toEqual(["chartValue in the API", "manifest in the API"]);
  });

  test.each([
    "pulumi preview --diff",
    "pulumi refresh --yes --skip-preview --run-program",
    "drover preview --json --save saved/review.json",
    "drover plan -f Pulumi.dev.yaml --roster saved/roster.json --markdown",
    "drover config show",
    "drover events",
    `drover logs ${MASTER} --lines 5000`,
    "drover backup saved/backup.age",
  ])("%s succeeds", (command) => succeed(command));

  test("drover doctor names the cloud provider's pods, whose images the lab lacks", async () => {
    const { exitCode, stdout } = await run("drover doctor");
    expect([exitCode, stdout.match(/^failed .*/gm)]).toEqual([1, ["failed  cluster"]]);
    expect(stdout).toContain("vsphere-csi-node");
  });

  test("Prometheus fails a query of drover watch", async () => {
    const stop = new AbortController();
    const onLine = (line: string) => line.includes("Prometheus at") && stop.abort();
    await succeed("drover watch --dry-run --no-listen", {
      cancelSignal: stop.signal,
      onLine,
      timeout: 120_000,
    });
    expect(serverLog()).toMatch(/^500 prometheus/m);
  });

  test("a secret is refused where it would be stored in the clear", async () => {
    await whilePlanted("cluster.master.annotations.owner", SECRETS.annotation, async () => {
      await fail("pulumi up --yes --skip-preview", "annotations.owner");
    });
    await whilePlanted("env.vaultAddress", withLogin("vaultAddress", SERVER), async () => {
      await fail("pulumi preview", "vaultAddress");
    });
  });

  test("the API refuses a chart's secret value, and quotes it", async () => {
    await whilePlanted("cluster.addons[1].values.label", SECRETS.refusedValue, async () => {
      await fail("pulumi up --yes --skip-preview", "Invalid value");
      await fail("drover up --yes", "Invalid value");
    });
  });

  test("guestinfo has only cloudInit, which can come no other way", () => {
    const { extraConfig } = lab.vcenter.machines.all()[0].settings;
    const found = Object.entries<string>(extraConfig).flatMap(([key, value]) =>
      search.inText(key, extraConfig[`${key}.encoding`] ? gunzipSync(Buffer.from(value, "base64")) : value),
    );
    expect(found).toEqual(["cloudInit in guestinfo.userdata"]);
    search.add("the packed userdata", extraConfig["guestinfo.userdata"].slice(100, 160));
  });

  test("none is in a file that any user of a node can read", async () => {
    const decoy = `cat >/var/tmp/open; install -m 600 /var/tmp/open /var/tmp/closed`;
    await lab.console(MASTER, `umask 022; ${decoy}`, btoa(`me:${SECRETS.decoy}`));
    expect(await search.inGuest(lab, MASTER)).toEqual(["decoy in /var/tmp/open"]);
    expect(await search.inGuest(lab, "dev-w01")).toEqual([]);

    const files =
      "/etc/drover/proxy.env /etc/containerd/certs.d/_default/hosts.toml /etc/agent.key /etc/drover/kubeadm.yaml /var/lib/kubelet/config.yaml /etc/kubernetes/drover/*";
    expect(search.inText("root's files", await lab.console(MASTER, `cat ${files}`))).toEqual(
      ["proxy", "mirror", "cloudInit", "kubeadm", "kubelet", "kubeProxy", "oidc"].map(
        (name) => `${name} in root's files`,
      ),
    );
  });

  test("the roster has no plain digest against which one could be guessed", async () => {
    const { env, cluster } = JSON.parse(
      (await project.drover("config", "show", "--json", "--show-secrets")).stdout,
    );
    const roster = readFileSync(saved("roster.json"), "utf8");
    for (const setting of [env.proxy, env.registryMirrors, cluster.master.cloudInit, cluster.kubeadm]) {
      expect(search.inText("the setting", JSON.stringify(setting))).toHaveLength(1);
      expect(roster).not.toContain(digestOf(setting));
    }
  });

  test("after a destroy none is in the state, its history, the roster, a review or a backup", async () => {
    await succeed("drover destroy --yes");
    const state = lab.folder.path("state");
    expect(readdirSync(join(state, ".pulumi"))).toEqual(expect.arrayContaining(["history", "backups"]));
    expect([...search.inFolder(state), ...search.inFolder(saved())]).toEqual([]);
  });

  test("no command left one in TMPDIR or HOME", () => {
    expect(readdirSync(path("tmp"))).toContain("drover-0");
    expect(leftovers).toEqual([]);
  });

  test("none is in any command's output", () => {
    expect([...outputs].flatMap(([place, text]) => search.inText(place, text))).toEqual([]);
  });

  test("none was in the arguments of a process, here or on a node", async () => {
    await lab.run(["sh", "-c", "sleep 2; true", SECRETS.decoy]);
    const lines = [...processes.seen];
    expect(lines).toContainEqual(expect.stringMatching(/^curl .*files\.site\.test/));
    expect(lines).toContainEqual(expect.stringMatching(/^ssh /));
    expect(lines.flatMap((line) => search.inText(line, line))).toEqual([
      expect.stringMatching(/^decoy in sh -c/),
    ]);
  });

  test("the search of a folder finds a secret in each of its forms", () => {
    const { decoy } = SECRETS;
    const forms = [
      decoy,
      withLogin("decoy", "host"),
      ...["a", "ab", "abc"].map((user) => btoa(`${user}:${decoy}`)),
    ];
    const folder = path("forms");
    mkdirSync(join(folder, "deep"), { recursive: true });
    for (const [place, form] of forms.entries()) writeFileSync(join(folder, "deep", String(place)), form);
    expect(search.inFolder(folder).sort()).toEqual(forms.map((_, place) => `decoy in deep/${place}`));
  });
});
