/** The objects that make up kubeadm's own add-ons. */
import { type ApiReader, findIn } from "../clients/kubernetes/reader.js";
import { section } from "../model/json.js";
import type { Builtin } from "../model/sight.js";
import type { Spec } from "../model/spec.js";

const SYSTEM = "namespaces/kube-system";
const RBAC = "/apis/rbac.authorization.k8s.io/v1";

export const DNS_SERVICE = `/api/v1/${SYSTEM}/services/kube-dns`;

interface Parts {
  /** Its key in kubeadm's configuration. */
  key: string;
  /** Its phase under `kubeadm init phase addon`. */
  phase: string;
  workload: string;
  /** kubeadm writes these whole, as it does the workload. */
  overwritten: string[];
  others: string[];
}

export const BUILTINS: Record<Builtin, Parts> = {
  CoreDNS: {
    key: "dns",
    phase: "coredns",
    workload: `/apis/apps/v1/${SYSTEM}/deployments/coredns`,
    overwritten: [
      `/api/v1/${SYSTEM}/serviceaccounts/coredns`,
      DNS_SERVICE,
      `${RBAC}/clusterroles/system:coredns`,
    ],
    others: [`/api/v1/${SYSTEM}/configmaps/coredns`, `${RBAC}/clusterrolebindings/system:coredns`],
  },
  "kube-proxy": {
    key: "proxy",
    phase: "kube-proxy",
    workload: `/apis/apps/v1/${SYSTEM}/daemonsets/kube-proxy`,
    overwritten: [`/api/v1/${SYSTEM}/configmaps/kube-proxy`, `/api/v1/${SYSTEM}/serviceaccounts/kube-proxy`],
    others: [`${RBAC}/clusterrolebindings/kubeadm:node-proxier`],
  },
};

export function wantedBuiltins({ kubeadm }: Spec): Builtin[] {
  const names = Object.keys(BUILTINS) as Builtin[];
  return names.filter((name) => section(kubeadm, BUILTINS[name].key).disabled !== true);
}

export async function missingBuiltins(api: ApiReader, spec: Spec): Promise<Builtin[]> {
  const verdicts = wantedBuiltins(spec).map(async (name) => {
    const { workload, overwritten, others } = BUILTINS[name];
    const found = await Promise.all([workload, ...overwritten, ...others].map((path) => findIn(api, path)));
    return found.includes(undefined) ? [name] : [];
  });
  return (await Promise.all(verdicts)).flat();
}
