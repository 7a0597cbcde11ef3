import { gzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { runTrial } from "../../src/registration/parts/trial.js";
import { localNode } from "../support/local-node.js";

const MASTER = {
  "/etc/kubernetes/manifests/etcd.yaml": "",
  "/etc/kubernetes/manifests/kube-apiserver.yaml": "    - --advertise-address=192.0.2.21\n",
  "/etc/kubernetes/manifests/kube-controller-manager.yaml": "old",
  "/etc/kubernetes/manifests/kube-scheduler.yaml": "old",
};
const CUT_OWN_CALLS = "ss -K state established dst 192.0.2.21:6443";
const CUT_WATCHES = "ss -K state established sport = :6443";
const EMPTY_ARCHIVE = gzipSync(Buffer.alloc(1024)).toString("base64");
const LOOKS = '$(grep -c 2379 "$ROOT/calls")';

/**
 * Nothing listens on the ports in `closed`. The stand-in for kubeadm writes the manifest of `replaces` anew, and ends after
 * that many `looks` at the ports, which come twice a second.
 */
async function upgrade({ closed = [] as number[], replaces = "", looks = 3 }) {
  const kubeadm = `until ((${LOOKS} >= 1)); do sleep 0.1; done
    [[ -z "${replaces}" ]] || echo new >"$ROOT/etc/kubernetes/manifests/${replaces}.yaml"
    last=$((${LOOKS} + ${looks}))
    until ((${LOOKS} >= last)); do sleep 0.1; done`;
  const ss = `[[ " ${closed.join(" ")} " == *" \${4#:} "* ]] || echo LISTEN`;
  const { host, calls } = localNode({ kubeadm, ss, kubectl: "" }, MASTER);
  await host.script("upgrade", { NAME: "prod-m01", VERSION: "1.34.3", FIRST: false, IGNORED: "" });
  return calls().filter((call) => /^(ss -K|kubectl)/.test(call));
}

test("while a master's etcd is down in an upgrade, its own calls to its API server are cut", async () => {
  expect(new Set(await upgrade({ closed: [2379] }))).toEqual(new Set([CUT_OWN_CALLS]));
});

test("an API server that has stopped listening loses its last connections", async () => {
  expect(new Set(await upgrade({ closed: [6443], looks: 16 }))).toEqual(new Set([CUT_WATCHES]));
});

test("while all listen, nothing is cut or woken", async () => {
  expect(await upgrade({ replaces: "kube-scheduler", looks: 16 })).toEqual([]);
});

test("of the pods that are down, only one with a new manifest is woken", async () => {
  const calls = await upgrade({ closed: [10257, 10259], replaces: "kube-scheduler" });
  expect(new Set(calls.map((call) => / patch pod (\S+)/.exec(call)?.[1]))).toEqual(
    new Set(["kube-scheduler-prod-m01"]),
  );
});

test("a renewal ends the same waits", async () => {
  // The old API server is back only once it has lost its connections, and the scheduler once it has been woken.
  const programs = {
    ss: "[[ $4 == :6443 || $4 == :10259 ]] || echo LISTEN",
    curl: `case \${*: -1} in
      *6443*) grep -q "^${CUT_WATCHES}" "$ROOT/calls" ;;
      *10259*) grep -q "patch pod kube-scheduler-prod-w01" "$ROOT/calls" ;;
    esac`,
    ctr: 'id=$(cat "$ROOT"/etc/kubernetes/manifests/*.yaml | cksum | cut -d" " -f1); [[ $3 == tasks ]] && echo "$id 1 RUNNING" || echo "$id"',
    kubeadm: "echo v1.34.3",
    kubectl: "",
    openssl: "",
  };
  const manifests = Object.fromEntries(
    Object.entries(MASTER).map(([path, text]) => [path, `${text}\n  labels:\n`]),
  );
  const { host, calls } = localNode(programs, { ...manifests, "/etc/drover/kubeadm.yaml": "" });
  const variables = { RENEW: true, RECONFIGURE: false, ETCD: false, FILES: [], WAIT_SECONDS: 30 };
  await runTrial(host, "control-plane", variables, 60);
  expect(calls()).toContain(CUT_WATCHES);
  expect(calls()).not.toContain(CUT_OWN_CALLS);
});

test.each([
  ["master", EMPTY_ARCHIVE, ["systemctl try-restart kubelet"]],
  ["worker", "", []],
])(
  "the kubelet of a joining %s is restarted only if it waits for its own API server",
  async (_, SHARED, restarts) => {
    const programs = {
      kubeadm: 'sleep 1; echo ready >>"$ROOT/calls"; sleep 2',
      curl: 'grep -qx ready "$ROOT/calls"',
      systemctl: "",
    };
    const { host, calls } = localNode(programs, { "/etc/kubernetes/none": "" });
    await host.script("join", {
      SHARED,
      FILES: [],
      DISCOVERY: "",
      JOIN_CONFIG: "",
      ETCD_FOLDER: "/none",
      IGNORED: "",
    });
    expect(calls().filter((call) => /^(ready|systemctl)/.test(call))).toEqual(["ready", ...restarts]);
  },
);
