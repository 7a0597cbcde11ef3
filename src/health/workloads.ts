/** Whether the pods that drover has put on the cluster run: the control plane, the built-ins and the add-ons. */
import { type ApiReader, findIn, listOf } from "../clients/kubernetes/reader.js";
import type { Problem } from "../model/errors.js";
import type { KubeObject } from "../model/objects.js";
import type { Spec } from "../model/spec.js";
import { BUILTINS, wantedBuiltins } from "../registration/builtin-objects.js";
import type { Pod } from "../registration/pods.js";
import type { Previous } from "../state/previous.js";

export interface Workload {
  path: string;
  /** What to do if it is gone. Left out where something else reports that. */
  ifGone?: string;
}

interface LiveWorkload {
  spec: { replicas?: number; selector: { matchLabels?: Record<string, string> } };
  status?: { availableReplicas?: number; desiredNumberScheduled?: number; numberAvailable?: number };
}

const KINDS = ["Deployment", "DaemonSet", "StatefulSet"];
const STARTING_MINUTES = 5;
const STUCK = /BackOff$|^Err|Error$|^InvalidImageName$/;

function pathsOf(kind: string, { name, namespace }: KubeObject["metadata"]): string[] {
  const folder = `/apis/apps/v1/namespaces/${namespace || "default"}/${kind.toLowerCase()}s`;
  return KINDS.includes(kind) ? [`${folder}/${name}`] : [];
}

/** The provider lists a chart's objects as `{"Deployment.apps/apps/v1": ["namespace/name"]}`. */
function workloadsOfCharts({ addons }: Previous): Workload[] {
  return [...addons.releases].flatMap(([addon, { resourceNames = {}, namespace: home }]) =>
    Object.entries(resourceNames).flatMap(([kind, names]) =>
      names.flatMap((each) => {
        const [name = "", namespace = home] = each.split("/").reverse();
        const ifGone = `Change any value of the add-on ${addon} and run \`drover up\`, so that Helm makes it again.`;
        return pathsOf(/^(\w+)\.apps\//.exec(kind)?.[1] ?? "", { name, namespace }).map((path) => ({
          path,
          ifGone,
        }));
      }),
    ),
  );
}

export function workloadsOf(spec: Spec, previous: Previous): Workload[] {
  const objects = previous.objects.filter(({ object }) => object.apiVersion === "apps/v1");
  return [
    ...wantedBuiltins(spec).map((name) => ({ path: BUILTINS[name].workload })),
    ...objects.flatMap(({ object }) => pathsOf(object.kind, object.metadata).map((path) => ({ path }))),
    ...workloadsOfCharts(previous),
  ];
}

function whyNotRunning({ status }: Pod): string | undefined {
  // A pod that has failed for good, as by a node's shutdown, has a successor.
  if (status?.phase === "Failed" || status?.phase === "Succeeded") return undefined;
  for (const { state } of [...(status?.initContainerStatuses ?? []), ...(status?.containerStatuses ?? [])]) {
    if (state?.terminated?.exitCode) return `exit code ${state.terminated.exitCode}`;
    if (STUCK.test(state?.waiting?.reason ?? "")) return state?.waiting?.reason;
  }
  const since = status?.conditions?.find(
    ({ type, status }) => ["Ready", "PodScheduled"].includes(type) && status !== "True",
  );
  const minutes = Math.floor((Date.now() - Date.parse(since?.lastTransitionTime ?? "")) / 60_000);
  return minutes >= STARTING_MINUTES ? `not ready for ${minutes} min` : undefined;
}

/** Undefined for a pod that is ready, or has done its work. */
export function whyNotReady(pod: Pod): string | undefined {
  const { phase = "Pending", conditions = [] } = pod.status ?? {};
  if (phase === "Succeeded" || conditions.some(({ type, status }) => type === "Ready" && status === "True"))
    return undefined;
  return (
    whyNotRunning(pod) ??
    conditions.find(({ status, message }) => status !== "True" && message)?.message ??
    phase
  );
}

function podProblems(pods: Pod[]): Problem[] {
  return pods.flatMap((pod) => {
    const [{ namespace, name }, reason] = [pod.metadata, whyNotRunning(pod)];
    const remedy = `See \`kubectl -n ${namespace} logs ${name}\` and \`drover events --warnings\`, and undo the cause.`;
    return reason ? [{ message: `the pod ${namespace}/${name} does not run (${reason})`, remedy }] : [];
  });
}

function podsWith(api: ApiReader, namespace: string, labels: Record<string, string>): Promise<Pod[]> {
  const labelSelector = Object.entries(labels)
    .map((pair) => pair.join("="))
    .join();
  return listOf(api, `/api/v1/namespaces/${namespace}/pods?${new URLSearchParams({ labelSelector })}`);
}

async function problemsOf(
  api: ApiReader,
  { path, ifGone }: Workload,
  isSettled: boolean,
): Promise<Problem[]> {
  const [namespace = "", kinds = "", name] = path.split("/").slice(-3);
  const title = `${KINDS.find((kind) => kinds.startsWith(kind.toLowerCase()))} ${namespace}/${name}`;
  const live = await findIn<LiveWorkload>(api, path);
  if (!live) return ifGone ? [{ message: `the ${title} is gone`, remedy: ifGone }] : [];
  const { spec, status = {} } = live;
  const wanted = status.desiredNumberScheduled ?? spec.replicas ?? 0;
  const available = status.numberAvailable ?? status.availableReplicas ?? 0;
  if (available >= wanted) return [];
  const labels = spec.selector.matchLabels;
  const crashes = labels ? podProblems(await podsWith(api, namespace, labels)) : [];
  // Some pods that are merely on their way are no fault: a workload may be scaling, or rolling out.
  if (crashes.length > 0 || available > 0 || !isSettled) return crashes;
  return [{ message: `the ${title} has no pod that is ready`, remedy: "See `drover events --warnings`." }];
}

/** `isSettled` is false just after a run, when pods may still be starting. */
export async function workloadProblems(
  api: ApiReader,
  workloads: Workload[],
  isSettled: boolean,
): Promise<Problem[]> {
  const found = await Promise.all([
    podsWith(api, "kube-system", { tier: "control-plane" }).then(podProblems),
    ...workloads.map((workload) => problemsOf(api, workload, isSettled)),
  ]);
  return found.flat();
}
