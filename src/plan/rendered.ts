import { digestOf } from "../model/digest.js";
import type { NodeRecord } from "../model/roster.js";
import type { Role, Spec } from "../model/spec.js";
import { apiServerDefaults } from "../render/api-server.js";
import { keepalivedFile } from "../render/keepalived.js";
import { clusterConfiguration } from "../render/kubeadm.js";
import { kubeletFiles } from "../render/kubelet.js";
import { runtimeSettings } from "../render/runtime.js";

export type Rendered = NonNullable<NodeRecord["rendered"]>;

/**
 * The spec less all that the user chooses, some of which is secret. A sample stands for each setting that brings defaults
 * of its own. The plan sees an edit by the key that was edited, so these digests need not.
 */
function withSampleSettings(spec: Spec): Spec {
  const { environment, oidc } = spec;
  const proxy = environment.supply.proxy && { https: "http://proxy.invalid", noProxy: [] };
  return {
    ...spec,
    environment: { ...environment, supply: { ...environment.supply, proxy, caCertificates: [] } },
    oidc: oidc && { issuerUrl: "https://issuer.invalid", clientId: "sample" },
    containerdVersion: spec.containerdVersion && "2.0.0",
    groups: [],
    overrides: {},
    kubeadm: {},
    certSANs: [],
    endpointName: undefined,
    imageRepository: undefined,
    cloudProvider: undefined,
    metrics: undefined,
  };
}

/** For each role and part, a digest that changes when this release of drover would write the part differently. */
export function renderedDefaults(given: Spec, version: string): Record<Role, Rendered> {
  if (given.bootstrap === "none") return { master: {}, worker: {} };
  const spec = withSampleSettings(given);
  const { kubernetesVersion: _, etcd, ...controlPlane } = clusterConfiguration(spec, version);
  const worker = {
    runtime: digestOf(runtimeSettings(spec, version)),
    kubelet: digestOf(kubeletFiles(spec, { name: "", group: "", address: "", cpus: 2, memoryMiB: 4096 }, 0)),
  };
  const restartFiles = apiServerDefaults(spec, version).restartFiles;
  return {
    worker,
    master: {
      ...worker,
      controlPlane: digestOf([controlPlane, restartFiles]),
      etcd: digestOf(etcd),
      ...(spec.endpoint && { endpoint: digestOf(keepalivedFile("192.0.2.1", "sample")) }),
    },
  };
}
