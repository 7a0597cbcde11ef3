import { Socket } from "node:net";
import * as pulumi from "@pulumi/pulumi";
import { expect, test, vi } from "vitest";
import { Cluster } from "../src/index.js";
import { mocks } from "../src/testing.js";
import { ENVIRONMENT } from "./support/engine.js";

const plain = <T>(output: pulumi.Output<T>) => new Promise<T>((resolve) => output.apply(resolve));

test("a program with a Cluster runs under mocks, with the test's own beside them, and dials nothing", async () => {
  vi.stubEnv("VAULT_TOKEN", "someone's own");
  const dial = vi.spyOn(Socket.prototype, "connect").mockImplementation(() => {
    throw new Error("no network");
  });
  const machines: string[] = [];
  await pulumi.runtime.setMocks(
    mocks({
      newResource({ type, inputs }) {
        if (type.endsWith(":VirtualMachine")) machines.push(`${inputs.name} ${inputs.numCpus}`);
        return { id: undefined, state: type === "test:index:Address" ? { address: "10.20.0.10" } : {} };
      },
    }),
  );
  const ipam = new pulumi.CustomResource("test:index:Address", "ipam", { address: undefined });
  const cluster = new Cluster("shop", {
    env: { ...ENVIRONMENT, vaultAddress: "https://127.0.0.1:1" },
    name: "shop",
    masters: 3,
    groups: { big: { count: 1, cpus: 8 } },
    endpoint: ipam.address,
    addons: [
      { name: "web", chart: "oci://charts.invalid/web", version: "1.0.0", values: { key: "a long secret" } },
    ],
  });

  expect(await plain(cluster.endpoint)).toBe("https://10.20.0.10:6443");
  expect(await plain(cluster.workers)).toEqual(["shop-big01.lab.test"]);
  expect(JSON.parse(await plain(cluster.kubeconfig))).toMatchObject({ kind: "Config" });
  expect(machines.sort()).toEqual(["shop-big01 8", "shop-m01 2", "shop-m02 2", "shop-m03 2"]);
  expect(dial).not.toHaveBeenCalled();
});
