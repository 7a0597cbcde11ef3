import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { parse } from "yaml";
import { InputError } from "../../src/model/errors.js";
import { KUBERNETES_TYPES } from "../../src/model/kubernetes-types.js";
import { planCluster } from "../../src/plan/index.js";
import { apiServerDefaults } from "../../src/render/api-server.js";
import { userdata } from "../../src/render/guestinfo.js";
import { clusterConfiguration } from "../../src/render/kubeadm.js";
import { kubeletFiles } from "../../src/render/kubelet.js";
import { problemsOf } from "../support/problems.js";
import { specWith } from "../support/specs.js";
import { stackOf } from "./stacks.js";

const OIDC = { issuerUrl: "https://login.example.com", clientId: "kubernetes", usernameClaim: "name" };
const flag = (part: string, name: string, value: unknown) => {
  const flags = { extraArgs: [{ name, value }] };
  return { kubeadm: part === "etcd" ? { etcd: { local: flags } } : { [part]: flags } };
};

/** What a master of that cluster is given. */
function rendered(cluster) {
  const spec = specWith(cluster);
  const [record] = planCluster(spec, undefined).roster.nodes;
  const trust = { principal: "p", userAuthorities: ["ca"], firstContactKey: "key" };
  return {
    kubeadm: clusterConfiguration(spec, "1.34.3"),
    logins: JSON.parse(apiServerDefaults(spec, "1.34.3").files[1].content),
    kubelet: JSON.parse(kubeletFiles(spec, record, 0)[0].content),
    boot: parse(
      userdata({ environment: spec.environment, group: spec.groups[0], record }, trust, {
        network: "",
        setClock: "",
      }),
    ),
  };
}

describe("a passed-on setting", () => {
  it.each([
    ["kubelet.max-pods", "Did you mean maxPods?", { kubelet: { "max-pods": 50 } }],
    ["worker.kubelet.maxPodz", "Did you mean maxPods?", { worker: { kubelet: { maxPodz: 200 } } }],
    ["kubeadm.apiserver", "Did you mean apiServer?", { kubeadm: { apiserver: { certSANs: ["a"] } } }],
    ["kubeProxy.ipvs.strictArp", "Did you mean strictARP?", { kubeProxy: { ipvs: { strictArp: true } } }],
    [
      "kubelet.singleProcessOOMKill",
      "needs 1.32",
      { kubernetesVersion: "1.31.9", kubelet: { singleProcessOOMKill: true } },
    ],
    ["kubelet.maxPods", "a whole number", { kubelet: { maxPods: "many" } }],
    ["kubelet.imageMaximumGCAge", "such as 1h30m", { kubelet: { imageMaximumGCAge: "7d" } }],
    ["kubelet.healthzPort", "write 10248", { kubelet: { healthzPort: 0 } }],
    ["kubeadm.apiServer.extraArgs.0", "write 6443", flag("apiServer", "--secure_port", 443)],
    ["kubeadm.apiServer.extraArgs.0", "Write them apart", flag("apiServer", "--v=2", "")],
    [
      "kubeadm.apiServer.extraArgs",
      "take oidc out",
      { oidc: OIDC, ...flag("apiServer", "oidc-required-claim", "a=b") },
    ],
    [
      "kubeadm.controllerManager.extraArgs",
      "podNetwork: none",
      flag("controllerManager", "allocate-node-cidrs", false),
    ],
    [
      "kubeadm.etcd.local.extraEnvs.0",
      "as wal-dir",
      { kubeadm: { etcd: { local: { extraEnvs: [{ name: "ETCD_WAL_DIR" }] } } } },
    ],
    ["kubeProxy", "Take it out", { kubeadm: { proxy: { disabled: true } }, kubeProxy: { mode: "ipvs" } }],
    [
      "kubeadm.scheduler.extraVolumes.1",
      "its own",
      {
        kubeadm: {
          scheduler: {
            extraVolumes: ["/a", "/b"].map((mountPath) => ({ name: "a", hostPath: "/a", mountPath })),
          },
        },
      },
    ],
    ["cloudInit.users", "Write a list", { cloudInit: { users: "default" } }],
    ["cloudInit.power_state.mode", "write reboot", { cloudInit: { power_state: { mode: "poweroff" } } }],
    [
      "cloudInit.write_files.0",
      "sshd_config.d",
      { cloudInit: { write_files: [{ path: "/etc/ssh/sshd_config" }] } },
    ],
  ])("%s is refused with its line, and: %s", (key, remedy, cluster) => {
    expect(problemsOf(() => stackOf(cluster).plan())).toMatchObject([
      { key: `cluster.${key}`, line: expect.any(Number), remedy: expect.stringContaining(remedy) },
    ]);
  });

  it("is taken on trust in a version that is newer than the types", () => {
    expect(rendered({ kubernetesVersion: "1.99.0", kubelet: { future: 1 } }).kubelet.future).toBe(1);
  });

  it("gets the type that Kubernetes reads", () => {
    const kubelet = {
      kubeReserved: { cpu: 1 },
      clusterDNS: "10.96.0.10",
      logging: { verbosity: "2" },
      failSwapOn: "no",
    };
    expect(rendered({ kubelet }).kubelet).toMatchObject({
      kubeReserved: { cpu: "1" },
      clusterDNS: ["10.96.0.10"],
      logging: { verbosity: 2 },
      failSwapOn: false,
    });
    const { apiServer } = rendered(flag("apiServer", "--audit-log-maxage", 7)).kubeadm;
    expect(apiServer.extraArgs.filter(({ name }) => name.includes("maxage"))).toEqual([
      { name: "audit-log-maxage", value: "7" },
    ]);
  });

  it("changes nothing when it is empty", () => {
    for (const empty of [null, ""]) {
      const cluster = {
        cloudInit: { users: empty, write_files: empty },
        kubeadm: { apiServer: { extraVolumes: empty } },
      };
      expect(rendered(cluster)).toEqual(rendered({}));
    }
  });

  it("asks for no prefix by a hyphen", () => {
    const [{ claimMappings }] = rendered({ oidc: { ...OIDC, usernamePrefix: "-" } }).logins.jwt;
    expect(claimMappings.username).toEqual({ claim: "name", prefix: "" });
  });
});

