import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { expect, onTestFinished, test, vi } from "vitest";
import { queryPrometheus } from "../../../src/clients/prometheus.js";
import { setupVault } from "../../../src/clients/vault/index.js";
import { renewLogin } from "../../../src/operations/watch/login.js";
import { Monitor } from "../../../src/operations/watch/monitor.js";
import { askRules } from "../../../src/operations/watch/rules.js";
import { freePorts } from "../../clients/ports.js";
import { startVault } from "../../clients/vault/server.js";
import { describeUnless, missingPrograms } from "../../support/needs.js";
import { scratchWith } from "../fleet/support.js";
import { missingPrometheus, startPrometheus } from "./prometheus.js";

describeUnless(await missingPrometheus(), "rules on a real Prometheus", () => {
  test("give a count or names, and nothing where the query is bad, empty or ambiguous, or the server is gone", async () => {
    const prometheus = await startPrometheus(scratchWith({}), await freePorts(2));
    onTestFinished(prometheus.stop);
    prometheus.expose('queue 25\nidle{host="W01:9100"} 1\nidle{host="w02"} 0');
    const notes: string[] = [];
    const ask = (...rules: object[]) =>
      askRules(
        {
          pods: false,
          idle: 1,
          cooldown: { up: 1, down: 1 },
          prometheus: prometheus.url,
          rules: rules.map((rule) => ({ label: "host", ...rule })),
        },
        notes,
      );
    const good = [{ count: "queue / 10" }, { count: "0" }, { drop: "idle == 1" }];
    await vi.waitFor(async () => expect(await ask(...good)).toEqual({ counts: [3, 0], drop: ["w01"] }), {
      timeout: 50_000,
      interval: 300,
    });

    expect(await ask({ drop: "idle == 2" })).toEqual({ counts: [], drop: [] });
    expect(await ask({ drop: "idle == 1" }, { drop: "sum(" })).toEqual({ counts: [], drop: undefined });

    notes.length = 0;
    const bad = ["nothing", "idle", "queue / 0", "0 / 0", "-queue", "queue[1m]", "sum("];
    expect(await ask(...bad.map((count) => ({ count })), { drop: "queue" })).toEqual({
      counts: bad.map(() => undefined),
      drop: undefined,
    });
    expect(notes).toHaveLength(8);
    expect(notes).toContainEqual(expect.stringContaining("parse error"));
    await prometheus.stop();
    expect(await ask(...good)).toEqual({ counts: [undefined, undefined], drop: undefined });
  });
});

test("an answer with a mere note counts, and one with a warning does not", async () => {
  // A stand-in for Prometheus 2.48, which warns with the query's own text.
  const server = createServer(async (request, response) => {
    const warnings = [new URLSearchParams(await text(request)).get("query")];
    response.end(
      JSON.stringify({ status: "success", warnings, data: { resultType: "scalar", result: [0, "3"] } }),
    );
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  const ask = (warning: string) => queryPrometheus(`http://127.0.0.1:${server.address().port}`, warning);
  expect(await ask("PromQL info: metric might not be a counter")).toEqual([{ labels: {}, value: 3 }]);
  await expect(ask("remote read failed")).rejects.toThrow("remote read failed");
});

describeUnless(await missingPrograms("vault"), "the login to a real Vault", () => {
  test("is renewed, with a warning where that can't go on", async () => {
    const vault = await startVault();
    onTestFinished(vault.stop);
    await setupVault(vault.settings, "k8s.example.com", vault.admin);
    const renew = async (fields: object) => {
      const VAULT_TOKEN = await vault.token({ no_default_policy: false, ...fields });
      const result = await renewLogin(vault.settings, { ...vault.env, VAULT_TOKEN });
      const { data } = await vault.root.write<{ data: { last_renewal?: string } }>("auth/token/lookup", {
        token: VAULT_TOKEN,
      });
      return { ...result, renewed: Boolean(data.last_renewal) };
    };
    expect(await renew({ period: "300s" })).toEqual({ again: 100, renewed: true });
    expect(await renew({ ttl: "300s", renewable: false })).toMatchObject({
      renewed: false,
      warning: expect.stringContaining("periodic token"),
    });
  });
});

test("/healthz names the stacks that can't be watched, and a bad or busy address is refused", async () => {
  const monitor = new Monitor([]);
  const { address, close } = await monitor.serve("127.0.0.1:0");
  onTestFinished(close);
  const health = () =>
    fetch(`http://${address}/healthz`).then(async (answer) => `${answer.status} ${await answer.text()}`);
  expect(await health()).toBe("200 ok\n");
  monitor.troubles.add("prod");
  expect(await health()).toBe("503 can't watch prod\n");
  await expect(monitor.serve(address)).rejects.toThrow("EADDRINUSE");
  await expect(monitor.serve("9464")).rejects.toThrow("not a host and a port");
});
