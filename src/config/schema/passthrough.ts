import { z } from "zod";
import type { Json, JsonObject } from "../../model/spec.js";
import { isMap } from "../spelling.js";
import { shown, traits } from "./kit.js";

type Passthrough = z.ZodType<JsonObject, JsonObject>;
type Complain = (path: (string | number)[], message: string, remedy: string) => void;

const HEADER = { apiVersion: undefined, kind: undefined };

/** Fields that go to another program as they are. `owned` are drover's, each with the key that sets it. */
function passthrough(
  owned: Record<string, string | undefined>,
  check?: (fields: JsonObject, complain: Complain) => void,
): Passthrough {
  return z
    .custom<JsonObject>()
    .superRefine((fields, context) => {
      const complain: Complain = (path, message, remedy) =>
        context.addIssue({ code: "custom", path, message, params: { remedy } });
      if (!isMap(fields)) return complain([], `is ${shown(fields)}, not a map`, "Write its fields as keys.");
      for (const [field, instead] of Object.entries(owned)) {
        const path = field.split(".");
        if (valueAt(fields, path) !== undefined) complain(path, "is set by drover", remedyFor(instead));
      }
      check?.(fields, complain);
    })
    .meta({ title: "map", type: "object" });
}

function remedyFor(instead: string | undefined): string {
  return instead ? `Take it out, and use ${instead}.` : "Take it out.";
}

function valueAt(fields: Json | undefined, path: string[]): Json | undefined {
  return path.reduce((value, step) => (isMap(value) ? (value[step] as Json) : undefined), fields);
}

const OWNED_FLAGS: Record<string, string> = {
  "service-cluster-ip-range": "cluster.serviceSubnet",
  "cluster-cidr": "cluster.podSubnet",
};

function checkExtraArgs(fields: JsonObject, complain: Complain): void {
  for (const part of ["apiServer", "controllerManager", "scheduler", "etcd.local"]) {
    const path = [...part.split("."), "extraArgs"];
    const flags = valueAt(fields, path) ?? [];
    const remedy = 'Write a list such as [{name: audit-log-maxage, value: "30"}], with each value quoted.';
    if (!Array.isArray(flags)) {
      complain(path, "is a list in kubeadm's v1beta4", remedy);
      continue;
    }
    for (const [place, flag] of flags.entries()) {
      if (!isMap(flag) || typeof flag.name !== "string" || typeof flag.value !== "string") {
        complain([...path, place], "needs a name and a value, both text", remedy);
      } else if (Object.hasOwn(OWNED_FLAGS, flag.name)) {
        complain([...path, place], `${flag.name} is set by drover`, remedyFor(OWNED_FLAGS[flag.name]));
      }
    }
  }
}

export const kubeadmFields = passthrough(
  {
    ...HEADER,
    clusterName: "cluster.name",
    kubernetesVersion: "cluster.kubernetesVersion",
    controlPlaneEndpoint: "cluster.endpoint or cluster.externalEndpoint",
    networking: "cluster.podSubnet and cluster.serviceSubnet",
    "etcd.external": undefined,
    certificatesDir: undefined,
    imageRepository: "cluster.imageRepository",
  },
  checkExtraArgs,
);

/** KubeletConfiguration's top-level fields that hold a number. */
const KUBELET_NUMBER =
  /^(port|podsPerCore|evictionMaxPodGracePeriod)$|(Pods|Port|QPS|Burst|Percent|Files|Limit|Bit|Adj|Pulls|MaxImages|Workers)$/;

/** The kubelet does not start on a quoted number or boolean, and that would show only on a drained node. */
function unquote(fields: JsonObject): JsonObject {
  const plain = (name: string, value: Json): Json => {
    if (value === "true" || value === "false") return value === "true";
    if (name === "featureGates" && isMap(value)) return unquote(value);
    return typeof value === "string" && KUBELET_NUMBER.test(name) && /^-?\d+$/.test(value)
      ? Number(value)
      : value;
  };
  return Object.fromEntries(Object.entries(fields).map(([name, value]) => [name, plain(name, value)]));
}

export const kubeletFields: Passthrough = passthrough({
  ...HEADER,
  clusterDomain: undefined,
  staticPodPath: undefined,
  registerWithTaints: "the group's taints",
  providerID: "cluster.overrides",
  podCIDR: "cluster.overrides",
}).overwrite((fields) => (isMap(fields) ? unquote(fields) : fields));

export const kubeProxyFields = passthrough({ ...HEADER, clusterCIDR: "cluster.podSubnet" });

export const cloudConfig = passthrough({});

for (const fields of [kubeadmFields, kubeletFields, kubeProxyFields, cloudConfig])
  traits.add(fields as z.ZodType, { dropsNulls: true });

/** To Helm, a null takes one of the chart's defaults away. */
export const helmValues = passthrough({});
