import { randomInt } from "node:crypto";
import { bootstrapKubeconfig, serverUrl } from "../render/kubeadm.js";
import type { Briefing } from "./briefing.js";
import type { ControlPlane } from "./control-plane.js";

/** Runs `work` with a kubeconfig whose token is minted just before and deleted just after. */
export async function withJoinToken(
  plane: ControlPlane,
  { spec, roster }: Briefing,
  work: (kubeconfig: string) => Promise<unknown>,
): Promise<void> {
  const id = randomText(6);
  const secret = randomText(16);
  const manifest = {
    apiVersion: "v1",
    kind: "Secret",
    type: "bootstrap.kubernetes.io/token",
    metadata: { name: `bootstrap-token-${id}` },
    stringData: {
      "token-id": id,
      "token-secret": secret,
      expiration: new Date(Date.now() + (spec.timeouts.joinSeconds + 300) * 1000).toISOString(),
      "usage-bootstrap-authentication": "true",
      "auth-extra-groups": "system:bootstrappers:kubeadm:default-node-token",
    },
  };
  const path = "/api/v1/namespaces/kube-system/secrets";
  await plane.send("POST", path, manifest, 409);
  try {
    await work(bootstrapKubeconfig(serverUrl(spec, roster), plane.caPem, `${id}.${secret}`));
  } finally {
    // One that can't be deleted expires.
    await plane.call("DELETE", `${path}/bootstrap-token-${id}`).catch(() => {});
  }
}

function randomText(length: number): string {
  return Array.from({ length }, () => randomInt(36).toString(36)).join("");
}
