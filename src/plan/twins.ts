/** An add-on that installs what one of these keys does. */
import type { Problem } from "../model/errors.js";
import type { Spec } from "../model/spec.js";

const PROGRAMS = {
  loadBalancer: "MetalLB",
  metrics: "metrics-server",
  networkPolicy: "kube-network-policies",
} as const;

/**
 * `specs` are today's and those of earlier runs. One can't take the other's place in a single run either: it would take over
 * the same objects, and the engine would then delete them as the old ones.
 */
export function twinRefusals(specs: Spec[]): Problem[] {
  return Object.entries(PROGRAMS).flatMap(([key, program]) => {
    const twin = specs
      .flatMap(({ addons }) => addons)
      .find(({ name, chart }) => `${name} ${chart}`.includes(program.toLowerCase()));
    if (!twin || !specs.some((spec) => spec[key as keyof typeof PROGRAMS])) return [];
    return {
      key: `cluster.${key}`,
      message: `would be a second ${program} beside the add-on ${twin.name}`,
      remedy:
        `${key === "networkPolicy" ? "Set networkPolicy: false to keep the add-on" : "Keep one of them"}. ` +
        "To change over, take the old one out in one run, and add the new one in the next. " +
        `If the add-on only has settings for ${program}, first rename it to something without ${program.toLowerCase()}.`,
    };
  });
}
