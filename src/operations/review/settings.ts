import { digestOf } from "../../model/digest.js";
import type { Spec } from "../../model/spec.js";
import { SEALED } from "../../plan/fingerprint.js";
import { highest, type ResourceChange, type Review } from "./review.js";

/** They touch no resource, so neither the plan nor the engine shows an edit to them. */
const CONDUCT = ["protect", "hooks", "drain", "maxUnavailable", "parallelism", "timeouts"] as const;

/** Adds the edits that change how later runs behave. */
export function withSettings(review: Review, applied: Spec | undefined, wanted: Spec): Review {
  if (!applied) return review;
  const edits = CONDUCT.filter((key) => digestOf(applied[key]) !== digestOf(wanted[key]))
    .filter((key) => !JSON.stringify(wanted[key]).includes(SEALED))
    .map((key): ResourceChange => {
      const risk = key === "protect" && !wanted.protect ? "high" : "low";
      const name = typeof wanted[key] === "object" ? key : `${key} ${applied[key]} -> ${wanted[key]}`;
      return { urn: "", type: "setting", name, op: "update", changed: [key], risk };
    });
  const resources = [...edits, ...review.resources];
  return { ...review, resources, risk: highest([...review.changes, ...resources]) };
}
