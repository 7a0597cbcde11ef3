/** The system packages that the lab and the tests need on Debian and Ubuntu, and their installation. */
import { execa } from "execa";
import { OperationError } from "../model/errors.js";
import { findOnPath } from "./shell.js";

const LAB = [
  ...["mmdebstrap", "debian-archive-keyring", "xfsprogs", "iproute2", "openssh-client", "unzip", "git"],
  // For the few programs that are compiled with C.
  ...["gcc", "libc6-dev", "libseccomp-dev", "pkg-config"],
];
const TEST = [...LAB, "procps", "openssl", "postgresql", "python3", "python3-pip"];

export const PACKAGES = {
  lab: LAB,
  test: TEST,
  machines: [...LAB, "qemu-system-x86", "qemu-utils", "fdisk", "e2fsprogs"],
  ci: [...TEST, "shellcheck"],
};

export type Purpose = keyof typeof PACKAGES;

/** None on a system without dpkg, where they have other names. */
export async function missingPackages(purpose: Purpose): Promise<string[]> {
  if (!findOnPath("dpkg-query")) return [];
  // biome-ignore lint/suspicious/noTemplateCurlyInString: dpkg-query expands these
  const format = "${Package} ${db:Status-Status}\n";
  const { stdout } = await execa("dpkg-query", ["--show", `--showformat=${format}`, ...PACKAGES[purpose]], {
    reject: false,
  });
  return PACKAGES[purpose].filter((name) => !stdout.split("\n").includes(`${name} installed`));
}

/** The command that installs them, as this user would type it. */
export function installCommand(packages: string[]): string[] {
  const sudo = process.getuid?.() === 0 ? [] : ["sudo"];
  return [...sudo, "apt-get", "install", "--yes", "--no-install-recommends", ...packages];
}

export async function installPackages(packages: string[]): Promise<void> {
  const install = installCommand(packages);
  const update = [...install.slice(0, install.indexOf("install")), "update"];
  for (const [file = "", ...args] of [update, install]) {
    const result = await execa(file, args, {
      stdio: "inherit",
      env: { DEBIAN_FRONTEND: "noninteractive" },
      reject: false,
    });
    if (result.failed)
      throw new OperationError(`${result.shortMessage}\n  Mend what it says, and run this again.`);
  }
}
