/** A chart as `helm template` gives it, and what that shows to be wrong with it. */
import { resolve } from "node:path";
import type * as k8s from "@pulumi/kubernetes";
import * as pulumi from "@pulumi/pulumi";
import { InputError, messageOf } from "../model/errors.js";
import { identityOf, type KubeObject } from "../model/objects.js";
import { CHART_WARNING } from "../state/names.js";
import { maskerOf, type WantedRelease, withoutNulls } from "./chart-checks.js";

/** These do not depend on what a chart may look up in the cluster. */
const ALWAYS_FAILS = /parse error|don't meet the specifications of the schema/;
const TEMPLATE_FAILS = /execution error|template: \S+:\d+/;

export class ChartRenderer {
  private readonly values: object;

  constructor(
    private readonly release: WantedRelease,
    private readonly provider: k8s.Provider,
  ) {
    this.values = withoutNulls(release.values ?? {});
  }

  /**
   * The objects and hooks, or undefined if only Helm's own run can give them. `mayLookIntoCluster` says that a template
   * which fails here may yet work there.
   */
  async objects(mayLookIntoCluster: boolean): Promise<KubeObject[] | undefined> {
    const { name, values } = this.release;
    const rendered = await this.render(this.values).catch((error: unknown) => new Error(messageOf(error)));
    await this.refuseLostNulls(rendered instanceof Error ? [] : rendered);
    if (!(rendered instanceof Error)) return rendered;
    const cause = maskerOf(values)(rendered.message.replace(/^[\s\S]*from template: /, "").trim());
    const message = `${CHART_WARNING}${name} can't be rendered: ${cause}`;
    if (ALWAYS_FAILS.test(rendered.message) || (TEMPLATE_FAILS.test(rendered.message) && !mayLookIntoCluster))
      throw new InputError([{ message, remedy: "Mend the chart or its values. Helm has not been run." }]);
    if (TEMPLATE_FAILS.test(rendered.message) && pulumi.runtime.isDryRun())
      await pulumi.log.warn(
        `${message}\nThe run fails there too, unless the chart finds what it lacks in the cluster.`,
      );
    return undefined;
  }

  /** Those of its crds/ folders. `objects` are those of its templates. */
  async crds(objects: KubeObject[]): Promise<KubeObject[]> {
    const templated = new Set(objects.map(identityOf));
    const all = (await this.render(this.values, true)) ?? [];
    return all.filter((each) => each.kind === "CustomResourceDefinition" && !templated.has(identityOf(each)));
  }

  /** To Helm a null takes a default away, but the provider drops it. So one that would make a difference is refused. */
  private async refuseLostNulls(without: KubeObject[] | undefined): Promise<void> {
    const { name, values = {} } = this.release;
    const nulls = [...leavesOf(values)].flatMap(([path, value]) => (value === null ? [path.slice(1)] : []));
    const meant = nulls.length > 0 && without && (await this.render(values).catch(() => undefined));
    if (!meant) return;
    const differing = differences(meant, without);
    // A chart may make up passwords and certificates, which differ each time.
    const again = differing.length > 0 ? await this.render(this.values).catch(() => []) : without;
    const random = new Set(differences(again ?? [], without));
    if (differing.every((path) => random.has(path))) return;
    const message = `The chart ${name} would keep a default that a null takes away in Helm, as Pulumi drops nulls: ${nulls.slice(0, 8).join(", ")}`;
    const remedy =
      'Give such a key a value that turns it off, such as false, "" or []. Or take the default out of a copy of the chart.';
    throw new InputError([{ message, remedy }]);
  }

  /** It gives nothing in a preview that does not know the run's kubeconfig. */
  private async render(values: object, withCrds = false): Promise<KubeObject[] | undefined> {
    const { name, namespace, chart, version, repositoryOpts } = this.release;
    const source = chart.startsWith(".")
      ? { path: resolve(chart) }
      : { chart, version, fetch_opts: repositoryOpts };
    const jsonOpts = JSON.stringify({
      ...source,
      release_name: name,
      namespace,
      values,
      skip_crd_rendering: !withCrds,
    });
    return (
      await pulumi.runtime.invoke("kubernetes:helm:template", { jsonOpts }, { provider: this.provider })
    )?.result;
  }
}

function* leavesOf(value: unknown, path = ""): Generator<[string, unknown]> {
  if (typeof value !== "object" || value === null) yield [path, value];
  else for (const [key, item] of Object.entries(value)) yield* leavesOf(item, `${path}.${key}`);
}

/** The paths at which two lists of objects differ. To the API, a null is the same as no field. */
function differences(...lists: [KubeObject[], KubeObject[]]): string[] {
  const [a, b] = lists.map((objects) => new Map(leavesOf(objects))) as [
    Map<string, unknown>,
    Map<string, unknown>,
  ];
  return [...new Set([...a.keys(), ...b.keys()])].filter(
    (path) => (a.get(path) ?? null) !== (b.get(path) ?? null),
  );
}
