/** Runs a program that has a Cluster under `pulumi.runtime.setMocks`, with no engine, Vault or network. */
import { createHash } from "node:crypto";
import type * as pulumi from "@pulumi/pulumi";
import { KubeClient } from "./clients/kubernetes/client.js";
import { ObjectApi } from "./clients/kubernetes/object-api.js";
import { outside } from "./components/outside.js";
import { RUN_STEP, readInput } from "./model/steps.js";
import { COMMAND_TYPE } from "./state/names.js";

const CA_KEY = `ssh-ed25519 ${Buffer.from(`\0\0\0\x0bssh-ed25519\0\0\0\x20${"m".repeat(32)}`).toString("base64")}`;

const KUBECONFIG = {
  apiVersion: "v1",
  kind: "Config",
  "current-context": "mock",
  clusters: [{ name: "mock", cluster: { server: "https://mock.invalid:6443" } }],
  users: [{ name: "mock", user: { token: "mock" } }],
  contexts: [{ name: "mock", context: { cluster: "mock", user: "mock" } }],
};

const TEMPLATE = {
  guestId: "ubuntu64Guest",
  firmware: "efi",
  scsiType: "pvscsi",
  hardwareVersion: 19,
  networkInterfaceTypes: ["vmxnet3"],
  disks: [{ size: 10, unitNumber: 0, thinProvisioned: true, eagerlyScrub: false }],
};

/** An API that has no objects, and accepts every write. */
class EmptyApi extends ObjectApi {
  constructor() {
    super(
      new KubeClient({ server: "", applyTo: () => Promise.reject(new Error("there is none under mocks")) }),
    );
  }

  override list = async (): Promise<[]> => [];
  override get = async (): Promise<undefined> => undefined;
  override annotate = async (): Promise<void> => {};
  override rejectionOf = async (): Promise<undefined> => undefined;
}

function stepOutput(step: string): object {
  const identity = `sha256:${createHash("sha256").update("mock").digest("hex")}`;
  const outputs: Record<string, object> = { kubeconfig: KUBECONFIG, registration: { identity } };
  return outputs[step] ?? {};
}

/** The outputs that a cluster reads of its own resources. */
function outputsOf({ type, inputs }: pulumi.runtime.MockResourceArgs): object | undefined {
  if (type === "pulumi:index:Stash") return { output: inputs.input };
  if (type !== COMMAND_TYPE || (inputs.create !== RUN_STEP && inputs.delete !== RUN_STEP)) return undefined;
  return { stdout: JSON.stringify(stepOutput(readInput(inputs.stdin).step)), stderr: "" };
}

/** vCenter has whatever is looked up. */
function answerTo({ token, inputs }: pulumi.runtime.MockCallArgs): Record<string, unknown> | undefined {
  if (token === "kubernetes:helm:template") return { result: [] };
  if (!token.startsWith("vsphere:index/")) return undefined;
  const id = `mock-${inputs.name ?? inputs.path ?? inputs.uuid}`;
  return {
    ...inputs,
    id,
    resourcePoolId: `${id}-pool`,
    ...(token.endsWith(":getVirtualMachine") && TEMPLATE),
  };
}

/**
 * Mocks in which every Cluster is new and comes up. `own` sees every resource, and the outputs that it gives come first.
 * It answers the calls that are neither vSphere's nor drover's. From here on, no Cluster of this process reaches the outside.
 */
export function mocks(own: Partial<pulumi.runtime.Mocks> = {}): pulumi.runtime.Mocks {
  Object.assign(outside, {
    readCaKeys: async () => ({ user: [CA_KEY], host: [CA_KEY] }),
    readOwnStack: async () => [],
    keepLogin: async () => [],
    writeBriefing: () => {},
    sweepCopiesOf: () => {},
    openApi: async () => new EmptyApi(),
  } satisfies typeof outside);
  return {
    async newResource(args) {
      const given = await own.newResource?.(args);
      const state = { ...args.inputs, ...outputsOf(args), ...given?.state };
      return { id: given?.id ?? `${args.name}-id`, state };
    },
    call: (args) => answerTo(args) ?? own.call?.(args) ?? args.inputs,
  };
}
