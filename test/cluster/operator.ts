import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { LabProject, TestLab } from "../support/lab.js";

/** Someone with the stack's outputs, the vault CLI and a plain ssh. None of drover's code is used. */
export class Operator {
  private readonly key: string;

  private constructor(
    private readonly lab: TestLab,
    private readonly project: LabProject,
    private readonly addresses: Map<string, string>,
  ) {
    this.key = join(project.folder, "operator-key");
  }

  static async create(lab: TestLab, project: LabProject) {
    const { knownHosts, dnsRecords } = await project.outputs();
    writeFileSync(join(project.folder, "known_hosts"), knownHosts);
    const operator = new Operator(
      lab,
      project,
      new Map(dnsRecords.map(({ name, address }) => [name, address])),
    );
    rmSync(operator.key, { force: true });
    await lab.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", operator.key]);
    return operator;
  }

  async signKey(principal: string, mount = "drover-ssh-user") {
    const fields = [`public_key=@${this.key}.pub`, `valid_principals=${principal}`];
    const certificate = await this.lab.run([
      "vault",
      "write",
      "-field=signed_key",
      `${mount}/sign/drover`,
      ...fields,
    ]);
    writeFileSync(`${this.key}-cert.pub`, certificate);
  }

  dropCertificate() {
    rmSync(`${this.key}-cert.pub`);
  }

  /** The lab has no DNS, so the FQDN's address is given beside it. */
  ssh(name: string, command: string) {
    const fqdn = `${name}.lab.test`;
    const options = [
      "BatchMode=yes",
      "StrictHostKeyChecking=yes",
      "IdentitiesOnly=yes",
      "GlobalKnownHostsFile=/dev/null",
      `UserKnownHostsFile=${join(this.project.folder, "known_hosts")}`,
      `HostName=${this.addresses.get(fqdn)}`,
      `HostKeyAlias=${fqdn}`,
    ].flatMap((option) => ["-o", option]);
    return this.lab.attempt([
      "ssh",
      "-F",
      "/dev/null",
      ...options,
      "-i",
      this.key,
      `drover@${fqdn}`,
      command,
    ]);
  }

  /** Asks for a host certificate with the token that `holder` would be given. */
  async signHostKey(holder: string, principal: string) {
    const create = [
      "vault",
      "write",
      "-field=token",
      "auth/token/create/drover-node",
      `entity_alias=${holder}`,
    ];
    const fields = ["cert_type=host", `public_key=@${this.key}.pub`, `valid_principals=${principal}`];
    const env = { VAULT_TOKEN: await this.lab.run(create) };
    return this.lab.attempt(["vault", "write", "drover-ssh-host/sign/node", ...fields], { env });
  }
}
