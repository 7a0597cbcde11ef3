import { expect, onTestFinished, test, vi } from "vitest";
import { SshConnection, SshError } from "../../src/clients/ssh.js";
import { Access } from "../../src/registration/access.js";
import { awaitFirstBoot } from "../../src/registration/provision.js";

const PEER = { name: "prod-w01", fqdn: "prod-w01.test", role: "worker", address: "10.20.0.41" } as const;

/** Every login fails with the next of these messages, and then with the last. Returns the seconds at which each began. */
function failing(...messages: string[]) {
  vi.useFakeTimers().setTimerTickMode("nextTimerAsync");
  const [start, times] = [Date.now(), [] as number[]];
  vi.spyOn(SshConnection, "open").mockImplementation(async () => {
    times.push((Date.now() - start) / 1000);
    const message = messages[Math.min(times.length, messages.length) - 1];
    if (message) throw new SshError(message);
    return { isOpen: true } as SshConnection;
  });
  onTestFinished(() => void vi.useRealTimers().restoreAllMocks());
  const own = { contact: {}, hosts: new Map(), folder: "/nowhere", logins: 0, target: async () => ({}) };
  return { access: Object.assign(Object.create(Access.prototype), own) as Access, times };
}

test("a login that a busy sshd drops is tried again, so that its master does not count as down", async () => {
  const { access } = failing("kex_exchange_identification: read: Connection reset by peer", "");
  expect(await access.connectIfUp(PEER)).toBeDefined();
});

test("refused logins come so slowly that sshd's penalties never add up to 15 s", async () => {
  const { access, times } = failing("drover@10.20.0.41: Permission denied (publickey).");
  await expect(access.awaitBoot(PEER, 120)).rejects.toThrow("Permission denied");
  let until = 0;
  const owed = times.map((time) => {
    until = Math.max(until, time) + 5;
    return until - time;
  });
  expect([times.length > 10, Math.max(...owed) < 15]).toEqual([true, true]);
});

test.for([
  ["No route to host", [], /no address from its VMware Tools.*lacks open-vm-tools/s],
  ["No route to host", ["192.168.1.7"], /has 192\.168\.1\.7, and not 10\.20\.0\.41.*VMware datasource/s],
  ["Connection timed out", ["10.20.0.41"], /tell vCenter that it has 10\.20\.0\.41\..*port group/s],
  ["Permission denied (publickey).", ["10.20.0.41"], /clock is wrong.*FIPS/s],
  ["No route to host", undefined, /could not be asked.*port group/s],
])("a VM that never answers, with %s and the addresses %j, is explained", async ([said, seen, explained]) => {
  const { access } = failing(said);
  await expect(awaitFirstBoot(access, PEER, "key", 20, async () => seen)).rejects.toThrow(explained);
});
