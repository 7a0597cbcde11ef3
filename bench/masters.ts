import { readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { TestLab } from "../test/support/lab.js";

/**
 * Real masters have cores of their own. Here, with an equal share among many busy guests, they would let kubeadm's
 * requests time out. So each counts as `guests` others. Returns what ends the watch for them.
 */
function favourMasters(lab: TestLab, guests: number): () => void {
  const hierarchies = lab.folder.read(lab.folder.path("cgroups")).split("\n");
  const v1 = hierarchies.find((line) => line.split(" ")[1]?.split(",").includes("cpu"));
  const [, , folder = ""] = (v1 ?? hierarchies[0] ?? "").split(" ");
  const [file, weight] = v1 ? ["cpu.shares", 1024 * guests] : ["cpu.weight", 100 * guests];
  const favoured = new Set<string>();
  const timer = setInterval(() => {
    for (const name of readdirSync(folder)) {
      if (!/-m\d+$/.test(name) || favoured.has(name)) continue;
      writeFileSync(join(folder, name, file), String(weight));
      favoured.add(name);
    }
  }, 250);
  return () => clearInterval(timer);
}

/** `masterWeight` is how many other guests a master counts as. */
export async function inLab(work: (lab: TestLab) => Promise<void>, masterWeight = 4): Promise<void> {
  const lab = await TestLab.up();
  const stop = favourMasters(lab, masterWeight);
  await work(lab)
    .finally(stop)
    .finally(() => lab.down());
}
