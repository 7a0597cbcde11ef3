/** Takes a throwaway VM through all that a master gets before it joins. */
import { DroverError } from "../model/errors.js";
import type { NodeRecord } from "../model/roster.js";
import type { Spec } from "../model/spec.js";
import { kubeadmConfig } from "../render/kubeadm.js";
import type { Access } from "./access.js";
import type { Host } from "./host.js";
import { runKubeadmScript } from "./kubeadm.js";
import {
  awaitFirstBoot,
  growDisk,
  installPrograms,
  prepareSystem,
  signHostKey,
  supplySite,
} from "./provision.js";

export interface Finding {
  stage: "boot" | "trust" | "system" | "kubeadm";
  warnings: string[];
  /** The stages after one that has failed are left out. */
  failure?: string;
}

export interface TrialVm {
  record: NodeRecord;
  firstContactKey: string;
  addressesInVCenter(): Promise<string[] | undefined>;
}

export async function tryVm(
  access: Access,
  spec: Spec,
  vm: TrialVm,
  begins: (stage: string) => void,
): Promise<Finding[]> {
  const { record } = vm;
  const version = record.kubernetesVersion;
  let host: Host;
  const stages: Record<Finding["stage"], () => Promise<string[]>> = {
    async boot() {
      host = await awaitFirstBoot(
        access,
        record,
        vm.firstContactKey,
        spec.timeouts.bootSeconds,
        vm.addressesInVCenter,
      );
      await host.script("first-boot");
      return [];
    },
    async trust() {
      await supplySite(host, spec);
      ({ host } = await signHostKey(access, host, record));
      return [];
    },
    async system() {
      if (version) await prepareSystem(host, spec, version);
      const unused = record.diskGiB ? await growDisk(host, spec) : [];
      const found = await host.script("check-template", { ADDRESS: record.address });
      return [...unused, ...found.split("\n").filter(Boolean)];
    },
    async kubeadm() {
      await installPrograms(host, spec, version);
      return runKubeadmScript(host, spec, "check-node", {
        KUBEADM_CONFIG: kubeadmConfig(spec, record, version),
      });
    },
  };
  const findings: Finding[] = [];
  for (const stage of Object.keys(stages) as Finding["stage"][]) {
    if (stage === "kubeadm" && !version) break;
    begins(stage);
    try {
      findings.push({ stage, warnings: await stages[stage]() });
    } catch (error) {
      if (!(error instanceof DroverError)) throw error;
      return [...findings, { stage, warnings: [], failure: error.message }];
    }
  }
  return findings;
}
