import type { Problem } from "../../model/errors.js";
import { section } from "../../model/json.js";
import type { Spec } from "../../model/spec.js";
import { flagsOf, loginFlagsOf } from "../../render/api-server.js";

/** Passed-on settings that clash with one of drover's keys. */
export function* checkPassedOn({ kubeadm, kubeProxy, oidc, podNetwork }: Spec): Generator<Problem> {
  const flags = loginFlagsOf(section(kubeadm, "apiServer"));
  if (oidc && flags.length > 0) {
    yield {
      key: "cluster.kubeadm.apiServer.extraArgs",
      message: `with ${flags.join(" and ")} the API server would ignore the key oidc`,
      remedy:
        "Take the flags out. Or take oidc out, and give the issuer by flags too, such as oidc-issuer-url.",
    };
  }
  const givesNoRanges = flagsOf(section(kubeadm, "controllerManager")).some(
    ({ name, value }) =>
      (name === "allocate-node-cidrs" && /^(0|f|false)$/i.test(value)) ||
      (name === "controllers" && /(^|,)\s*-node-?ipam/.test(value)),
  );
  if (givesNoRanges && podNetwork === "flannel") {
    yield {
      key: "cluster.kubeadm.controllerManager.extraArgs",
      message: "would give the nodes no pod ranges, which flannel needs",
      remedy: "Take that flag out, or set podNetwork: none and bring a pod network with ranges of its own.",
    };
  }
  if (section(kubeadm, "proxy").disabled && Object.keys(kubeProxy).length > 0)
    yield {
      key: "cluster.kubeProxy",
      message: "does nothing with kubeadm.proxy.disabled",
      remedy: "Take it out.",
    };
}
