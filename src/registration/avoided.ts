/**
 * A taint that has the scheduler avoid the nodes which are yet to be drained, so that an evicted pod moves once. It is only a
 * preference: where no other node has room, a pod must still run.
 */
import { refusalIn } from "../clients/kubernetes/client.js";
import { OperationError } from "../model/errors.js";
import type { ControlPlane, LiveNode } from "./control-plane.js";
import { waitFor } from "./wait.js";

const DUE = { key: "drover/due", effect: "PreferNoSchedule" };

export function isAvoided(node: LiveNode | undefined): boolean {
  return node?.spec?.taints?.some(({ key }) => key === DUE.key) ?? false;
}

export function setAvoided(plane: ControlPlane, names: string[], isOn: boolean): Promise<void> {
  const selector = names.length === 1 ? `?fieldSelector=metadata.name%3D${names[0]}` : "";
  return waitFor(`the taint ${DUE.key} to ${isOn ? "be set" : "go"}`, 60, async () => {
    const { items } = await plane.get<{ items: LiveNode[] }>(`/api/v1/nodes${selector}`);
    for (const node of items) {
      const { name, resourceVersion } = node.metadata;
      if (!names.includes(name) || isAvoided(node) === isOn) continue;
      const others = node.spec?.taints?.filter(({ key }) => key !== DUE.key) ?? [];
      // A patch replaces the whole list, so it must fail if someone else has changed the Node.
      const patch = { metadata: { resourceVersion }, spec: { taints: isOn ? [...others, DUE] : others } };
      const answer = await plane.call("PATCH", `/api/v1/nodes/${name}`, patch);
      if (answer.status >= 300) throw new OperationError(`${name}: ${refusalIn(answer)}`);
    }
  });
}
