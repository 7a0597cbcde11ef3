import { randomInt } from "node:crypto";
import { listOf } from "../clients/kubernetes/reader.js";
import { bootstrapKubeconfig, serverUrl, UNUSED_TOKEN } from "../render/kubeadm.js";
import type { Briefing } from "./briefing.js";
import type { ControlPlane } from "./control-plane.js";

const SECRETS = "/api/v1/namespaces/kube-system/secrets";
const TOKEN_TYPE = "bootstrap.kubernetes.io/token";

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
    type: TOKEN_TYPE,
    metadata: { name: `bootstrap-token-${id}` },
    stringData: {
      "token-id": id,
      "token-secret": secret,
      expiration: new Date(Date.now() + (spec.timeouts.joinSeconds + 300) * 1000).toISOString(),
      "usage-bootstrap-authentication": "true",
      "auth-extra-groups": "system:bootstrappers:kubeadm:default-node-token",
    },
  };
  await plane.send("POST", SECRETS, manifest, 409);
  try {
    await work(bootstrapKubeconfig(serverUrl(spec, roster), plane.caPem, `${id}.${secret}`));
  } finally {
    // One that can't be deleted expires.
    await plane.call("DELETE", `${SECRETS}/bootstrap-token-${id}`).catch(() => {});
  }
}

export async function deleteUnusedToken(plane: ControlPlane): Promise<void> {
  type Token = { metadata: { name: string }; data: { description?: string } };
  for (const { metadata, data } of await listOf<Token>(
    plane,
    `${SECRETS}?fieldSelector=type%3D${TOKEN_TYPE}`,
  )) {
    if (data.description === btoa(UNUSED_TOKEN))
      await plane.send("DELETE", `${SECRETS}/${metadata.name}`, undefined, 404);
  }
}

function randomText(length: number): string {
  return Array.from({ length }, () => randomInt(36).toString(36)).join("");
}
