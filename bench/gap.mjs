// gap.mjs URL: calls it every 100 ms for 15 s, and until it answers. Prints the longest silence in seconds.
import { get } from "node:https";

const start = Date.now();
let [last, longest] = [start, 0];
setInterval(() => {
  // It asks for /readyz and sends nothing, so it need not know who answers.
  const options = { agent: false, rejectUnauthorized: false, signal: AbortSignal.timeout(1000) };
  get(process.argv[2], options, (response) => {
    response.resume().on("error", () => {});
    if (response.statusCode !== 200) return;
    longest = Math.max(longest, Date.now() - last);
    last = Date.now();
    if (last - start < 15_000) return;
    console.log(longest / 1000);
    process.exit();
  }).on("error", () => {});
}, 100);
