import { InputError, type Problem } from "../model/errors.js";
import { namesOf } from "../model/lookup.js";
import type { Plan } from "../model/plan.js";
import type { Spec } from "../model/spec.js";
import { originOf } from "./origin.js";
import type { Source } from "./source.js";
import { isMap } from "./spelling.js";

/** That a stack file imports ESC environments, whose values only Pulumi can read, if it does. */
export function unseenImports({ file, value, places }: Source): Problem | undefined {
  const environment = isMap(value) ? value.environment : undefined;
  const names = [isMap(environment) ? environment.imports : environment].flat().filter(Boolean);
  if (!environment || (names.length === 0 && !isMap(environment))) return undefined;
  return {
    file,
    line: places.get(".environment")?.line,
    message: `drover can't see the values of the ESC environment ${names.join(", ")}`.trimEnd(),
    remedy: "Write drover's keys in the stack file. `pulumi preview` sees the environment's too.",
  };
}

/**
 * Says that a plan of the stack file alone may be incomplete. Throws in place of announcing that nodes go
 * whose count the file does not give, as an environment may.
 */
export function withImports(spec: Spec, plan: Plan): Plan {
  const { roots, written } = originOf(spec) ?? {};
  const unseen = roots?.cluster && unseenImports(roots.cluster.stack ?? roots.cluster.source);
  if (!unseen) return plan;
  const keys = isMap(written?.cluster) ? written.cluster : {};
  const uncounted = plan.leaving.filter(({ role, group }) =>
    role === "master" ? keys.masters === undefined : !spec.groups.some(({ name }) => name === group),
  );
  // An environment's groups are merged with the file's, and are refused beside `nodes`.
  const doubtful = uncounted.filter(({ role }) => role === "master" || keys.nodes === undefined);
  if (doubtful.length > 0) {
    const message = `${unseen.message}, and this file gives no count for ${namesOf(doubtful)}`;
    throw new InputError([{ ...unseen, message }]);
  }
  return {
    ...plan,
    warnings: [`${unseen.message}. This plan is of the stack file alone.`, ...plan.warnings],
  };
}
