import { expect, test } from "vitest";
import { proxyFor } from "../../src/clients/proxy.js";

const env = {
  https_proxy: "proxy.example.com:3128",
  NO_PROXY: "10.0.0.0/8, example.org,.example.net,a.example.com:6443",
};

test.each([
  ["https://s3.example.com", true],
  ["https://example.net", true],
  ["https://badexample.org", true],
  ["https://a.example.com", true],
  ["https://[fd00::1]", true],
  ["https://a.example.com:6443", false],
  ["https://10.20.0.10:6443", false],
  ["https://a.example.org", false],
  ["https://a.example.net", false],
  ["https://127.0.0.1", false],
])("%s goes through the proxy: %s", (url, isProxied) => {
  expect(proxyFor(url, env)).toBe(isProxied ? "http://proxy.example.com:3128" : undefined);
});
