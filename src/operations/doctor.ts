import { execa } from "execa";
import semver from "semver";
import { addressAnswers } from "../clients/probe.js";
import { openVault, readCaKeys } from "../clients/vault/index.js";
import { Glance } from "../health/glance.js";
import { DroverError, InputError, type Problem } from "../model/errors.js";
import type { Roster } from "../model/roster.js";
import type { Spec } from "../model/spec.js";
import { planRun, spreadOf } from "../plan/index.js";
import type { Finding } from "../registration/trial-vm.js";
import { INSTALL_PULUMI } from "./engine/command.js";
import { CancelledError } from "./errors.js";
import type { RunOptions } from "./events.js";
import { reviewUp } from "./preview.js";
import { Session } from "./session.js";
import { documentOf, resolveSource, type StackTarget } from "./source.js";
import { previousIn, type StackState } from "./state.js";

export interface Check {
  name:
    | "tools"
    | "config"
    | "state"
    | "vault"
    | "vsphere"
    | "plan"
    | "addresses"
    | "cluster"
    | "failure domains"
    | "template"
    | `template: ${Finding["stage"]}`;
  status: "ok" | "warning" | "failed";
  problems: Problem[];
}

export interface DoctorOptions extends RunOptions {
  /** Boots a throwaway VM from this template, or with `true` from the masters', checks it and deletes it. */
  template?: string | boolean;
}

/** The oldest engine that drover's resource options and state reader are tested with. */
const OLDEST_PULUMI = "3.248.0";
const PROBES_AT_ONCE = 32;

async function toolProblems(env: Record<string, string>): Promise<Problem[]> {
  const run = (file: string, flag: string) => execa(file, [flag], { env, reject: false, stdin: "ignore" });
  const [pulumi, ssh, keygen] = await Promise.all([
    run("pulumi", "version"),
    run("ssh", "-V"),
    run("ssh-keygen", "-?"),
  ]);
  const version = pulumi.failed ? null : semver.coerce(pulumi.stdout);
  const openssh = "Install the OpenSSH client.";
  return [
    ...(version ? [] : [{ message: "pulumi can't be run", remedy: INSTALL_PULUMI }]),
    ...(version && semver.lt(version, OLDEST_PULUMI)
      ? [{ message: `pulumi ${version} is too old`, remedy: `Upgrade it to ${OLDEST_PULUMI} or later.` }]
      : []),
    ...(ssh.failed ? [{ message: "ssh can't be run", remedy: openssh }] : []),
    ...(keygen.code === "ENOENT" ? [{ message: "ssh-keygen can't be run", remedy: openssh }] : []),
  ];
}

async function vaultProblems({ environment }: Spec, env: Record<string, string>): Promise<Problem[]> {
  const variables = { ...process.env, ...env };
  await readCaKeys(environment.vault, variables);
  const vault = await openVault(environment.vault, variables);
  return vault.checkRights(environment.domain).finally(() => vault.close());
}

async function addressProblems(
  spec: Spec,
  planned: Roster,
  state: StackState | undefined,
): Promise<Problem[]> {
  const living = new Set(state?.living.map(({ name }) => name));
  const wanted = planned.nodes
    .filter(({ name }) => !living.has(name))
    .map(({ name, address }) => ({ name, address }));
  if (spec.endpoint && living.size === 0) wanted.push({ name: "the endpoint", address: spec.endpoint });
  const problems: Problem[] = [];
  while (wanted.length > 0) {
    const batch = wanted.splice(0, PROBES_AT_ONCE);
    const taken = await Promise.all(
      batch.map(({ address }) => addressAnswers(address, 22, spec.environment.ssh.jumpHost)),
    );
    for (const { name, address } of batch.filter((_, at) => taken[at])) {
      problems.push({
        message: `${address}, meant for ${name}, is in use`,
        remedy: "Free it, or choose another networkOffset, addresses or endpoint.",
      });
    }
  }
  return problems;
}

