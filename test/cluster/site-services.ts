import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { vi } from "vitest";
import { GATEWAY, VAULT_ADDRESS } from "../../src/lab/folder.js";
import { createGuest } from "../../src/lab/guests.js";
import { awaitLine, startDaemon } from "../../src/lab/processes.js";
import { findOnPath, run, writeWrapper } from "../../src/lab/shell.js";
import type { TestLab } from "../support/lab.js";
import { FIXTURES, PATIENCE } from "./checks.js";

export const JUMP_HOST = "10.77.0.5";
export const MIRROR = "https://mirror.site.test";
const PROXY_LOGIN = "nodes:through";
export const PROXY = `http://${PROXY_LOGIN}@${GATEWAY}:3128`;

/** Starts the proxy and the mirror behind it. Returns the private CA, and a reader of the proxy's log. */
export async function startGateway(lab: TestLab) {
  const file = (name: string) => lab.folder.path(`site-${name}`);
  const issue = (name: string, ...more: string[]) =>
    run([
      ...["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes"],
      ...["-subj", `/CN=site ${name}`, "-keyout", file(`${name}.key`), "-out", file(`${name}.crt`), ...more],
    ]);
  await issue("ca");
  await issue(
    "mirror",
    ...["-CA", file("ca.crt"), "-CAkey", file("ca.key"), "-addext", "basicConstraints=CA:FALSE"],
    ...["-addext", `subjectAltName=DNS:${new URL(MIRROR).host}`],
  );
  const script = [process.execPath, join(FIXTURES, "site/gateway.mjs")];
  const argv = [...script, file("mirror.key"), file("mirror.crt"), PROXY_LOGIN];
  await startDaemon(file("gateway"), lab.folder.inside(argv));
  await awaitLine(file("gateway"), /^ready$/m);
  return { ca: readFileSync(file("ca.crt"), "utf8"), log: () => readFileSync(file("gateway.log"), "utf8") };
}

/** Boots a guest as the jump host `bastion`, which only the SSH configuration of this test's operator knows. */
export async function startJumpHost(lab: TestLab) {
  const folder = lab.folder.path("operator");
  const file = (name: string) => join(folder, name);
  mkdirSync(folder);
  await run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", file("key")]);
  const card = { addresses: [`${JUMP_HOST}/24`], "accept-ra": false, "link-local": [] };
  const metadata = { "instance-id": "jump", network: { version: 2, ethernets: { enp11s0: card } } };
  const users = [{ name: "operator1", ssh_authorized_keys: [readFileSync(file("key.pub"), "utf8")] }];
  const guestinfo = {
    "guestinfo.metadata": btoa(JSON.stringify(metadata)),
    "guestinfo.metadata.encoding": "base64",
    "guestinfo.userdata": btoa(`#cloud-config\n${JSON.stringify({ users, ssh_genkeytypes: ["ed25519"] })}`),
    "guestinfo.userdata.encoding": "base64",
  };
  await createGuest({ name: "jump", template: "bare", cpus: 1, memoryMiB: 512, diskGiB: 1, guestinfo });

  const settings = {
    Host: "bastion",
    HostName: JUMP_HOST,
    User: "operator1",
    IdentityFile: file("key"),
    UserKnownHostsFile: file("known"),
    StrictHostKeyChecking: "accept-new",
  };
  writeFileSync(
    file("config"),
    Object.entries(settings)
      .map((pair) => `${pair.join(" ")}\n`)
      .join(""),
  );
  // ssh finds ~/.ssh by the account and not by HOME, and the developer's own must stay out of this.
  await writeWrapper(file("ssh"), [findOnPath("ssh") ?? "ssh", "-F", file("config")]);
  process.env.PATH = [folder, process.env.PATH].join(delimiter);
  const login = () => lab.run(["ssh", "-o", "BatchMode=yes", "bastion", "whoami"]);
  await vi.waitFor(login, PATIENCE);
}

/** Makes the lab's Vault an OpenID Connect issuer with one user. Returns the `oidc` keys, and her login. */
export async function startIssuer(lab: TestLab) {
  const vault = (token: string, ...args: string[]) =>
    lab.run(["vault", ...args], { env: { VAULT_TOKEN: token } });
  const admin = (...args: string[]) => vault(lab.rootToken, ...args);
  const policy = lab.folder.path("team.hcl");
  writeFileSync(policy, 'path "identity/oidc/token/*" { capabilities = ["read"] }');
  await admin("policy", "write", "team", policy);
  await admin("auth", "enable", "userpass");
  await admin("write", "auth/userpass/users/viewer", "password=open-sesame", "token_policies=team");
  await admin("write", "identity/oidc/config", `issuer=${VAULT_ADDRESS}`);
  const template = 'template={"login": "viewer", "groups": ["readers"]}';
  for (const client of ["work", "elsewhere"]) {
    await admin("write", `identity/oidc/role/${client}`, "key=default", `client_id=${client}`, template);
  }
  return {
    oidc: {
      issuerUrl: `${VAULT_ADDRESS}/v1/identity/oidc`,
      clientId: "work",
      usernameClaim: "login",
      usernamePrefix: "team:",
      groupsClaim: "groups",
      groupsPrefix: "team:",
      caCertificate: readFileSync(lab.folder.vaultCaFile, "utf8"),
    },
    /** An ID token for that client. */
    async login(client: string) {
      const token = await vault(
        "",
        "write",
        "-field=token",
        "auth/userpass/login/viewer",
        "password=open-sesame",
      );
      return vault(token, "read", "-field=token", `identity/oidc/token/${client}`);
    },
  };
}
