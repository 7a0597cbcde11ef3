import { expect, test } from "vitest";
import { childrenOfCluster, clustersIn } from "../../src/state/children.js";

const CLUSTER = "drover:index:Cluster";
const COMMAND = "command:local:Command";
const cluster = (name: string, outputs = {}, parents = "") => ({
  urn: `urn:pulumi:dev::p::${parents}${CLUSTER}::${name}`,
  type: CLUSTER,
  outputs: { record: {}, principal: name, runs: 1, ...outputs },
});
const command = (name: string, parents = "") => ({
  urn: `urn:pulumi:dev::p::${parents}${CLUSTER}$${COMMAND}::${name}`,
  type: COMMAND,
});
const childrenOf = (own, all) =>
  childrenOfCluster(own, clustersIn(all), all).map(({ urn }) => urn.split("::").at(-1));

test("a cluster has only its own children, beside one whose name is as long, or starts with its own", () => {
  const clusters = ["blue", "gray", "blue-eu", "cluster"].map((name) => cluster(name));
  const names = ["blue-kubeconfig", "gray-kubeconfig", "blue-eu-kubeconfig", "kubeconfig"];
  const all = [...clusters, ...names.map((name) => command(name))];
  expect(clusters.map((own) => childrenOf(own, all))).toEqual(names.map((name) => [name]));
});

test("after a move that failed halfway, it has those under its old parent too, and its later record counts", () => {
  const moved = cluster("store", { principal: "shop", prefix: "shop-", runs: 2 }, "test:index:Team$");
  const all = [
    cluster("shop"),
    moved,
    command("shop-members"),
    command("shop-kubeconfig", "test:index:Team$"),
  ];
  expect([clustersIn(all), childrenOf(moved, all)]).toEqual([[moved], ["shop-members", "shop-kubeconfig"]]);
});
