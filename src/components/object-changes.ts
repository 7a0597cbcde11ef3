/** Tells a reviewer which objects and fields an add-on's edit changes. */
import * as pulumi from "@pulumi/pulumi";
import { readRelease } from "../clients/kubernetes/helm.js";
import { titleOf } from "../clients/kubernetes/holdings.js";
import type { ObjectApi } from "../clients/kubernetes/object-api.js";
import type { LoadedAddon } from "../config/addon-files.js";
import { parseKubeYaml } from "../config/kube-yaml.js";
import { InputError } from "../model/errors.js";
import { identityOf, type KubeObject } from "../model/objects.js";
import type { ObjectChange } from "../model/verdict.js";
import { objectDiff } from "../plan/object-diff.js";
import { asStored } from "../render/objects.js";
import type { AppliedAddons, AppliedRelease } from "../state/addons.js";
import { ADDON_PREFIX } from "../state/names.js";
import { maskerOf, type WantedRelease } from "./chart-checks.js";
import { tellCaller } from "./verdict.js";

/** The edited objects of manifests. Pulumi's own diff shows these, so only drover's review needs them. */
export function manifestChanges(
  applied: AppliedAddons,
  addons: LoadedAddon[],
  prefix: string,
): ObjectChange[] {
  return addons
    .flatMap(({ objects }) => objects)
    .flatMap((object): ObjectChange[] => {
      const identity = identityOf(object);
      const before = applied.objects.get(identity)?.written;
      const diff = before && objectDiff(before, asStored(object));
      if (!diff?.fields.length) return [];
      return [
        { resource: `${prefix}${ADDON_PREFIX}${identity}`, title: titleOf(object), op: "update", ...diff },
      ];
    });
}

/** By identity. Hooks are left out, as a release's manifest does not hold them. */
function objectsOf(values: unknown[], namespace: string): Map<string, KubeObject> {
  const objects = (values as KubeObject[])
    .filter((each) => each?.metadata?.name && each.apiVersion && !each.metadata.annotations?.["helm.sh/hook"])
    .map((each) =>
      asStored({ ...each, metadata: { ...each.metadata, namespace: each.metadata.namespace || namespace } }),
    );
  return new Map(objects.map((object) => [identityOf(object), object]));
}

/** Nothing if this reader refuses YAML that Helm took. */
function installedIn(manifest: string): unknown[] | undefined {
  try {
    return parseKubeYaml(manifest, "manifest", "manifests").map(({ value }) => value);
  } catch (error) {
    if (error instanceof InputError) return undefined;
    throw error;
  }
}

/** Compares what Helm last installed with what the chart now renders. To the engine a release is one resource. */
export async function tellOfChart(
  api: ObjectApi,
  { applied, wanted, rendered }: { applied: AppliedRelease; wanted: WantedRelease; rendered: KubeObject[] },
  nameOf: (child: string) => string,
): Promise<void> {
  const installed = installedIn((await readRelease(api, applied)).manifest);
  if (!installed) return;
  const { name: chart, namespace } = wanted;
  const [before, after] = [objectsOf(installed, namespace), objectsOf(rendered, namespace)];
  const masked = maskerOf({ applied: applied.values ?? {}, wanted: wanted.values ?? {} });
  const objects = [...new Map([...before, ...after])].flatMap(([identity, object]): ObjectChange[] => {
    const own = { chart, resource: nameOf(`${ADDON_PREFIX}${chart}`), title: masked(titleOf(object)) };
    const last = before.get(identity);
    if (!last) return [{ ...own, op: "create", risk: "low", fields: [] }];
    if (!after.has(identity)) return [{ ...own, op: "delete", risk: "high", fields: [] }];
    const { fields, risk } = objectDiff(last, object);
    return fields.length > 0 ? [{ ...own, op: "update", risk, fields: fields.map(masked) }] : [];
  });
  if (objects.length === 0) return;
  tellCaller({ objects });
  const lines = objects.map(
    ({ op, title, fields }) => `${op} ${title}${fields.length > 0 ? ": " : ""}${fields.join(", ")}`,
  );
  await pulumi.log.info([`In the chart ${chart}, Helm will`, ...lines].join("\n  "));
}
