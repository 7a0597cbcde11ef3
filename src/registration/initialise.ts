import { createReadStream } from "node:fs";
import { OperationError } from "../model/errors.js";
import { etcdFolderOf } from "../plan/data-place.js";
import { masterFiles } from "../render/kubeadm.js";
import { kubeletFiles } from "../render/kubelet.js";
import { refuseIfTaken } from "./address.js";
import { isFirstRun } from "./briefing.js";
import { addonMarks, writeBuiltins } from "./builtins.js";
import { ControlPlane, type LiveNode } from "./control-plane.js";
import type { Variables } from "./host.js";
import { inspect, mark } from "./inspect.js";
import { type Job, markShared, wantedMarks } from "./job.js";
import { runKubeadmScript } from "./kubeadm.js";
import { applyEndpoint } from "./parts/endpoint.js";
import { report } from "./progress.js";
import { installPrograms } from "./provision.js";
import { deleteUnusedToken } from "./token.js";

const ARCHIVE = "/var/lib/drover/restore.tar.gz";

/**
 * An earlier run may have initialised the cluster and died before that was recorded. So every master
 * that it had got as far as trusting must answer, and none may have joined.
 */
export async function mayInitialise({ access, briefing, record }: Job): Promise<boolean> {
  if (briefing.firstMaster !== record.name) return false;
  if (briefing.restore) return true;
  const { masters, hostKeys = {} } = access.contact;
  for (const peer of masters.filter(({ name }) => name !== record.name && name in hostKeys)) {
    const host = access.contact.leaving?.includes(peer.name)
      ? await access.connectIfUp(peer)
      : await access.awaitBoot(peer, briefing.spec.timeouts.bootSeconds);
    if (host && (await inspect(host)).applied.joined) return false;
  }
  return true;
}

/** Starts the control plane: a new one, or the one in the backup that this run restores. */
export async function initialise(job: Job): Promise<void> {
  const { access, briefing, record, host, state } = job;
  const { spec, restore } = briefing;
  const seconds = spec.timeouts.joinSeconds;
  const version = record.kubernetesVersion;
  const FILES = [...masterFiles(spec, record, version), ...kubeletFiles(spec, record, state.memoryKiB)];
  report(record.name, restore ? "restoring" : "initialising");
  await installPrograms(host, spec, version);
  const ETCD_FOLDER = etcdFolderOf(spec);
  await host.script("reset", { ETCD_FOLDER }, seconds);
  // In a first run the endpoint has been checked along with the nodes' addresses.
  if (spec.endpoint && !restore && !isFirstRun(briefing)) {
    await refuseIfTaken(
      spec.endpoint,
      access.contact,
      "Free it, or destroy this stack and choose another endpoint.",
    );
  }
  if (restore) await layBackup(job, restore, { FILES, ETCD_FOLDER });
  await applyEndpoint(job);
  const RESTORED = restore !== undefined;
  await runKubeadmScript(host, spec, "init", { FILES, RESTORED, ENDPOINT: spec.endpoint, ETCD_FOLDER });
  const { disk: _, ...marks } = wantedMarks(job);
  await mark(host, { ...marks, joined: "yes" });

  const plane = await ControlPlane.find(access, { first: record.name });
  await mark(host, { data: plane.dataId });
  await deleteUnusedToken(plane);
  await markShared(plane, {
    "control-plane": marks["control-plane"],
    etcd: marks.etcd,
    ...(!restore && addonMarks(job)),
  });
  if (restore) await dropStaleNodes(plane, job);
  if (spec.endpoint) await host.script("endpoint", { ENDPOINT: spec.endpoint });
  // The backup's kube-proxy may know the API by another address.
  if (restore) await writeBuiltins(plane, job);
}

async function layBackup(
  { access, briefing, record, host }: Job,
  file: string,
  shared: Variables,
): Promise<void> {
  const { inspectArchive } = await import("../clients/backup/archive.js");
  const backup = await inspectArchive(createReadStream(file), file);
  const { identity = backup.identity, dataId = backup.dataId } = access.contact;
  if (identity !== backup.identity || dataId !== (backup.dataId ?? dataId)) {
    throw new OperationError(
      "The backup has another cluster's CA or data.\n  Restore from one of this cluster.",
    );
  }
  const seconds = briefing.spec.timeouts.joinSeconds;
  const upload = ["install", "-D", "-m", "600", "/dev/stdin", ARCHIVE];
  await host.run("copying the backup", upload, { seconds, inputFile: file });
  // No etcd makes a million changes a second, so the time in microseconds is above every earlier revision.
  const REVISION = Date.now() * 1000;
  await host.script(
    "restore",
    { ...shared, ARCHIVE, NAME: record.name, ADDRESS: record.address, REVISION },
    seconds,
  );
  // From here on the master neither holds the endpoint nor is trusted unless it serves this data.
  await mark(host, { data: dataId });
}

/** A backup lists nodes that have gone since, and masters that are yet to join. */
async function dropStaleNodes(plane: ControlPlane, { briefing, record }: Job): Promise<void> {
  const living = briefing.roster.nodes.filter(({ role, name }) => role === "worker" || name === record.name);
  const { items } = await plane.get<{ items: LiveNode[] }>("/api/v1/nodes?labelSelector=drover/group");
  const stale = items
    .map(({ metadata }) => metadata.name)
    .filter((name) => !living.some((node) => node.name === name));
  if (stale.length > 0) await plane.kubectl(["delete", "node", "--ignore-not-found", ...stale]);
}
