import type { ChildProcessWithoutNullStreams } from "node:child_process";
import { randomUUID } from "node:crypto";
import type { Readable } from "node:stream";
import { quote, join as shellLine } from "shlex";
import { abandon, endOf, type ProcessOptions, type ProcessResult, withoutLastNewline } from "./process.js";

/** One of a shell's output streams, cut into the answers to its commands. */
class Answers {
  private text = "";
  private check?: () => void;

  constructor(stream: Readable) {
    stream.setEncoding("utf8").on("data", (text: string) => {
      this.text += text;
      this.check?.();
    });
  }

  /** Resolves to the status that follows `mark`, which ends a command's output. */
  statusAfter(mark: string): Promise<number> {
    const end = new RegExp(`${mark} (\\d+)\\n`);
    let searched = 0;
    return new Promise((resolve) => {
      this.check = () => {
        const found = end.exec(this.text.slice(searched));
        if (found) {
          this.text = this.text.slice(0, searched + found.index);
          this.check = undefined;
          resolve(Number(found[1]));
        }
        searched = Math.max(0, this.text.length - 2 * mark.length);
      };
    });
  }

  take(): string {
    const { text } = this;
    this.text = "";
    return withoutLastNewline(text);
  }
}

/**
 * A running `bash -s` that is given one command after another. On a node, an SSH session and a sudo for
 * each would cost more than most of the commands do.
 */
export class Shell {
  isOpen = true;
  private readonly stdout: Answers;
  private readonly stderr: Answers;
  private readonly ended: Promise<number>;

  constructor(private readonly child: ChildProcessWithoutNullStreams) {
    this.stdout = new Answers(child.stdout);
    this.stderr = new Answers(child.stderr);
    this.ended = endOf(child).then(({ exitCode }) => {
      this.isOpen = false;
      // A shell that exits has not reported its command's status, so even an exit code of 0 counts as a lost
      // connection.
      return exitCode || 255;
    });
  }

  /**
   * Runs one command; calls must not overlap. The input is text, and reaches no argument list, as printf is a
   * builtin.
   */
  async run(
    argv: string[],
    { seconds, input = "" }: Pick<ProcessOptions, "seconds" | "input">,
  ): Promise<ProcessResult> {
    const mark = randomUUID();
    const answered = Promise.all([this.stdout.statusAfter(mark), this.stderr.statusAfter(mark)]);
    const command = `printf %s ${quote(input)} 2>/dev/null | ${shellLine(argv)}`;
    // The command is sent in braces, so that bash runs none of it if the text is cut short.
    this.child.stdin.write(`{ ${command}; end="${mark} $?"; echo "$end"; echo "$end" >&2; }\n`);
    let timedOut = false;
    const deadline = setTimeout(() => {
      timedOut = true;
      this.close();
    }, seconds * 1000);
    const exitCode = await Promise.race([answered.then(([status]) => status), this.ended]);
    clearTimeout(deadline);
    return { exitCode: timedOut ? 124 : exitCode, stdout: this.stdout.take(), stderr: this.stderr.take() };
  }

  close(): void {
    this.isOpen = false;
    abandon(this.child);
  }
}
