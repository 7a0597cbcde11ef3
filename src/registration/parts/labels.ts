/** The parts that live on the Node object. They are written through a master, with no login to the node itself. */
import { refusalIn } from "../../clients/kubernetes/client.js";
import { registerNode } from "../../clients/kubernetes/node.js";
import { OperationError } from "../../model/errors.js";
import type { NodeRecord } from "../../model/roster.js";
import type { ControlPlane } from "../control-plane.js";
import { waitFor } from "../wait.js";

/** The field manager must stay the same for ever, so that a label which is dropped from the file goes from the Node. */
const APPLY = "fieldManager=drover&force=true";

function noNode(name: string): OperationError {
  return new OperationError(
    `The cluster has no Node ${name}.\n  Start its kubelet, or run \`drover replace ${name}\`.`,
  );
}

/** Makes drover's labels and annotations on the Node those of the record. What others have set stays. */
export function applyLabels(plane: ControlPlane, { name, labels, annotations }: NodeRecord): Promise<void> {
  return waitFor(`the labels of ${name} to be set`, 20, async () => {
    const node = await plane.getIfAny<{ metadata: { uid: string } }>(`/api/v1/nodes/${name}`);
    if (!node) throw noNode(name);
    // An apply makes an object that is missing, unless it names a uid.
    const metadata = { name, uid: node.metadata.uid, labels, annotations };
    const object = { apiVersion: "v1", kind: "Node", metadata };
    const headers = { "content-type": "application/apply-patch+yaml" };
    const answer = await plane.call("PATCH", `/api/v1/nodes/${name}?${APPLY}`, object, { headers });
    if (answer.status >= 300) throw new OperationError(refusalIn(answer));
  });
}

/** Makes drover's taints on the Node those of the record. An annotation on the Node says which are drover's. */
export async function applyTaints(plane: ControlPlane, { name, taints }: NodeRecord): Promise<void> {
  await registerNode({ ...plane.nodes, create: () => Promise.reject(noNode(name)) }, { name, taints });
}
