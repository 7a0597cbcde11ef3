import * as pulumi from "@pulumi/pulumi";
import { groupBy, namesOf } from "../model/lookup.js";
import type { Plan } from "../model/plan.js";

/** The engine shows a reboot as a plain update, so the program says what each one means. */
export function announce({ changes, edits, behind, warnings }: Plan, cluster: pulumi.Resource): void {
  const verbs = {
    create: "join",
    update: "be updated",
    restart: "restart",
    replace: "be replaced",
    delete: "go",
  };
  for (const { node, action, risk, reason } of changes) {
    if (risk !== "low" || action === "replace")
      pulumi.log.warn(`${node} will ${verbs[action]}: ${reason}`, cluster);
  }
  const mild = changes.filter(({ action, risk }) => action === "update" && risk === "low");
  for (const [reason, same] of groupBy(mild, ({ reason }) => reason))
    pulumi.log.info(
      `${namesOf(same.map(({ node }) => ({ name: node })))} will be updated: ${reason}`,
      cluster,
    );
  for (const { risk, reason } of edits) if (risk === "high") pulumi.log.warn(`High risk: ${reason}`, cluster);
  for (const warning of warnings) pulumi.log.warn(warning, cluster);
  for (const { node, keys, until } of behind)
    pulumi.log.info(
      `${node} is behind until it ${until ? "restarts" : "is rolled"}: ${keys.join(", ")}`,
      cluster,
    );
}
