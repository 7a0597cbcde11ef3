import { spawnSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import fc from "fast-check";
import { expect, onTestFinished, test } from "vitest";
import { parse } from "yaml";
import { planCluster } from "../../src/plan/index.js";
import { firstContactKey } from "../../src/render/first-contact.js";
import { macAddresses, userdata } from "../../src/render/guestinfo.js";
import { routerIdOf } from "../../src/render/keepalived.js";
import { siteFiles } from "../../src/render/system.js";
import { rosterWith, specWith } from "../support/specs.js";

const spec = specWith({});
const [record] = planCluster(spec, undefined).roster.nodes;
const trust = { principal: "p", userAuthorities: ["ssh-ed25519 AAAA"], firstContactKey: "key" };

test.for(["ed25519", "ecdsa"])(
  "OpenSSH reads the %s first-contact key, which differs by secret, node and generation",
  (type) => {
    const [record] = rosterWith({}, { ssh: { keyType: type } }).nodes;
    const folder = mkdtempSync(join(tmpdir(), "drover-test-"));
    onTestFinished(() => rmSync(folder, { recursive: true }));
    const { privateKey, publicKey } = firstContactKey("secret", record);
    writeFileSync(join(folder, "key"), privateKey, { mode: 0o600 });
    expect(spawnSync("ssh-keygen", ["-yf", join(folder, "key")], { encoding: "utf8" }).stdout.trim()).toBe(
      publicKey,
    );
    expect(publicKey).toContain(type);
    const others = [
      firstContactKey("other", record),
      firstContactKey("secret", { ...record, serial: 99 }),
      firstContactKey("secret", { ...record, generation: 2 }),
    ];
    expect(new Set([publicKey, ...others.map((key) => key.publicKey)]).size).toBe(4);
  },
);

test("the user's cloud-config is added to drover's, and its text stays text in YAML 1.1", () => {
  const text = fc.oneof(
    fc.string({ unit: "grapheme" }),
    fc.constantFrom("no", "0755", "1:30", "a: b\n- c", "*x", "~"),
  );
  const property = fc.property(text, (content) => {
    const group = { ...spec.groups[0], cloudInit: { write_files: [{ path: "/mine", content }] } };
    const config = parse(
      userdata({ environment: spec.environment, group, record }, trust, { network: "", setClock: "" }),
      {
        version: "1.1",
      },
    );
    expect(config.write_files.at(-1)).toEqual({ path: "/mine", content });
    expect(config.write_files[0].path).toBe("/etc/ssh/drover/user_ca.pub");
  });
  fc.assert(property, { seed: 1 });
});

test("a proxy's password stays text in the file that bash reads", () => {
  const http = "http://me:it's$(id)`id`\"@proxy:3128";
  const supply = { ...spec.environment.supply, proxy: { http, noProxy: [] } };
  const [{ content }] = siteFiles({ ...spec, environment: { ...spec.environment, supply } });
  const { stdout } = spawnSync("bash", ["-s"], {
    input: `${content}printf %s "$http_proxy"`,
    encoding: "utf8",
  });
  expect(decodeURI(stdout)).toBe(http);
});

test("all of a /24 gets distinct MACs in VMware's static range, and distinct router ids", () => {
  const addresses = Array.from({ length: 254 }, (_, place) => `172.31.255.${place + 1}`);
  const group = { ...spec.groups[0], extraNetworks: [{ name: "storage" }] };
  const macs = addresses.flatMap((address) => macAddresses({ group, record: { ...record, address } }));
  expect(new Set(macs.filter((mac) => /^00:50:56:[0-3][0-9a-f](:[0-9a-f]{2}){2}$/.test(mac))).size).toBe(508);
  expect(new Set(addresses.map(routerIdOf).filter((id) => id >= 1 && id <= 255)).size).toBe(254);
});
