// The sweeper's process. It reads a leftover a line, and removes them when the program's end closes its stdin.
import { lstatSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { tmpdir, userInfo } from "node:os";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { messageOf } from "../model/errors.js";
import { keepOnlyContact } from "./briefing.js";
import type { Leftover } from "./sweeper.js";

/** The provider writes one each time that it starts, and never deletes it. Those of earlier runs go too. */
function removeKubeconfigCopies(marks: string[]): void {
  for (const name of readdirSync(tmpdir()).filter((each) => /^kubeconfig\d+$/.test(each))) {
    const file = join(tmpdir(), name);
    const stat = lstatSync(file, { throwIfNoEntry: false });
    if (!stat?.isFile() || stat.uid !== userInfo().uid) continue;
    const content = readIfThere(file);
    if (marks.every((mark) => content.includes(mark))) rmSync(file, { force: true });
  }
}

/** Another cluster's sweeper may be at work in the same folder. */
function readIfThere(file: string): string {
  try {
    return readFileSync(file, "utf8");
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === "ENOENT") return "";
    throw error;
  }
}

// A service manager sends these to all of a unit's processes. This one ends by itself, just after the program.
for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, () => {});

for (const line of new Set((await text(process.stdin)).split("\n").filter(Boolean))) {
  try {
    const leftover: Leftover = JSON.parse(line);
    if (leftover.kind === "briefing") keepOnlyContact(leftover.run, leftover.pid);
    else removeKubeconfigCopies(leftover.marks);
  } catch (error) {
    console.error(`drover could not tidy up in ${tmpdir()}: ${messageOf(error)}`);
  }
}
