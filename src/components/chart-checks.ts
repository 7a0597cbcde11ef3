import * as pulumi from "@pulumi/pulumi";
import { HELM_MANAGER, HELM_POLICY, readRelease } from "../clients/kubernetes/helm.js";
import { lossesOf, titleOf } from "../clients/kubernetes/holdings.js";
import { type ObjectApi, type Rejection, UnreadableError } from "../clients/kubernetes/object-api.js";
import { digestOf } from "../model/digest.js";
import { InputError, type Problem } from "../model/errors.js";
import { identityOf, type KubeObject, onRemovalOf } from "../model/objects.js";
import type { AppliedRelease } from "../state/addons.js";
import { CHART_WARNING } from "../state/names.js";
import { refuseLosses } from "./data-guard.js";

/** A release as this run means to have it. */
export type WantedRelease = Omit<AppliedRelease, "resourceNames" | "status">;

/** Shorter values, such as "true" or "http", turn up in any message. */
const MIN_SECRET_LENGTH = 6;

/** Whether Helm will render the chart in this run, from other input than the last time or after a failure. */
export function isDue(wanted: WantedRelease, applied: AppliedRelease | undefined): boolean {
  if (!applied || applied.status?.status === "failed") return true;
  const digest = ({ namespace, values = {} }: WantedRelease): string =>
    digestOf([namespace, withoutNulls(values)]);
  return digest(wanted) !== digest(applied) || isOtherChart(wanted, applied);
}

/** Whether the chart itself differs, by its source, version or files. */
export function isOtherChart(wanted: WantedRelease, applied: AppliedRelease): boolean {
  const digest = ({ chart, description, repositoryOpts }: WantedRelease): string =>
    digestOf([chart, description || "", repositoryOpts?.repo || ""]);
  const bare = (version?: string): string | undefined => version?.replace(/^v/, "");
  return (
    digest(wanted) !== digest(applied) || (!!wanted.version && bare(wanted.version) !== bare(applied.version))
  );
}

/**
 * Refuses an upgrade that drops an object with data. A chart that looks into the cluster may drop more than its
 * template shows, so all that holds data is also marked for Helm to keep, unless this is a preview.
 */
export async function guardUpgrade(
  api: ObjectApi,
  applied: AppliedRelease,
  rendered: KubeObject[] | undefined,
): Promise<void> {
  const { objects } = await readRelease(api, applied);
  const cause = `is no longer in the chart ${applied.name}`;
  const idOf = (object: KubeObject): string =>
    identityOf({ ...object, metadata: { namespace: applied.namespace, ...object.metadata } });
  const staying = new Set((rendered ?? objects).map(idOf));
  const dropped = objects.filter((object) => !staying.has(idOf(object))).map((object) => ({ object, cause }));
  const losses = await lossesOf(api, dropped);
  refuseLosses(losses.filter(({ unread }) => !unread || !pulumi.runtime.isDryRun()));
  if (pulumi.runtime.isDryRun()) return;

  const all = objects.map((object) => ({ object, cause }));
  const holders = await lossesOf(api, all);
  for (const { object } of holders) await api.annotate(object, HELM_POLICY, "keep");
  // An earlier run's mark must not outlast the user's word.
  for (const { object } of dropped) {
    const live = await api.get(object);
    if (live && onRemovalOf(live) === "delete") await api.annotate(live, HELM_POLICY, null);
  }
}

/**
 * Pulumi stores the error of a failed release unencrypted, and the API quotes the values that it rejects. So such
 * a rejection is drawn out by a dry run, before there is a release to fail.
 */
export async function refuseQuotedValues(
  api: ObjectApi,
  { name, values }: WantedRelease,
  rendered: KubeObject[],
): Promise<void> {
  if (secretsIn(values).length === 0) return;
  const masked = maskerOf(values);
  const problems: Problem[] = [];
  for (const object of rendered) {
    const rejection = await api.rejectionOf(object);
    const reasons = rejection ? reasonsOf(rejection) : "";
    if (masked(reasons) === reasons) continue;
    const message = masked(`The API rejects ${titleOf(object)} of the chart ${name}: ${reasons}`);
    problems.push({ message, remedy: "Mend the add-on's values. Helm has not been run." });
  }
  if (problems.length > 0) throw new InputError(problems);
}

function secretsIn(values: WantedRelease["values"]): string[] {
  const long = textsOf(values).filter((text) => text.length >= MIN_SECRET_LENGTH);
  return long.flatMap(spellingsOf).sort((a, b) => b.length - a.length);
}

/** Takes a chart's values out of a text, as any of them may be a secret. */
export function maskerOf(values: WantedRelease["values"]): (text: string) => string {
  const secrets = secretsIn(values);
  return (text) => secrets.reduce((rest, secret) => rest.replaceAll(secret, "[secret]"), text);
}

/** Helm installs a chart's crds/ and never upgrades them. One that someone else has written is left to them. */
export async function upgradeCrds(api: ObjectApi, chart: string, crds: KubeObject[]): Promise<void> {
  const dryRun = pulumi.runtime.isDryRun();
  for (const crd of crds) {
    const live = await api.get(crd);
    const manager = `drover-chart-${chart}`;
    const writers = live?.metadata.managedFields?.filter((each) =>
      JSON.stringify(each).includes('"f:versions"'),
    );
    const other =
      live?.metadata.annotations?.["meta.helm.sh/release-name"] ??
      writers?.find((each) => ![manager, HELM_MANAGER].includes(each.manager))?.manager;
    if (other) {
      await pulumi.log.warn(
        `${CHART_WARNING}${chart} leaves the CRD ${crd.metadata.name} as ${other} has written it.`,
      );
      continue;
    }
    const next = await api.overwrite(crd, { manager, dryRun }).catch((error: Error) => {
      if (error instanceof UnreadableError) throw error;
      const message = `The API rejects the CRD ${crd.metadata.name} of the chart ${chart}: ${error.message}`;
      throw new InputError([{ message, remedy: "Follow the chart's upgrade notes. Helm has not been run." }]);
    });
    if (digestOf(live?.spec) !== digestOf(next.spec))
      await pulumi.log.warn(
        `${CHART_WARNING}${chart} ${live ? "changes" : "adds"} the CRD ${crd.metadata.name}.`,
      );
  }
}

/** The message itself begins with the object's name, which often comes from the values too. */
function reasonsOf({ message, details }: Rejection): string {
  return details?.causes?.map((cause) => `${cause.field}: ${cause.message}`).join("; ") ?? message;
}

function textsOf(value: unknown): string[] {
  if (typeof value === "object") return Object.values(value ?? {}).flatMap(textsOf);
  return [String(value)];
}

/** As it is, as Go quotes it, and as a Secret's data. */
function spellingsOf(text: string): string[] {
  return [text, JSON.stringify(text).slice(1, -1), Buffer.from(text).toString("base64")];
}

/** The provider drops them before Helm sees them. */
export function withoutNulls(values: object): object {
  return JSON.parse(JSON.stringify(values, (_key, value) => value ?? undefined));
}
