/** kubeadm writes kube-proxy's and CoreDNS's objects whole. This puts back what others had set in them. */
import { OperationError } from "../model/errors.js";
import type { JsonObject } from "../model/spec.js";
import { type ManagedObject, othersFields } from "../render/owned-fields.js";
import { BUILTINS } from "./builtin-objects.js";
import type { ControlPlane } from "./control-plane.js";
import { report } from "./progress.js";
import { waitFor } from "./wait.js";

const OBJECTS = Object.values(BUILTINS).flatMap(({ workload, overwritten }) => [...overwritten, workload]);

/** Holds the fields until they are back in place, so that a run which is cut off in between loses none. */
const NOTE = "drover-hand-set";
const CONFIG_MAPS = "/api/v1/namespaces/kube-system/configmaps";

interface Kept {
  manager: string;
  object: JsonObject;
}

export async function keepingHandSet(plane: ControlPlane, rewrite: () => Promise<unknown>): Promise<void> {
  const note = await plane.getIfAny<{ data: { kept: string } }>(`${CONFIG_MAPS}/${NOTE}`);
  const kept: Record<string, Kept> = {
    ...JSON.parse(note?.data.kept ?? "{}"),
    ...(await readHandSet(plane)),
  };
  if (Object.keys(kept).length === 0) {
    await rewrite();
    return;
  }
  const body = { metadata: { name: NOTE }, data: { kept: JSON.stringify(kept) } };
  await (note
    ? plane.send("PUT", `${CONFIG_MAPS}/${NOTE}`, body)
    : plane.send("POST", CONFIG_MAPS, body, 409));
  await rewrite();
  for (const entry of Object.values(kept)) await putBack(plane, entry);
  await plane.send("DELETE", `${CONFIG_MAPS}/${NOTE}`, undefined, 404);
}

async function readHandSet(plane: ControlPlane): Promise<Record<string, Kept>> {
  const kept: Record<string, Kept> = {};
  for (const path of OBJECTS) {
    const live = await plane.getIfAny<ManagedObject>(path);
    for (const { manager, operation, object, setsImage } of live ? othersFields(live) : []) {
      kept[`${path} ${manager} ${operation}`] = { manager, object };
      if (!setsImage) continue;
      const detail = `the image of ${live?.metadata.name}, set by ${manager}, goes back to kubeadm's`;
      report(plane.host.peer.name, "warning", detail);
    }
  }
  return kept;
}

/** Under its manager's name, so that it is known for someone else's the next time too. */
function putBack(plane: ControlPlane, { manager, object }: Kept): Promise<void> {
  const apply = ["apply", "--server-side", "--force-conflicts", `--field-manager=${manager}`, "--filename=-"];
  return waitFor(`what ${manager} had set in a ${object.kind} to be put back`, 60, async () => {
    const { exitCode, stderr } = await plane.attempt(apply, 30, JSON.stringify(object));
    if (exitCode === 0) return;
    throw new OperationError(
      `${stderr.trim()}\n  Mend or delete the ConfigMap kube-system/${NOTE}, and run up again.`,
    );
  });
}
