import { expect, test } from "vitest";
import { kubeProxySettings } from "../../src/render/kube-proxy.js";
import { othersFields } from "../../src/render/owned-fields.js";

test("kube-proxy keeps what was set by hand, takes the file's settings, and drops what the file dropped", () => {
  const live = {
    mode: "ipvs",
    ipvs: { strictARP: true, scheduler: "rr" },
    oomScoreAdj: -500,
    hostnameOverride: "",
  };
  const former = [{ ipvs: { scheduler: "rr" } }, { oomScoreAdj: -500 }];
  expect(kubeProxySettings(live, { mode: "nftables", conntrack: { min: 1 } }, former)).toEqual({
    mode: "nftables",
    ipvs: { strictARP: true },
    hostnameOverride: "",
    conntrack: { min: 1 },
  });
});

test("others' fields are read from managedFields, less the image of kubeadm's container", () => {
  const sidecar = { name: "agent", image: "agent:1" };
  const containers = [{ name: "coredns", image: "mine:1", args: ["-x"], stdin: true }, sidecar];
  const fieldsV1 = {
    "f:metadata": { "f:finalizers": { 'v:"keep"': {} } },
    "f:spec": {
      "f:containers": {
        'k:{"name":"coredns"}': { "f:image": {}, "f:args": {} },
        'k:{"name":"agent"}': { ".": {}, "f:name": {}, "f:image": {} },
      },
    },
  };
  const managedFields = [
    { manager: "kubeadm", operation: "Update", fieldsV1: { "f:spec": {} } },
    { manager: "kubectl", operation: "Update", subresource: "scale", fieldsV1: { "f:spec": {} } },
    { manager: "kubectl-edit", operation: "Update", fieldsV1 },
  ];
  const head = { apiVersion: "v1", kind: "Pod" };
  const metadata = { name: "dns", namespace: "system", finalizers: ["other", "keep"], managedFields };
  expect(othersFields({ ...head, metadata, spec: { containers } })).toEqual([
    {
      manager: "kubectl-edit",
      operation: "Update",
      setsImage: true,
      object: {
        ...head,
        metadata: { name: "dns", namespace: "system", finalizers: ["keep"] },
        spec: { containers: [{ name: "coredns", args: ["-x"] }, sidecar] },
      },
    },
  ]);
});
