// A real kube-apiserver and etcd on loopback.
import { generateKeyPairSync } from "node:crypto";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { execa } from "execa";
import { vi } from "vitest";
import { kubernetes } from "../../../src/lab/supply/kubernetes.js";
import { obtain } from "../../../src/lab/supply/obtain.js";
import { KUBERNETES_VERSION } from "../../../src/lab/supply/recipes.js";
import { freePorts } from "../ports.js";

/** Unlike the guests' etcd, this one can be had without root. */
export function etcdFolder() {
  return obtain({
    name: "etcd-3.4",
    registries: { conda: { packages: ["etcd=3.4.16"], programs: ["etcd", "etcdctl"] } },
  });
}

export function kubernetesFolder() {
  return obtain(kubernetes(KUBERNETES_VERSION));
}

function background(cwd: string, file: string, flags: Record<string, unknown>) {
  const args = Object.entries(flags).map(([name, value]) => `--${name}=${value}`);
  const server = execa(file, args, { cwd, reject: false, stdio: "ignore", env: {}, extendEnv: false });
  return async () => {
    server.kill("SIGKILL");
    await server;
  };
}

export async function startEtcd(folder: string) {
  const [url, peer] = (await freePorts(2)).map((port) => `http://127.0.0.1:${port}`);
  const stop = background(folder, join(await etcdFolder(), "etcd"), {
    "listen-client-urls": url,
    "advertise-client-urls": url,
    "listen-peer-urls": peer,
    "initial-advertise-peer-urls": peer,
    "initial-cluster": `default=${peer}`,
  });
  await vi.waitFor(() => fetch(`${url}/health`), { timeout: 30_000, interval: 200 });
  return { url, stop };
}

export async function startApiServer() {
  const folder = mkdtempSync(join(tmpdir(), "drover-api-"));
  const bin = await kubernetesFolder();
  const etcd = await startEtcd(folder);
  const [port] = await freePorts(1);
  const { privateKey } = generateKeyPairSync("ec", { namedCurve: "P-256" });
  writeFileSync(join(folder, "sa.key"), privateKey.export({ type: "sec1", format: "pem" }));
  writeFileSync(join(folder, "tokens"), "admin-token,admin,1,system:masters\nguest-token,guest,2\n");
  const stop = background(folder, join(bin, "kube-apiserver"), {
    "bind-address": "127.0.0.1",
    "advertise-address": "127.0.0.1",
    "secure-port": port,
    // The only way to be allowed to advertise a loopback address.
    "endpoint-reconciler-type": "none",
    "etcd-servers": etcd.url,
    "cert-dir": ".",
    "token-auth-file": "tokens",
    "authorization-mode": "RBAC",
    "service-account-issuer": "test",
    "service-account-key-file": "sa.key",
    "service-account-signing-key-file": "sa.key",
    "service-cluster-ip-range": "192.0.2.0/24",
  });

  const kubeconfig = join(folder, "kubeconfig");
  const cluster = { server: `https://127.0.0.1:${port}`, "certificate-authority": "apiserver.crt" };
  writeFileSync(
    kubeconfig,
    JSON.stringify({
      "current-context": "test",
      contexts: [{ name: "test", context: { cluster: "test", user: "admin" } }],
      clusters: [
        { name: "test", cluster },
        { name: "untrusted", cluster: { server: cluster.server } },
      ],
      users: ["admin", "guest", "stranger"].map((name) => ({ name, user: { token: `${name}-token` } })),
    }),
  );
  const kubectl = async (...args: string[]) =>
    (await execa(join(bin, "kubectl"), ["--kubeconfig", kubeconfig, ...args], { env: { HOME: folder } }))
      .stdout;
  return {
    kubeconfig,
    kubectl,
    ready: () => vi.waitFor(() => kubectl("get", "--raw", "/readyz"), { timeout: 150_000, interval: 1000 }),
    async stop() {
      await Promise.all([stop(), etcd.stop()]);
      rmSync(folder, { recursive: true });
    },
  };
}
