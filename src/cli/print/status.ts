import type { ClusterStatus, NodeStatus } from "../../operations/live/status.js";
import { paint } from "./style.js";
import { tableLines } from "./table.js";

function nodeRow({
  name,
  group,
  pool,
  address,
  state,
  cordoned,
  version,
  certificates,
}: NodeStatus): string[] {
  const day = (time?: string): string => time?.slice(0, 10) ?? "-";
  return [
    name,
    cordoned ? `${state},cordoned` : state,
    version ?? "-",
    group,
    pool,
    address,
    day(certificates.ssh),
    day(certificates.kubernetes),
  ];
}

export function statusText({
  name,
  endpoint,
  endpointHolders,
  etcdSize,
  kubeconfigExpiry,
  kubernetesVersion,
  newestBackup,
  nodes,
  spread,
  etcd,
  problems,
  notes,
}: ClusterStatus): string {
  const pools = spread.pools.map((pool) => [
    pool.name,
    String(pool.masters),
    String(pool.workers),
    pool.ifLost.keepsQuorum ? "holds" : "lost",
  ]);
  const healthy = etcd.filter((member) => member.healthy).length;
  const mebibytes = (bytes: number): number => Math.ceil(bytes / 2 ** 20);
  const size = etcdSize ? `, ${mebibytes(etcdSize.bytes)} of ${mebibytes(etcdSize.quotaBytes)} MiB used` : "";
  const blocks = [
    [
      paint("bold", `${name}: Kubernetes ${kubernetesVersion} at ${endpoint}`, process.stdout),
      ...(etcd.length > 0 ? [`etcd: ${healthy} of ${etcd.length} members healthy${size}`] : []),
      ...(endpointHolders.length > 0 ? [`endpoint: held by ${endpointHolders.join(", ")}`] : []),
      ...(newestBackup
        ? [`newest backup: ${Math.floor(newestBackup.ageSeconds / 60)} min old, ${newestBackup.name}`]
        : []),
      ...(kubeconfigExpiry ? [`kubeconfig: ends on ${kubeconfigExpiry.slice(0, 10)}`] : []),
    ],
    tableLines(
      ["Node", "State", "Version", "Group", "Pool", "Address", "SSH expiry", "Kubernetes expiry"],
      nodes.map(nodeRow),
    ),
    tableLines(["Pool", "Masters", "Workers", "Quorum without it"], pools),
    ...(notes.length > 0 ? [notes] : []),
    problems.length > 0 ? problems.map((problem) => paint("red", problem, process.stdout)) : ["Healthy."],
  ];
  return blocks.map((lines) => lines.join("\n")).join("\n\n");
}
