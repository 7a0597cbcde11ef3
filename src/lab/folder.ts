import { createHash } from "node:crypto";
import { join, resolve } from "node:path";
import { InputError } from "../model/errors.js";
import { cacheFolder } from "./cache.js";
import { livingPid, readIfThere } from "./processes.js";

export const GATEWAY = "10.77.0.1";
/** Each port group's bridge, and the address at which the lab routes between them. Any other port group is the first. */
export const PORT_GROUPS = [
  { name: "VM Network", bridge: "br0", gateway: GATEWAY },
  { name: "VLAN 21", bridge: "br1", gateway: "10.77.1.1" },
  { name: "Storage", bridge: "br2", gateway: "10.77.2.1" },
];
export const DOMAIN = "lab.test";
export const VAULT_ADDRESS = `https://${GATEWAY}:8200`;
export const MIRROR_PORT = 8080;
/**
 * The lab's passphrase, which is no secret. It matches the salt in Pulumi.dev.yaml, so that Pulumi does not rewrite
 * that file.
 */
export const PASSPHRASE = "lab";

export interface Template {
  /** Overlay layers, topmost first. */
  layers: string[];
  /** A containerd root that holds images. */
  images?: string;
  networkCard: string;
}

/** A template whose clones are QEMU machines. */
export interface MachineTemplate {
  /** A folder with its disk, kernel and initrd. */
  image: string;
  rootDevice: string;
  /** How many seconds its clock is behind when it is powered on. */
  clockError: number;
}

export interface MirrorContent {
  /** Folders of Kubernetes programs, by version. */
  kubernetes: Record<string, string>;
  /** Folders of the runtime's archives. */
  archives: string[];
  apt: string;
  /** OCI image layouts. */
  images: string[];
}

/** The cache entries that a running lab uses. */
export interface LabRecord {
  templates: Record<string, Template>;
  machines: Record<string, MachineTemplate>;
  mirror: MirrorContent;
}

export function shortHash(text: string): string {
  return createHash("sha256").update(text).digest("hex").slice(0, 10);
}

/** Where one lab keeps all that it has. Labs in different folders do not meet. */
export class LabFolder {
  readonly root: string;

  constructor(root = process.env.DROVER_LAB_DIR || join(cacheFolder(), "lab")) {
    this.root = resolve(root);
  }

  path(...parts: string[]): string {
    return join(this.root, ...parts);
  }

  /** The file whose presence marks the folder as a lab's, which drover may delete. */
  get recordFile(): string {
    return this.path("drover-lab.json");
  }

  get rootTokenFile(): string {
    return this.path("vault", "root-token");
  }

  /** The file of the operator's Vault token. `lab up` writes it last. */
  get operatorTokenFile(): string {
    return this.path("vault", "operator-token");
  }

  get vaultCaFile(): string {
    return this.path("vault", "vault-ca.pem");
  }

  get auditLog(): string {
    return this.path("vault", "audit.log");
  }

  get cgroupName(): string {
    return `drover-lab-${shortHash(this.root)}`;
  }

  /** The file of the lab's network namespace, while a process holds it. */
  findNetwork(): string | undefined {
    const pid = livingPid(this.path("network.pid"));
    return pid ? `/proc/${pid}/ns/net` : undefined;
  }

  network(): string {
    return this.findNetwork() ?? this.notUp();
  }

  /** `argv`, to be run in the lab's network. */
  inside(argv: string[]): string[] {
    return ["nsenter", `--net=${this.network()}`, "--", ...argv];
  }

  record(): LabRecord {
    return JSON.parse(this.read(this.recordFile));
  }

  read(file: string): string {
    return readIfThere(file) ?? this.notUp();
  }

  private notUp(): never {
    throw new InputError([{ message: `No lab is up in ${this.root}.`, remedy: "Run `drover lab up`." }]);
  }
}
