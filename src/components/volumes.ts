/** Keeps a run from deleting the data of volumes with a VM. */
import type { Command } from "@pulumi/command/local/command.js";
import type * as pulumi from "@pulumi/pulumi";
import { readerOf } from "../clients/kubernetes/reader.js";
import { InputError } from "../model/errors.js";
import { ENV, RUN_STEP } from "../model/steps.js";
import { describeLocalVolumes, KEEP_OR_DISCARD } from "../registration/volumes.js";
import { VOLUME_GUARD } from "../state/names.js";
import { createStep } from "./commands.js";
import type { Context } from "./context.js";
import { after, edgesAfter } from "./order.js";
import type { Survey } from "./survey.js";

/** Refuses in the preview, before anything is stored, what the steps would refuse halfway through the run. */
export async function refuseLossOfLocalVolumes(survey: Survey): Promise<void> {
  const { kubeconfig } = survey.previous;
  if (!kubeconfig) return;
  const names = survey.plan.work.flatMap(({ node, vm, mayLoseVolumes }) =>
    (vm === "delete" || vm === "replace") && !mayLoseVolumes ? [node] : [],
  );
  const ask = async (): Promise<string[]> => describeLocalVolumes(readerOf(kubeconfig), names);
  // A repair must be possible with the API down. Each node's leave asks again, and needs an answer.
  const sentences = await ask().catch(() => []);
  if (sentences.length > 0)
    throw new InputError(sentences.map((message) => ({ message, remedy: KEEP_OR_DISCARD })));
}

/**
 * vSphere deletes a VM with every disk that is attached to it. A guard does nothing until it is deleted,
 * which is before all that it depends on, and then fails while a volume is attached. The first is there
 * even if an add-on fails. The second keeps a refused destroy from dropping the add-ons from the state.
 * A third goes with `cloudProvider`, whose driver must not be taken out while it has volumes attached.
 */
export function createVolumeGuards(
  { spec, parent, run, nameOf, retainedWith }: Context,
  kubeconfig: pulumi.Output<string>,
  cluster: pulumi.CustomResource[],
  addons: pulumi.CustomResource[],
): Command[] {
  // Under `--continue-on-error` the engine would skip a guard and yet delete what it depends on, which breaks the
  // state. Waiting with `after` fails the program instead, and then nothing is deleted.
  const guard = (name: string, guarded: pulumi.CustomResource[]): Command =>
    createStep(
      nameOf(name),
      {
        input: { step: "volumes" },
        run,
        create: undefined,
        delete: RUN_STEP,
        environment: { [ENV.kubeconfig]: kubeconfig },
      },
      {
        parent,
        deletedWith: retainedWith,
        dependsOn: edgesAfter(after(guarded), guarded),
        additionalSecretOutputs: ["environment"],
      },
    );
  const names = spec.cloudProvider ? [VOLUME_GUARD, `driver-${VOLUME_GUARD}`] : [VOLUME_GUARD];
  const first = names.map((name) => guard(name, cluster));
  return [...first, guard(`last-${VOLUME_GUARD}`, [...first, ...addons])];
}
