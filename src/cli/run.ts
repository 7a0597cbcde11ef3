import type { ApplyOptions, ApplyResult } from "../operations/approval.js";
import type { ProgressEvent, RunOptions } from "../operations/events.js";
import { printable } from "../operations/review/report.js";
import type { Review } from "../operations/review/review.js";
import { confirmReview } from "./confirm.js";
import type { ApplyFlags } from "./options.js";
import { ProgressDisplay } from "./print/progress.js";
import { printReview, reviewText } from "./print/review.js";
import { paint, printJson } from "./print/style.js";

const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

/** Runs an operation with progress on stderr. A first Ctrl-C stops it cleanly, a second at once. */
export async function attended<T>(
  work: (options: RunOptions) => Promise<T>,
  onReview?: (review: Review) => void,
): Promise<T> {
  const display = new ProgressDisplay();
  const [stop, force] = [new AbortController(), new AbortController()];
  const interrupt = (): void => {
    if (stop.signal.aborted) {
      force.abort();
      return;
    }
    display.say("Stopping once the steps that have begun are done. Ctrl-C again gives them up.", "yellow");
    stop.abort();
  };
  const onEvent = (event: ProgressEvent): void =>
    event.type === "review" ? onReview?.(event.review) : display.show(event);
  // A reader that went away, as with `| head` or a closed terminal, must not end a run halfway.
  for (const stream of [process.stdout, process.stderr]) stream.on("error", () => {});
  for (const signal of SIGNALS) process.on(signal, interrupt);
  try {
    return await work({ onEvent, signal: stop.signal, forceSignal: force.signal });
  } finally {
    for (const signal of SIGNALS) process.off(signal, interrupt);
    display.close();
  }
}

/** Shows the review, asks, applies, and prints the result. */
export async function applying(
  flags: ApplyFlags,
  work: (options: ApplyOptions) => Promise<ApplyResult>,
): Promise<void> {
  const { yes, maxRisk, dryRun, parallel, json } = flags;
  const {
    applied,
    review,
    problems = [],
  } = await attended(
    (run) =>
      work({
        ...run,
        maxRisk,
        dryRun,
        parallel,
        waitForLockSeconds: flags.waitForLock,
        confirm: yes ? undefined : (review) => confirmReview(review, run.signal),
      }),
    (review) =>
      json ? process.stderr.write(reviewText(review, process.stderr)) : printReview(review, flags),
  );
  if (json) printJson({ applied, problems, ...review });
  if (problems.length === 0) console.error(applied ? "Done." : "Nothing was changed.");
  else
    console.error(
      paint(
        "yellow",
        ["Applied, but not all is well:", ...problems.map(printable)].join("\n  "),
        process.stderr,
      ),
    );
}
