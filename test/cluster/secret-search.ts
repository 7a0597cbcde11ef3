import { readdirSync, readFileSync, readlinkSync } from "node:fs";
import { join, relative } from "node:path";
import { gunzipSync } from "node:zlib";
import type { TestLab } from "../support/lab.js";

/** Base64 spells a text in one of three ways, by where it starts. The letters that depend on its neighbours are cut. */
function inBase64(text: string): string[] {
  return [0, 1, 2].map((shift) =>
    Buffer.from(" ".repeat(shift) + text)
      .toString("base64")
      .slice(shift === 0 ? 0 : 4, -4),
  );
}

/** Looks for named secrets as they are, URL-encoded, and either of those in base64. A finding reads "NAME in PLACE". */
export class SecretSearch {
  private readonly names = new Map<string, string>();

  add(name: string, secret: string): void {
    for (const text of [secret, encodeURIComponent(secret)]) {
      for (const form of [text, ...inBase64(text)]) this.names.set(form, name);
    }
  }

  inText(place: string, text: string | Buffer): string[] {
    const found = [...this.names].filter(([form]) => text.includes(form));
    return [...new Set(found.map(([, name]) => `${name} in ${place}`))];
  }

  inFolder(folder: string): string[] {
    const entries = readdirSync(folder, { recursive: true, withFileTypes: true });
    return entries
      .filter((entry) => entry.isFile())
      .map((entry) => join(entry.parentPath, entry.name))
      .flatMap((file) => {
        const bytes = readFileSync(file);
        return this.inText(relative(folder, file), file.endsWith(".gz") ? gunzipSync(bytes) : bytes);
      });
  }

  /** In the files that have been written since the guest booted, and that any of its users can reach and read. */
  async inGuest(lab: TestLab, guest: string): Promise<string[]> {
    const command = `
      (umask 077 && cat >/run/forms)
      find / \\( -path /proc -o -path /sys -o -type d ! -perm -o=x \\) -prune -o -ignore_readdir_race \\
        -type f -perm -o=r -cnewer /run/guestinfo -print0 | xargs -0 grep -saoHFf /run/forms
      rm /run/forms`;
    const hits = (await lab.console(guest, command, [...this.names.keys()].join("\n"))).split("\n");
    return [...new Set(hits.flatMap((line) => this.inText(line.split(":")[0] ?? "", line)))];
  }
}

/** Keeps each command line that it sees in the lab: the operator's, which share its network, and the guests'. */
export function watchArguments(lab: TestLab): { seen: Set<string>; stop(): void } {
  const network = readlinkSync(lab.folder.network());
  const seen = new Set<string>();
  const timer = setInterval(() => {
    for (const pid of readdirSync("/proc").filter((name) => /^\d+$/.test(name))) {
      try {
        const read = (file: string): string => readFileSync(`/proc/${pid}/${file}`, "utf8");
        if (readlinkSync(`/proc/${pid}/ns/net`) === network || read("cgroup").includes(lab.folder.cgroupName))
          seen.add(read("cmdline").replaceAll("\0", " "));
      } catch {
        // It has just ended.
      }
    }
  }, 100);
  return { seen, stop: () => clearInterval(timer) };
}
