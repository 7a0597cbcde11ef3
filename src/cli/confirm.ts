import { confirm, text } from "@clack/prompts";
import { RefusedError } from "../operations/errors.js";
import type { Review } from "../operations/review/review.js";

function requireTerminal(): void {
  if (process.stdin.isTTY && process.stderr.isTTY) return;
  throw new RefusedError("there is no terminal to ask on", "Add --yes to go ahead without being asked.");
}

export async function ask(message: string, signal?: AbortSignal): Promise<boolean> {
  requireTerminal();
  return (await confirm({ message, initialValue: false, output: process.stderr, signal })) === true;
}

export async function confirmReview({ risk, cluster }: Review, signal?: AbortSignal): Promise<boolean> {
  if (risk !== "high") return ask("Apply these changes?", signal);
  requireTerminal();
  const message = `The risk is high. Type the cluster's name, ${cluster}, to go ahead`;
  return (await text({ message, output: process.stderr, signal })) === cluster;
}
