import pLimit from "p-limit";
import { DroverError, OperationError } from "../../model/errors.js";
import type { NodeRecord } from "../../model/roster.js";
import { needsPreparing } from "../../model/work.js";
import { Access } from "../access.js";
import { type Briefing, workOf } from "../briefing.js";
import { PREPARE } from "../life.js";
import { Login } from "../login.js";
import { checkParts, checkProgramsExist } from "../parts/index.js";
import { runPhases } from "../phases.js";
import { report } from "../progress.js";

/** Runs `PREPARE` on every node that is to restart or be replaced, `parallelism` at a time. */
export function prepare(briefing: Briefing): Promise<void> {
  const { spec, roster, contact } = briefing;
  const nodes = roster.nodes.filter(({ name }) => needsPreparing(workOf(briefing, name)));
  if (nodes.length === 0) return Promise.resolve();
  return Access.during(contact, async (access) => {
    const limit = pLimit(spec.parallelism);
    let failure: unknown;
    // The nodes share their settings, so one failure stands for the rest.
    const check = async (node: NodeRecord): Promise<void> => {
      if (!failure) await prepareNode(access, briefing, node).catch((error) => (failure ??= error));
    };
    await Promise.all(nodes.map((node) => limit(check, node)));
    if (failure instanceof DroverError)
      throw new OperationError(`${failure.message}\n  No node has been drained.`);
    if (failure) throw failure;
  });
}

async function prepareNode(access: Access, briefing: Briefing, node: NodeRecord): Promise<void> {
  const login = new Login(access, briefing, node);
  const { situation } = login;
  report(node.name, "preparing");
  try {
    await runPhases(PREPARE, situation, {
      logInIfUp: () => login.logInIfUp(),
      checkProgramsExist: () => checkProgramsExist(login.job.host, briefing.spec, node.kubernetesVersion),
      checkParts: () => checkParts(login.job, situation.work.parts),
    });
  } catch (error) {
    if (!(error instanceof DroverError) || situation.work.vm !== "replace") throw error;
    const remedy = `If the fault lies with ${node.name} itself, power it off: it is then replaced unchecked.`;
    throw new OperationError(`${error.message}\n  ${remedy}`);
  }
  await access.disconnect(node);
}
