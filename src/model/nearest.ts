import { distance } from "fastest-levenshtein";
import { fold } from "./fold.js";

/** The known name that was probably meant, if any is close. */
export function nearest(name: string, known: string[]): string | undefined {
  const typed = fold(name);
  const [best] = known
    .map((candidate) => ({ candidate, gap: distance(typed, fold(candidate)) }))
    .filter(
      ({ candidate, gap }) => gap <= Math.max(2, typed.length / 3) || sharesStem(typed, fold(candidate)),
    )
    .sort((a, b) => a.gap - b.gap);
  return best?.candidate;
}

function sharesStem(a: string, b: string): boolean {
  return Math.min(a.length, b.length) >= 3 && (a.includes(b) || b.includes(a));
}