export function domainProblems(roster: Pick<Roster, "nodes">): Problem[] {
  const { pools, zones, masters } = spreadOf(roster);
  const [kind, domains] = zones.length > 0 ? ["zone", zones] : ["pool", pools];
  const fatal = domains.filter(({ ifLost }) => !ifLost.keepsQuorum).map(({ name }) => name);
  if (fatal.length === 0) return [];
  const holders = domains.filter((domain) => domain.masters > 0).length;
  return [
    {
      message: `${masters} master(s) in ${holders} ${kind}(s): losing ${fatal.join(" or ")} takes the API down`,
      remedy: `Run 3 masters in 3 ${kind}s that fail apart.`,
    },
  ];
}

function checkOf({ stage, warnings, failure }: Finding): Check {
  const problems = (failure ? [failure] : warnings).map((message) => ({ message, remedy: "" }));
  return {
    name: `template: ${stage}`,
    status: failure ? "failed" : warnings.length > 0 ? "warning" : "ok",
    problems,
  };
}

/** Checks all that an `up` needs and the living cluster, and changes nothing in it. A check that rests on a failed one is left out. */
export async function doctor(target: StackTarget, options: DoctorOptions = {}): Promise<Check[]> {
  const checks: Check[] = [];
  async function check(
    name: Check["name"],
    remedy: string,
    work: () => Promise<Problem[] | unknown> | unknown,
  ): Promise<boolean> {
    let problems: Problem[];
    try {
      const found = await work();
      problems = Array.isArray(found) ? found : [];
    } catch (error) {
      if (!(error instanceof DroverError) || error instanceof CancelledError) throw error;
      problems = error instanceof InputError ? error.problems : [{ message: error.message, remedy }];
    }
    const fault = name === "failure domains" ? "warning" : "failed";
    checks.push({ name, status: problems.length > 0 ? fault : "ok", problems });
    return problems.length === 0;
  }

  const source = await resolveSource(target);
  const hasTools = await check("tools", "", () => toolProblems(source.envVars));
  const isWritten = !source.hasProject || source.document?.hasCluster !== false;
  if (isWritten && !(await check("config", "", () => documentOf(source).spec()))) return checks;
  const document = documentOf(source);
  const checkVault = (spec: Spec): Promise<boolean> =>
    check("vault", "", () => vaultProblems(spec, source.envVars));
  if (isWritten) await checkVault(document.spec());
  if (!hasTools) return checks;

  await Session.during({ ...target, stack: source.stack }, options, async (session) => {
    let state: StackState | undefined;
    const login = "Check `pulumi login` or PULUMI_BACKEND_URL, and PULUMI_CONFIG_PASSPHRASE.";
    if (!(await check("state", login, async () => (state = await session.readState())))) return;
    // Keys that are in a program are known only as they were last applied.
    const spec = session.specIn(document) ?? state?.spec;
    const checkPreview = (): Promise<boolean> =>
      check("vsphere", "Mend what it names; `drover preview` shows the same.", () =>
        reviewUp(session, document, state),
      );
    if (!spec) return void (await checkPreview());
    if (!isWritten) await checkVault(spec);
    const plan = () => planRun(spec, previousIn(state));
    if (!(await check("plan", "", plan))) return;
    await checkPreview();
    await check("addresses", "", () => addressProblems(spec, plan().roster, state));
    const glance = Glance.at(previousIn(state));
    if (glance) await check("cluster", "", () => glance.verdict(true));
    await check("failure domains", "", () => domainProblems(plan().roster));
    if (!options.template) return;
    const name = options.template === true ? undefined : options.template;
    let findings: Finding[] = [];
    await check("template", "Mend what it names, and run this again.", async () => {
      const { checkTemplate } = await import("./template-check.js");
      findings = await checkTemplate(session, spec, plan().roster, name);
    });
    checks.push(...findings.map(checkOf));
  });
  return checks;
}
