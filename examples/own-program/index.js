// A cluster inside a Pulumi program of your own, with a workload on it.
import * as k8s from "@pulumi/kubernetes";
import * as pulumi from "@pulumi/pulumi";
import { Cluster } from "drover";

const cluster = new Cluster("cluster", { env: "main", name: pulumi.getStack(), masters: 1, nodes: 3 });

const labels = { app: "web" };
const image = new pulumi.Config().get("image") ?? "nginx:1.27";
const web = new k8s.apps.v1.Deployment(
  "web",
  {
    spec: {
      replicas: 2,
      selector: { matchLabels: labels },
      template: { metadata: { labels }, spec: { containers: [{ name: "web", image }] } },
    },
  },
  { provider: cluster.provider },
);

export const deployment = web.metadata.name;
export const { kubeconfig } = cluster;
