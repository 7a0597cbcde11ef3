import type { IncomingMessage } from "node:http";
import { get } from "node:https";
import { text } from "node:stream/consumers";
import { parse } from "yaml";
import { messageOf, OperationError } from "../../model/errors.js";
import { CSI_DRIVER } from "../../render/cloud-provider-csi.js";
import { DISKS_REFRESHED, ENV } from "../input.js";

interface Attachment {
  metadata: { name: string };
  spec: { attacher: string; nodeName: string; source: { persistentVolumeName?: string } };
}

const PATIENCE_SECONDS = 10;

/** The volume guard's stored delete. It asks the API with the stack's kubeconfig, so it needs no Vault. */
export async function volumes(env: NodeJS.ProcessEnv = process.env): Promise<void> {
  let attachments: Attachment[];
  try {
    attachments = await listAttachments(env[ENV.kubeconfig] ?? "");
  } catch (error) {
    // The provider detaches the disks that a refresh has shown it, and with no API none is attached anew.
    if (env[DISKS_REFRESHED]) return;
    throw new OperationError(
      `The API can't say which volumes are attached (${messageOf(error)}), and a VM is deleted with its disks.\n` +
        "  To destroy the cluster, use `drover destroy`: it has vCenter detach them first.",
    );
  }
  const held = attachments
    .filter(({ spec }) => spec.attacher === CSI_DRIVER)
    .map(
      ({ metadata, spec }) =>
        `\n    ${spec.source.persistentVolumeName ?? metadata.name} on ${spec.nodeName}`,
    );
  if (held.length === 0) return;
  throw new OperationError(
    `These volumes are attached, and would be deleted with their VMs:${held.join("")}\n` +
      "  Stop the pods that use them, and run this again. If the CSI driver is beyond repair, power the " +
      "masters off and use `drover destroy`.",
  );
}

async function listAttachments(kubeconfig: string): Promise<Attachment[]> {
  const { clusters, users } = parse(kubeconfig);
  const [{ cluster }, { user }] = [clusters[0], users[0]];
  const options = {
    ca: Buffer.from(cluster["certificate-authority-data"], "base64"),
    cert: Buffer.from(user["client-certificate-data"], "base64"),
    key: Buffer.from(user["client-key-data"], "base64"),
    signal: AbortSignal.timeout(PATIENCE_SECONDS * 1000),
  };
  const response = await new Promise<IncomingMessage>((resolve, reject) => {
    get(`${cluster.server}/apis/storage.k8s.io/v1/volumeattachments`, options, resolve).on("error", (error) =>
      reject(options.signal.aborted ? new Error(`no answer in ${PATIENCE_SECONDS} s`) : error),
    );
  });
  const body = await text(response);
  if (response.statusCode !== 200) throw new Error(`it answered ${response.statusCode}`);
  return JSON.parse(body).items;
}
