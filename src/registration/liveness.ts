/** Whether a node's kubelet runs. Its Node stays Ready for most of a minute after its machine dies, so that is no answer. */
import type { ControlPlane } from "./control-plane.js";

interface Lease {
  spec?: { renewTime?: string; leaseDurationSeconds?: number };
}

/** The probe also fails for a living kubelet, as when its serving certificate is pending. Such a one renews its Lease. */
export async function isKubeletAlive(plane: ControlPlane, name: string): Promise<boolean> {
  const probe = async (): Promise<boolean> =>
    (await plane.attempt(["get", "--raw", `/api/v1/nodes/${name}/proxy/healthz`], 8)).exitCode === 0;
  if (await probe()) return true;

  const path = `/apis/coordination.k8s.io/v1/namespaces/kube-node-lease/leases/${name}`;
  const lease = async (): Promise<Lease["spec"]> => (await plane.getIfAny<Lease>(path))?.spec;
  const { renewTime, leaseDurationSeconds = 40 } = (await lease()) ?? {};
  // A kubelet renews it four times in its duration.
  const deadline = Date.now() + (leaseDurationSeconds / 4) * 1500;
  if (await probe()) return true;
  const ready = (await plane.node(name))?.status?.conditions?.find(({ type }) => type === "Ready");
  if (!renewTime || ready?.status === "Unknown") return false;
  while ((await lease())?.renewTime === renewTime) {
    if (Date.now() > deadline) return false;
    await new Promise((resolve) => setTimeout(resolve, 500));
  }
  return true;
}
