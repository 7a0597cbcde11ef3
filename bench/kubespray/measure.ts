// One round of drover beside Kubespray. Only Kubespray's playbooks are timed: its VMs are there before.
import { KUBERNETES_VERSION } from "../../src/lab/supply/recipes.js";
import { timerOf } from "../cluster.js";
import { benchProject, byDrover } from "../makers.js";
import { inLab } from "../masters.js";
import { Probe } from "../pods.js";
import type { Results } from "../results.js";
import { Sprayer } from "./sprayer.js";

export async function measureKubespray(results: Results): Promise<void> {
  const checkout = process.env.DROVER_BENCH_KUBESPRAY;
  if (!checkout) {
    throw new Error(
      "Set DROVER_BENCH_KUBESPRAY to a checkout of Kubespray 2.31, and put the ansible-playbook that it asks for on PATH.",
    );
  }
  await inLab(async (lab) => {
    const sprayer = new Sprayer(await benchProject(lab, { bootstrap: "none" }), checkout);
    const time = timerOf(results, "other", new Probe(lab, () => sprayer.kubeconfig()));
    await sprayer.prepare(6);
    await time("up, beside Kubespray", 6, () => sprayer.play("cluster.yml"));
    await sprayer.prepare(7);
    await time("add 1, beside Kubespray", 7, () => sprayer.play("scale.yml", "--limit=dev-w04"));
  });
  await inLab(async (lab) => {
    const maker = byDrover(await benchProject(lab));
    const time = timerOf(results, "drover", new Probe(lab, maker.kubeconfig));
    await time("up, beside Kubespray", 6, () => maker.create(KUBERNETES_VERSION));
    await time("add 1, beside Kubespray", 7, () => maker.grow(3, 4));
  });
}
