/** What each part holds when a node is as a file says. It comes from the renderers, and never from the plan's fingerprints. */
import { overrideOf } from "../../src/model/lookup.js";
import type { NodeRecord } from "../../src/model/roster.js";
import type { Spec } from "../../src/model/spec.js";
import { addonMarks } from "../../src/registration/builtins.js";
import { type Job, wantedMarks } from "../../src/registration/job.js";
import { backupFiles } from "../../src/render/backups.js";
import { ufwRules } from "../../src/render/firewall.js";
import { servingCertificates } from "../../src/render/metrics.js";
import type { Contents } from "./site.js";

const rendered = new WeakMap<Spec, Map<string, Contents>>();

/** Rendering is slow, and a group's nodes come out alike unless they have an override. */
function renderedFor(spec: Spec, record: NodeRecord): Contents {
  const { name, group, kubernetesVersion, cpus, memoryMiB } = record;
  const known = rendered.get(spec) ?? new Map<string, Contents>();
  const key = [spec.overrides[name] ? name : group, kubernetesVersion, cpus, memoryMiB].join();
  const found = known.get(key) ?? render(spec, record);
  rendered.set(spec, known.set(key, found));
  return found;
}

function render(spec: Spec, given: NodeRecord): Contents {
  const { vault, supply } = spec.environment;
  const text = JSON.stringify;
  const onAnyVm = {
    trust: text([vault.userMount, vault.hostMount, vault.trustedUserMounts, vault.trustedHostMounts]),
    time: text(supply.ntpServers),
  };
  if (spec.bootstrap === "none") return { ...onAnyVm, runtime: text([supply.proxy, supply.caCertificates]) };

  const record = { ...given, address: "10.20.0.1" };
  const job = { briefing: { spec }, record, state: { memoryKiB: record.memoryMiB * 1000 } } as Job;
  const { version, runtime, kubelet, etcd, "control-plane": controlPlane } = wantedMarks(job);
  const { internalAddresses, externalAddresses, hostnames } = overrideOf(spec, record);
  return {
    ...onAnyVm,
    version,
    runtime,
    kubelet,
    // Openings that are no longer needed stay, so only one that is needed is compared.
    ...(spec.loadBalancer && {
      firewall: text(ufwRules(spec, "worker").some((rule) => rule.endsWith("7946"))),
    }),
    mirrors: text([supply.registryMirrors, supply.registryLogins]),
    addresses: text([internalAddresses, externalAddresses, hostnames]),
    ...(record.role === "master" && {
      controlPlane,
      etcd,
      backups: spec.backups && text(backupFiles(spec.name, "aaaaaaaa", spec.backups)),
      endpoint: text([spec.routerId]),
      builtins: text(addonMarks(job)),
    }),
  };
}

export function contentsOf(spec: Spec, record: NodeRecord): Contents {
  const sorted = (values: object) => JSON.stringify(Object.entries(values).sort());
  return {
    ...renderedFor(spec, record),
    ...(record.diskGiB && { disk: String(record.diskGiB) }),
    ...(spec.bootstrap !== "none" && {
      labels: sorted(record.labels) + sorted(record.annotations),
      ...(spec.metrics && { serving: JSON.stringify(servingCertificates(spec, record)) }),
      taints: JSON.stringify(record.taints),
      ...(record.role === "master" && record.renewal && { certificates: record.renewal }),
    }),
  };
}
