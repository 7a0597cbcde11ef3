import { readFileSync } from "node:fs";
import { METALLB_VERSION } from "../../render/load-balancer.js";
import { METRICS_SERVER_VERSION } from "../../render/metrics.js";
import { POLICY_CONTROLLER_VERSION } from "../../render/network-policy.js";
import { asset } from "../shell.js";
import type { Download } from "./download.js";
import type { Recipe } from "./obtain.js";

/** The templates' version, and an older minor for upgrades. conda-forge has both, so neither is compiled. */
export const KUBERNETES_VERSION = "1.34.3";
export const KUBERNETES_VERSIONS = [KUBERNETES_VERSION, "1.33.4"];
export const FLANNEL_VERSION = "0.28.4";
const PULUMI_VERSION = "3.248.0";
const PROVIDER_VERSION = "4.25.0";
const VAULT_VERSION = "2.0.1";

const OS = process.platform;
export const ARCH = process.arch === "x64" ? "amd64" : process.arch;

const PROVIDER_RELEASE = `https://github.com/pulumi/pulumi-kubernetes/releases/download/v${PROVIDER_VERSION}`;
const VAULT_RELEASE = `https://releases.hashicorp.com/vault/${VAULT_VERSION}/vault_${VAULT_VERSION}`;
const PULUMI_MODULE = "github.com/pulumi/pulumi";
const PROVIDER_MODULE = "github.com/pulumi/pulumi-kubernetes/provider/v4";

/** The last language host that Pulumi's SDK module holds. It ignores a project's `runtime.options`. */
export const OLD_LANGUAGE_HOST = "pulumi-language-nodejs-3.68";

export function kubernetesDownload(version: string, program: string): Download {
  const url = `https://dl.k8s.io/release/v${version}/bin/${OS}/${ARCH}/${program}`;
  return { url, checksumsUrl: `${url}.sha256` };
}

export function pulumiOf(version: string): Recipe {
  const release = `https://${PULUMI_MODULE}/releases/download/v${version}`;
  return {
    name: "pulumi",
    minutes: 5,
    downloads: [
      {
        url: `${release}/pulumi-v${version}-${OS}-${process.arch}.tar.gz`,
        checksumsUrl: `${release}/pulumi-${version}-checksums.txt`,
        strip: 1,
      },
    ],
    registries: {
      go: [
        {
          program: "pulumi",
          modules: ["pkg", "sdk"].map((part) => `${PULUMI_MODULE}/${part}/v3@v${version}`),
          main: { path: `${PULUMI_MODULE}/pkg/v3/cmd/pulumi` },
          stamps: { [`${PULUMI_MODULE}/sdk/v3/go/common/version.Version`]: `v${version}` },
        },
        {
          program: OLD_LANGUAGE_HOST,
          modules: [`${PULUMI_MODULE}/sdk/v3@v3.68.0`],
          main: { path: `${PULUMI_MODULE}/sdk/v3/nodejs/cmd/pulumi-language-nodejs` },
        },
      ],
    },
  };
}

export const pulumi: Recipe = pulumiOf(PULUMI_VERSION);

export const kubernetesProvider: Recipe = {
  name: "pulumi-resource-kubernetes",
  minutes: 8,
  downloads: [
    {
      url: `${PROVIDER_RELEASE}/pulumi-resource-kubernetes-v${PROVIDER_VERSION}-${OS}-${ARCH}.tar.gz`,
      checksumsUrl: `${PROVIDER_RELEASE}/pulumi-kubernetes_${PROVIDER_VERSION}_checksums.txt`,
    },
  ],
  registries: {
    go: [
      {
        program: "pulumi-resource-kubernetes",
        modules: [`${PROVIDER_MODULE}@v4.0.0-20260115033456-f47bc2d6f199`],
        main: { source: readFileSync(asset("supply/go/kubernetes-provider.go"), "utf8") },
        stamps: { [`${PROVIDER_MODULE}/pkg/version.Version`]: `v${PROVIDER_VERSION}` },
      },
    ],
  },
};

export const vault: Recipe = {
  name: "vault",
  downloads: [{ url: `${VAULT_RELEASE}_${OS}_${ARCH}.zip`, checksumsUrl: `${VAULT_RELEASE}_SHA256SUMS` }],
  registries: { conda: { packages: [`vault=${VAULT_VERSION}`], programs: ["vault"] } },
};

export const kubectl: Recipe = {
  name: "kubectl",
  downloads: [kubernetesDownload(KUBERNETES_VERSION, "kubectl")],
  registries: { conda: { packages: [`kubernetes-client=${KUBERNETES_VERSION}`], programs: ["kubectl"] } },
};

/** It stands in for the CoreDNS of the templates' versions. */
export const oldCoredns: Recipe = {
  name: "coredns",
  registries: { conda: { packages: ["coredns=1.8.4"], programs: ["coredns"] } },
};

export const flanneld: Recipe = {
  name: "flanneld",
  minutes: 2,
  registries: {
    go: [
      {
        program: "flanneld",
        // The version of the Tencent SDK that flannel asks for is no longer served.
        modules: [
          `github.com/flannel-io/flannel@v${FLANNEL_VERSION}`,
          "github.com/tencentcloud/tencentcloud-sdk-go/tencentcloud/common@v1.3.218",
        ],
        main: { path: "github.com/flannel-io/flannel" },
        cgo: true,
      },
    ],
  },
};

/** Its makers publish only images. */
export const metallb: Recipe = {
  name: `metallb-${METALLB_VERSION}`,
  minutes: 3,
  registries: {
    go: [
      {
        program: ".",
        modules: [`go.universe.tf/metallb@${METALLB_VERSION}`],
        main: { paths: ["go.universe.tf/metallb/controller", "go.universe.tf/metallb/speaker"] },
      },
    ],
  },
};

export const metricsServer: Recipe = {
  name: `metrics-server-${METRICS_SERVER_VERSION}`,
  minutes: 3,
  registries: {
    go: [
      {
        program: "metrics-server",
        modules: [`sigs.k8s.io/metrics-server@${METRICS_SERVER_VERSION}`],
        main: { path: "sigs.k8s.io/metrics-server/cmd/metrics-server" },
      },
    ],
  },
};

export const policyController: Recipe = {
  name: `kube-network-policies-${POLICY_CONTROLLER_VERSION}`,
  minutes: 3,
  registries: {
    go: [
      {
        program: "netpol",
        modules: [`sigs.k8s.io/kube-network-policies@${POLICY_CONTROLLER_VERSION}`],
        main: { path: "sigs.k8s.io/kube-network-policies/cmd" },
      },
    ],
  },
};
