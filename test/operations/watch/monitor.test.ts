import { readFileSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { expect, onTestFinished, test } from "vitest";
import { cached } from "../../../src/lab/cache.js";
import { CHECKOUT } from "../../../src/lab/shell.js";
import { messageOf } from "../../../src/model/errors.js";
import { Monitor } from "../../../src/operations/watch/monitor.js";
import { describeUnless } from "../../support/needs.js";

const RULES = join(CHECKOUT, "examples/watch-alerts.yaml");

/** Debian's. It is only unpacked, because in some releases its package would also start a server. */
function promtool(): Promise<string> {
  const unpack = `apt-get download '?or(?exact-name(prometheus),?exact-name(promtool))'; for deb in *.deb; do dpkg -x "$deb" .; rm "$deb"; done`;
  return cached({ name: "promtool", inputs: unpack }, (cwd) => execa("sh", ["-ec", unpack], { cwd })).then(
    (folder) => join(folder, "usr/bin/promtool"),
  );
}

async function metrics(): Promise<string> {
  const { address, close } = await new Monitor(["prod"]).serve("127.0.0.1:0");
  onTestFinished(close);
  return (await fetch(`http://${address}/metrics`)).text();
}

test("counters start at zero, so that the first failure shows as an increase", async () => {
  expect(await metrics()).toMatch(
    /runs_total\{stack="prod",status="failed"\} 0.*decisions_total\{stack="prod",action="repair"\} 0/s,
  );
});

test("the example alerts use only metrics that watch has", async () => {
  const [text, used] = [await metrics(), readFileSync(RULES, "utf8").match(/drover_watch_\w+/g) ?? []];
  expect(used.length).toBeGreaterThan(4);
  expect(used.filter((name) => !text.includes(`# TYPE ${name} `))).toEqual([]);
});

describeUnless(await promtool().then(() => undefined, messageOf), "promtool", () => {
  test("takes the example alerts", async () => {
    const { stdout } = await execa(await promtool(), ["check", "rules", RULES]);
    expect(stdout).toContain("SUCCESS: 5 rules found");
  });
});
