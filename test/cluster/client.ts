import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { LabProject, TestLab } from "../support/lab.js";
import { ENDPOINT, FIXTURES } from "./checks.js";

export type Client = Awaited<ReturnType<typeof startClient>>;

/** Starts fixtures/client.mjs, which writes through the endpoint every 200 ms and notes what it sees. */
export async function startClient(lab: TestLab, project: LabProject) {
  await project.kubectl("create", "namespace", "writes");
  const etcd = join(project.folder, "etcd");
  mkdirSync(etcd);
  for (const file of ["ca.crt", "healthcheck-client.crt", "healthcheck-client.key"]) {
    writeFileSync(join(etcd, file), await lab.console("dev-m01", `cat /etc/kubernetes/pki/etcd/${file}`));
  }
  const notesFile = join(project.folder, "notes.jsonl");
  const argv = [await project.saveKubeconfig(), etcd, "https://10.77.0.21:2379", `http://${ENDPOINT}:30080`];
  const stop = new AbortController();
  writeFileSync(notesFile, "");
  const running = lab.attempt([process.execPath, join(FIXTURES, "client.mjs"), ...argv, notesFile], {
    cancelSignal: stop.signal,
  });
  const notes = () =>
    readFileSync(notesFile, "utf8")
      .split("\n")
      .slice(0, -1)
      .map((line) => JSON.parse(line));
  return {
    notes,
    async writes() {
      const acknowledged = notes().flatMap(({ wrote }) => wrote ?? []);
      const stored = new Set(
        (await project.kubectl("get", "configmaps", "-n", "writes", "-o", "name")).split("\n"),
      );
      return { acknowledged, lost: acknowledged.filter((name) => !stored.has(`configmap/${name}`)) };
    },
    async stop() {
      stop.abort();
      await running;
    },
  };
}
