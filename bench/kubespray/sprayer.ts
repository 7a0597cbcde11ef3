// Runs Kubespray's playbooks on the `inventory` output of a stack with `bootstrap: none`.
import { randomBytes } from "node:crypto";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { GATEWAY, MIRROR_PORT } from "../../src/lab/folder.js";
import { KUBERNETES_VERSION } from "../../src/lab/supply/recipes.js";
import type { DnsRecord } from "../../src/model/outputs.js";
import { runtimeFor } from "../../src/model/releases.js";
import type { LabProject } from "../../test/support/lab.js";
import { runtimeUrls, TIMEOUT_MS } from "../makers.js";

const FIRST_RELAY_PORT = 22_000;
const FIRST_MASTER = { name: "dev-m01", address: "10.77.0.21" };

function relayPort(address: string): number {
  return FIRST_RELAY_PORT + Number(address.split(".").at(-1));
}

export class Sprayer {
  private readonly folder: string;
  private readonly prepared = new Set<string>();
  /** Limited to the new worker, scale.yml would not learn the key that Kubespray otherwise draws on the first master. */
  private readonly certificateKey = randomBytes(32).toString("hex");

  constructor(
    private readonly project: LabProject,
    private readonly checkout: string,
  ) {
    this.folder = project.lab.folder.path("kubespray");
    mkdirSync(this.folder);
  }

  /** Makes the VMs, and does all else that is not Kubespray's own work. */
  async prepare(nodes: number): Promise<void> {
    const { lab } = this.project;
    this.project.configure({ cluster: { nodes } });
    await this.project.up();
    const { inventory, knownHosts, dnsRecords } = await this.project.outputs();
    const addresses = (dnsRecords as DnsRecord[]).map(({ address }) => address);
    writeFileSync(this.path("inventory.ini"), inventory);
    writeFileSync(this.path("known_hosts"), knownHosts);
    const hosts = addresses.map((address) => `Host ${address}\nPort ${relayPort(address)}\n`);
    writeFileSync(this.path("ssh_config"), `${hosts.join("")}Host *\nHostName 127.0.0.1\n`);

    const { CONTAINERD_URL, RUNC_URL } = runtimeUrls(KUBERNETES_VERSION);
    const script = `curl -fsS ${CONTAINERD_URL} | tar -xz -C /usr && curl -fsS -o /usr/sbin/runc ${RUNC_URL} &&
      systemctl restart containerd &&
      systemd-run socat TCP-LISTEN:${MIRROR_PORT},bind=127.0.0.1,fork TCP:${GATEWAY}:${MIRROR_PORT}`;
    for (const guest of lab.guests().filter((name) => !this.prepared.has(name))) {
      await lab.console(guest, script);
      this.prepared.add(guest);
    }
    const fresh = addresses.filter((address) => !this.prepared.has(address));
    for (const address of fresh) this.prepared.add(address);
    // It ends with the lab.
    const pairs = fresh.map((address) => `${relayPort(address)}=${address}`);
    void lab.attempt([process.execPath, join(import.meta.dirname, "relay.mjs"), ...pairs]);
    await this.logIn();
  }

  async play(playbook: string, ...flags: string[]): Promise<void> {
    const { containerd, runc, cniPlugins } = runtimeFor(KUBERNETES_VERSION);
    const variables = {
      kube_version: KUBERNETES_VERSION,
      containerd_version: containerd,
      runc_version: runc,
      cni_version: cniPlugins,
      kubeadm_certificate_key: this.certificateKey,
      ansible_ssh_common_args: `-F ${this.path("ssh_config")}`,
    };
    const argv = [
      ...["ansible-playbook", playbook, `--inventory=${this.path("inventory.ini")}`, ...flags],
      ...[`--private-key=${this.path("key")}`, "--forks=32", "--skip-tags=etcdctl,etcdutl"],
      `--extra-vars=@${join(import.meta.dirname, "settings.yaml")}`,
      `--extra-vars=${JSON.stringify(variables)}`,
    ];
    const env = {
      LC_ALL: "C.UTF-8",
      ANSIBLE_HOME: this.path("ansible"),
      ANSIBLE_CACHE_PLUGIN_CONNECTION: this.path("facts"),
      // Kubespray's own settings check no host key, which would leave the inventory's aliases untried.
      ANSIBLE_HOST_KEY_CHECKING: "true",
      ANSIBLE_SSH_ARGS: `-o ControlMaster=auto -o ControlPersist=30m -o UserKnownHostsFile=${this.path("known_hosts")}`,
    };
    const onLine = (line: string): void => {
      if (/^(PLAY|fatal|failed|FAILED)/.test(line)) console.error(`  ${line}`);
    };
    await this.project.lab.run(argv, { cwd: this.checkout, env, timeout: TIMEOUT_MS, onLine });
  }

  async kubeconfig(): Promise<string> {
    const admin = await this.project.lab.console(FIRST_MASTER.name, "cat /etc/kubernetes/admin.conf");
    const server = `server: https://${FIRST_MASTER.address}:6443`;
    writeFileSync(this.path("admin.conf"), admin.replace(/server: .*/, server), { mode: 0o600 });
    return this.path("admin.conf");
  }

  /** As docs/trust.md says. A certificate is short-lived, so each playbook gets its own. */
  private async logIn(): Promise<void> {
    const script = `rm -f key key.pub && ssh-keygen -q -t ed25519 -N '' -f key &&
      vault write -field=signed_key drover-ssh-user/sign/drover public_key=@key.pub valid_principals=dev.lab.test >key-cert.pub`;
    await this.project.lab.run(["bash", "-c", script], { cwd: this.folder });
  }

  private path(name: string): string {
    return join(this.folder, name);
  }
}
