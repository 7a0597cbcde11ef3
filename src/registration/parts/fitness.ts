/** Whether a node can take an upgrade. It is asked of every node before the first is touched. */
import { OperationError } from "../../model/errors.js";
import { groupOf } from "../../model/lookup.js";
import { minorName, minorOf } from "../../model/releases.js";
import { factsOf } from "../inspect.js";
import type { Job } from "../job.js";

/** For a release's programs and images, and the copies that let them be taken back. */
const ROOM_MIB = 1536;
/** kubeadm copies etcd's data aside, and drover's backup holds it twice while it is packed. */
const ETCD_COPIES = 3;
/** Beyond this, the certificates and tokens that an upgrade makes may be refused as not yet valid. */
const SKEW_SECONDS = 60;

/** Each has a name by which `ignorePreflightErrors` turns it off. */
export async function checkFitness({ briefing: { spec }, record, host, state }: Job): Promise<void> {
  const asked = Date.now() / 1000;
  const facts = factsOf(await host.script("fitness", { ETCD_FOLDER: state.etcdFolder }));
  const clock = Number(facts.get("clock"));
  // The node read its clock at some time during the call.
  const skew = Math.round(clock < asked ? clock - asked : Math.max(0, clock - Date.now() / 1000));
  const version = record.kubernetesVersion;
  const needed = ROOM_MIB + ETCD_COPIES * Number(facts.get("etcdMiB") ?? 0);
  const full = [...facts].find(([key, free]) => key.startsWith("freeMiB.") && Number(free) < needed);
  const refusesV1 = minorOf(version).needsCgroupV2 && groupOf(spec, record).kubelet.failCgroupV1 !== false;
  const hasV1 = facts.get("cgroups") === "v1";
  const faults = {
    // A runtime whose change was cut off is mended by this very run.
    Runtime:
      state.applied.runtime &&
      facts.get("runtime") !== "ok" &&
      "containerd does not answer. Start it, or replace the node.",
    Cgroups:
      hasV1 &&
      refusesV1 &&
      `It has cgroup v1, on which the kubelet ${minorName(version)} does not start. Roll to a template with cgroup v2 ` +
        "first, or set kubelet.failCgroupV1 to false.",
    SystemVerification:
      hasV1 &&
      minorOf(version).needsCgroupV2 &&
      `It has cgroup v1, which kubeadm ${minorName(version)} refuses. Roll to a template with cgroup v2 first.`,
    DiskSpace:
      full &&
      `${full[0].slice("freeMiB.".length)} has ${full[1]} MiB free, and the upgrade needs ${needed}. ` +
        "Make room, or raise `disk` in a run of its own.",
    Clock:
      Math.abs(skew) > SKEW_SECONDS &&
      `Its clock is ${Math.abs(skew)} s ${skew < 0 ? "behind" : "ahead of"} this machine's. Check ntpServers, and this machine's time.`,
  };
  const ignored = new Set(spec.ignorePreflightErrors?.map((name) => name.toLowerCase()));
  const found = Object.entries(faults).filter(([name, fault]) => fault && !ignored.has(name.toLowerCase()));
  if (found.length === 0) return;
  throw new OperationError(
    [
      `${record.name} can't take the upgrade to ${version}:`,
      ...found.map(([name, fault]) => `[${name}] ${fault}`),
      "To go on despite a check, list its name in ignorePreflightErrors.",
    ].join("\n  "),
  );
}
