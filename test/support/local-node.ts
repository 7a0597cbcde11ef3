import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { execa } from "execa";
import type { SshConnection } from "../../src/clients/ssh.js";
import { Host } from "../../src/registration/host.js";
import { scratchWith } from "../operations/fleet/support.js";

const NODE_PATHS = /(?<![\w/])\/(etc|opt|run|var|usr\/local)\//g;

/**
 * Runs a node's real scripts with this machine's bash, with their folders moved into a scratch one.
 * `programs` are the bodies of stand-ins, which note their arguments. $ROOT is that folder, and $SCRIPT the
 * process of the script.
 */
export function localNode(programs: Record<string, string>, files: Record<string, string> = {}) {
  const root = scratchWith({});
  const write = (path: string, content: string, mode = 0o644): void => {
    mkdirSync(dirname(join(root, path)), { recursive: true });
    writeFileSync(join(root, path), content, { mode });
  };
  const read = (path: string): string | undefined =>
    existsSync(join(root, path)) ? readFileSync(join(root, path), "utf8").replaceAll(root, "") : undefined;
  for (const folder of ["run", "etc/drover", "usr/local/bin"])
    mkdirSync(join(root, folder), { recursive: true });
  for (const [path, content] of Object.entries(files)) write(path, content.replace(NODE_PATHS, `${root}$&`));
  for (const [name, body] of Object.entries(programs)) {
    write(`bin/${name}`, `#!/bin/bash\necho "${name} $*" >>${root}/calls\n${body}\n`, 0o755);
  }
  const run = async ([file = "", ...args]: string[], { input = "" }) => {
    const result = await execa(file, args, {
      input: `export SCRIPT=$$\n${input.replace(NODE_PATHS, `${root}$&`)}`,
      env: { ROOT: root, PATH: `${root}/usr/local/bin:${root}/bin:/usr/bin:/bin` },
      extendEnv: false,
      reject: false,
    });
    return { ...result, stdout: result.stdout.replaceAll(root, "") };
  };
  const peer = { name: "prod-w01", fqdn: "prod-w01.test", role: "worker", address: "127.0.0.1" } as const;
  const host = new Host(peer, { run } as unknown as SshConnection);
  return { root, host, read, write, calls: (): string[] => read("calls")?.trim().split("\n") ?? [] };
}