describe("whatever is merged over drover's own configuration", () => {
  const AUDIT = "/var/log/kubernetes/audit";
  const oneOf = (words: string) => fc.constantFrom(...words.split(/\s+/));
  const some = (fields: Record<string, fc.Arbitrary<unknown>>) =>
    fc
      .subarray(Object.keys(fields), { maxLength: Math.min(2, Object.keys(fields).length) })
      .chain((names) => fc.record(Object.fromEntries(names.map((name) => [name, fields[name]]))));
  const single = fc.oneof(
    oneOf(
      "true false 0 443 6443 10248 10257 10259 0.0.0.0 127.0.0.1 10.20.0.9 RBAC Node,RBAC systemd cgroupfs 1h /x",
    ),
    fc.constantFrom(true, false, 0, 1, 10248),
  );
  const junk = fc.constantFrom(null, "", "text", 1, [], {}, [null], [{}], { a: 1 });
  const orJunk = (usual: fc.Arbitrary<unknown>) =>
    fc.oneof({ arbitrary: usual, weight: 5 }, { arbitrary: junk, weight: 1 });
  const listOf = (item: fc.Arbitrary<unknown>) => orJunk(fc.array(item, { minLength: 1, maxLength: 2 }));
  const component = some({
    extraArgs: listOf(
      fc.record({
        name: fc
          .tuple(
            oneOf(" -- "),
            oneOf(
              "v profiling audit-log-maxage secure-port secure_port bind-address anonymous-auth authorization-mode oidc-issuer-url authentication-config client-ca-file leader-elect name force-new-cluster",
            ),
          )
          .map((parts) => parts.join("")),
        value: single,
      }),
    ),
    extraVolumes: listOf(
      fc.record({
        name: oneOf("a b c d drover drover-audit k8s-certs"),
        hostPath: oneOf("/a"),
        mountPath: oneOf(`/a /b /c ${AUDIT} /etc/kubernetes/drover /etc/kubernetes/pki/`),
        readOnly: fc.boolean(),
      }),
    ),
    certSANs: listOf(oneOf("a.example.com 127.0.0.1")),
  });
  const anyOf = (kind: string) =>
    fc.dictionary(fc.constantFrom(...Object.keys(KUBERNETES_TYPES[kind].fields)), orJunk(single), {
      maxKeys: 1,
    });
  const merged = fc.oneof(
    fc.record({
      kubeadm: some({
        apiServer: orJunk(component),
        controllerManager: component,
        scheduler: component,
        etcd: orJunk(fc.record({ local: orJunk(component) })),
      }),
    }),
    fc.record({ kubeadm: anyOf("kubeadm") }),
    fc.record({ kubelet: anyOf("kubelet") }),
    fc.record({
      cloudInit: some({
        users: listOf(
          fc.oneof(oneOf("default drover"), fc.record({ name: oneOf("drover pat"), sudo: single })),
        ),
        write_files: listOf(
          fc.record({
            path: oneOf("/a /b /etc/ssh/drover/user_ca.pub /etc/ssh//sshd_config.d/00-drover.conf"),
          }),
        ),
        ssh_genkeytypes: listOf(oneOf("rsa ed25519")),
        hostname: junk,
        fqdn: single,
      }),
    }),
  );

  /** What kubeadm and the kubelet use where nothing else is given, and what else would do. */
  const NEEDED = {
    apiServer: {
      "secure-port": /^6443$/,
      "bind-address": /^0\.0\.0\.0$/,
      "anonymous-auth": /^(true|1)$/,
      "authorization-mode": /^Node,RBAC$/,
      "client-ca-file": /ca\.crt$/,
      "authentication-config": /drover\/authentication/,
    },
    controllerManager: {
      "secure-port": /^10257$/,
      "bind-address": /^(0\.0\.0\.0|127\.0\.0\.1)$/,
      "leader-elect": /^(true|1)$/,
    },
    scheduler: { "secure-port": /^10259$/, "leader-elect": /^(true|1)$/ },
    etcd: { name: /^$/, "force-new-cluster": /^(false|0)$/ },
  };
  const KUBELET = {
    healthzPort: 10248,
    cgroupDriver: "systemd",
    registerNode: true,
    rotateCertificates: true,
    enableServer: true,
    address: "0.0.0.0",
    staticPodPath: undefined,
    clusterDomain: undefined,
    registerWithTaints: undefined,
  };

  it("keeps all that drover relies on, or is refused", () => {
    const plain = rendered({ oidc: OIDC });
    const verdicts = { kept: 0, refused: 0 };
    const check = (cluster) => {
      let result: typeof plain;
      try {
        result = rendered({ oidc: OIDC, ...JSON.parse(JSON.stringify(cluster)) });
      } catch (error) {
        if (!(error instanceof InputError)) throw error;
        return void verdicts.refused++;
      }
      verdicts.kept++;
      const { kubeadm, kubelet, boot, logins } = result;
      const { apiServer, controllerManager, scheduler, etcd, ...own } = plain.kubeadm;
      expect(kubeadm).toMatchObject(own);
      // The API server refuses to be told of anonymous callers by both a flag and the file.
      const hasFlag = kubeadm.apiServer.extraArgs.some(({ name }) => name === "anonymous-auth");
      expect(logins).toEqual({ ...plain.logins, ...(hasFlag && { anonymous: undefined }) });
      expect([kubeadm.certificatesDir, kubeadm.etcd.external]).toEqual([undefined, undefined]);
      for (const [part, needed] of Object.entries(NEEDED)) {
        for (const { name, value } of (kubeadm[part].local ?? kubeadm[part]).extraArgs) {
          expect(name).toMatch(/^[a-z]/);
          expect(value).toMatch(needed[name.replaceAll("_", "-")] ?? /^/);
        }
      }
      const names = (flags) => flags.map(({ name }) => name);
      expect(names(kubeadm.apiServer.extraArgs)).toEqual(expect.arrayContaining(names(apiServer.extraArgs)));
      expect(kubeadm.apiServer.certSANs).toContain("127.0.0.1");
      // kubeadm keeps the last volume of each name.
      const volumes = [...new Map(kubeadm.apiServer.extraVolumes.map((each) => [each.name, each])).values()];
      const at = (path: string) => volumes.filter(({ mountPath }) => mountPath.replace(/\/$/, "") === path);
      expect([at("/etc/kubernetes/drover"), at("/etc/kubernetes/pki")]).toEqual([
        [apiServer.extraVolumes[0]],
        [],
      ]);
      expect(at(AUDIT).map(({ readOnly }) => !readOnly)).toEqual([true]);
      for (const [field, value] of Object.entries(KUBELET)) expect(kubelet[field] ?? value).toBe(value);

      expect([boot.hostname, boot.fqdn]).toEqual([plain.boot.hostname, plain.boot.fqdn]);
      expect(boot.users.filter((user) => (user?.name ?? user) === "drover")).toMatchObject(plain.boot.users);
      expect(boot.write_files.filter(({ path }) => path.includes("drover"))).toEqual(plain.boot.write_files);
      expect(boot.ssh_genkeytypes.filter((type) => type === "ed25519")).toHaveLength(1);
    };
    fc.assert(fc.property(merged, check), {
      numRuns: 2000,
      seed: 1,
      examples: [[flag("apiServer", "anonymous-auth", true)]],
    });
    expect(Math.min(verdicts.kept, verdicts.refused)).toBeGreaterThan(400);
  });
});
