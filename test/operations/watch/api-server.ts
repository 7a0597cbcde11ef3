// A real API server and etcd on loopback, with no kubelet or scheduler: the test writes what those would.
import { generateKeyPairSync } from "node:crypto";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { CoreV1Api, KubeConfig } from "@kubernetes/client-node";
import { execa } from "execa";
import { onTestFinished, vi } from "vitest";
import { kubernetes } from "../../../src/lab/supply/kubernetes.js";
import { obtain } from "../../../src/lab/supply/obtain.js";
import { KUBERNETES_VERSION } from "../../../src/lab/supply/recipes.js";
import { etcdPrograms } from "../../../src/lab/templates/debian.js";
import { messageOf } from "../../../src/model/errors.js";
import { freePorts } from "../../clients/ports.js";
import { writeFiles } from "../fleet/support.js";

/** `whenDone` takes what must be undone, for a server that outlasts one test. */
export async function startApiServer(
  flags: string[] = [],
  whenDone: (undo: () => Promise<void>) => void = onTestFinished,
) {
  const key = generateKeyPairSync("rsa", { modulusLength: 2048 }).privateKey.export({
    type: "pkcs1",
    format: "pem",
  });
  const cwd = mkdtempSync(join(tmpdir(), "drover-api-"));
  writeFiles(cwd, { key, tokens: "admin,admin,1,system:masters\n" });
  const [client, peer, port] = await freePorts(3);
  const [clients, peers] = [client, peer].map((each) => `http://127.0.0.1:${each}`);
  const etcd = [
    `--listen-client-urls=${clients}`,
    `--advertise-client-urls=${clients}`,
    `--listen-peer-urls=${peers}`,
  ];
  const api = `--etcd-servers=${clients} --secure-port=${port} --bind-address=127.0.0.1 --advertise-address=127.0.0.1
    --endpoint-reconciler-type=none --cert-dir=. --token-auth-file=tokens --service-account-issuer=test
    --service-account-key-file=key --service-account-signing-key-file=key --service-cluster-ip-range=127.1.0.0/24
    --disable-admission-plugins=ServiceAccount,TaintNodesByCondition`;
  const options = { cwd, reject: false, stdio: "ignore", killSignal: "SIGKILL" } as const;
  const servers = [
    execa(join(await etcdPrograms(), "etcd"), etcd, options),
    execa(
      join(await obtain(kubernetes(KUBERNETES_VERSION)), "kube-apiserver"),
      [...api.split(/\s+/), ...flags],
      options,
    ),
  ];
  const stop = async () => {
    for (const server of servers) server.kill();
    await Promise.all(servers);
  };
  whenDone(() => stop().then(() => rmSync(cwd, { recursive: true })));
  const config = new KubeConfig();
  config.loadFromClusterAndUser(
    {
      name: "test",
      server: `https://127.0.0.1:${port}`,
      caFile: join(cwd, "apiserver.crt"),
      skipTLSVerify: false,
    },
    { name: "admin", token: "admin" },
  );
  await vi.waitFor(() => config.makeApiClient(CoreV1Api).readNamespace({ name: "default" }), {
    timeout: 600_000,
    interval: 1000,
  });
  return { config, stop };
}

export function missingApiServer() {
  return Promise.all([etcdPrograms(), obtain(kubernetes(KUBERNETES_VERSION))]).then(
    () => undefined,
    messageOf,
  );
}
