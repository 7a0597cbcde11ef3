// More workers by day than by night. For cron, each hour: node scheduled-scale.mjs STACKFILE DAY NIGHT
import { LockedError, scale } from "drover/automation";

const [file, day, night] = process.argv.slice(2);
const hour = new Date().getHours();
const count = Number(hour >= 7 && hour < 19 ? day : night);

try {
  // The cap keeps an edit to a master, which someone has left in the file, from being applied unattended.
  const { review } = await scale({ file }, "worker", count, { maxRisk: "medium" });
  for (const { action, node } of review.changes) console.log(action, node);
} catch (error) {
  if (!(error instanceof LockedError)) throw error;
  console.error(`Left for the next hour: ${error.message}`);
}
