import { expect, test } from "vitest";
import { describeBlockers } from "../../src/registration/blockers.js";

const pod = (name, extra = {}) => ({
  metadata: { name, namespace: "shop", labels: { app: name }, ...extra },
});
const budget = (name, selector, namespace = "shop") => ({
  metadata: { name, namespace },
  spec: { selector },
  status: { currentHealthy: 1, desiredHealthy: 1 },
});

test("each pod that stays is named with the budgets that select it, and no others", () => {
  const budgets = [
    budget("by-label", { matchLabels: { app: "db" } }),
    budget("not-db", { matchExpressions: [{ key: "app", operator: "NotIn", values: ["db", "free"] }] }),
    budget("needs-tier", { matchExpressions: [{ key: "tier", operator: "Exists" }] }),
    budget("elsewhere", {}, "other"),
    budget("selects-none", undefined),
  ];
  const pods = [
    pod("db"),
    pod("web"),
    pod("free"),
    pod("slow", { deletionTimestamp: "2030-01-01T00:00:00Z" }),
    pod("agent", { ownerReferences: [{ kind: "DaemonSet" }] }),
  ];
  expect(describeBlockers(pods, budgets)).toEqual([
    "Pod shop/db is held by the disruption budget by-label (1 healthy, 1 needed).",
    "Pod shop/web is held by the disruption budget not-db (1 healthy, 1 needed).",
    "Pod shop/free was not evicted.",
    "Pod shop/slow is still terminating.",
  ]);
});
