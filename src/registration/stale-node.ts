/** A restored Node may describe an earlier machine of the same name, or have been made anew with another pod range. */
import { toAddress } from "../plan/addresses.js";
import { addressNumber } from "../render/address.js";
import { ControlPlane } from "./control-plane.js";
import { wantedNode } from "./describe.js";
import type { Job } from "./job.js";
import { report } from "./progress.js";

/** A provider id never changes, so the Node of an earlier VM goes. The kubelet makes a new one when it starts. */
export async function dropNodeOfEarlierMachine(job: Job): Promise<void> {
  const { name, providerID } = wantedNode(job, false);
  if (!providerID) return;
  const plane = await ControlPlane.find(job.access);
  const present = (await plane.node(name))?.spec?.providerID;
  if (present && present !== providerID) await plane.kubectl(["delete", "node", name, "--ignore-not-found"]);
}

/** No new pod starts on a worker whose bridge is in another range than its Node. */
export async function followPodRange(plane: ControlPlane, { briefing, record, host }: Job): Promise<void> {
  const range = (await plane.node(record.name))?.spec?.podCIDR;
  if (!range) return;
  const [first = "", prefix] = range.split("/");
  const GATEWAY = `${toAddress(addressNumber(first) + 1)}/${prefix}`;
  const WAIT_SECONDS = briefing.spec.timeouts.readySeconds;
  const left = await host.script("pod-range", { GATEWAY, WAIT_SECONDS }, WAIT_SECONDS + 60);
  if (left.trim())
    report(record.name, "warning", `its pods were restarted, to move them to its Node's range ${range}`);
}
