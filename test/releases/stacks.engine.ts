// Each file in fixtures/ is a stack as a release left it. To add today's:
//   DROVER_RECORD_RELEASE=1 npx vitest run --project engine test/releases
import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { CHECKOUT } from "../../src/lab/shell.js";
import { ENV, readContact } from "../../src/model/steps.js";
import { start } from "../cli/support.js";
import { CLUSTER, ENVIRONMENT, Project } from "../support/engine.js";
import { describeUnless, missingPrograms } from "../support/needs.js";

const FIXTURES = join(import.meta.dirname, "fixtures");

const TODAY = {
  env: { ...ENVIRONMENT, ntpServers: ["ntp.lab.test"] },
  cluster: {
    ...CLUSTER,
    masters: 3,
    nodes: undefined,
    certSANs: ["api.lab.test"],
    kubelet: { maxPods: 90 },
    renew: 1,
    groups: { worker: { count: 2, disk: "30Gi", labels: { tier: "web" }, taints: ["tier=web:NoSchedule"] } },
  },
};

async function record(file: string) {
  const project = await Project.create(TODAY);
  await project.up();
  // Source positions name folders of the machine that ran it.
  const state = JSON.parse((await project.pulumi("stack", "export")).stdout, (key, value) =>
    ["sourcePosition", "stackTrace"].includes(key) ? undefined : value,
  );
  const machines = project.vcenter.machines.all();
  for (const { settings } of machines) settings.extraConfig["guestinfo.userdata"] = "";
  const stack = {
    settings: TODAY,
    state,
    roster: (await project.outputs()).roster,
    machines,
    rules: project.vcenter.rules.all(),
  };
  mkdirSync(FIXTURES, { recursive: true });
  writeFileSync(file, `${JSON.stringify(stack)}\n`);
  project.dispose();
}

if (process.env.DROVER_RECORD_RELEASE) {
  const { version } = JSON.parse(readFileSync(join(CHECKOUT, "package.json"), "utf8"));
  const file = join(FIXTURES, `${version}.json`);
  if (existsSync(file))
    throw new Error(`${file} is a release's, and stays as it is. Raise the version first.`);
  await record(file);
}

/** Runs a stored delete as the command provider does, with today's real step and no program to brief it. */
function runStoredDelete(project: Project, { interpreter, delete: command, stdin, environment }) {
  const contact = readContact(environment[ENV.contact]);
  contact.vault.address = project.vault.address;
  const stored = { ...environment, [ENV.contact]: JSON.stringify(contact) };
  const env = { ...project.variables, ...stored, DROVER_STEP: undefined, VAULT_TOKEN: "stand-in" };
  return start(project, [...interpreter, command], { input: stdin, env });
}

describeUnless(await missingPrograms("pulumi"), "a stack of an earlier release", () => {
  test.each(readdirSync(FIXTURES))("has no node touched, and its stored deletes run: %s", async (name) => {
    const { settings, state, roster, machines, rules } = JSON.parse(
      readFileSync(join(FIXTURES, name), "utf8"),
    );
    const project = await Project.create({
      ...settings,
      cluster: { nodes: undefined, networkPolicy: undefined, ...settings.cluster },
    });
    onTestFinished(() => project.dispose());
    for (const machine of machines) project.vcenter.machines.save(machine);
    for (const rule of rules) project.vcenter.rules.save(rule);
    writeFileSync(join(project.folder, "state.json"), JSON.stringify(state));
    writeFileSync(join(project.folder, "roster.json"), JSON.stringify(roster));
    expect((await project.pulumi("stack", "import", "--file", "state.json")).exitCode).toBe(0);

    const plan = await project.drover("plan", "-f", project.stackFile, "--roster", "roster.json", "--json");
    expect(JSON.parse(plan.stdout).changes).toEqual([]);
    // A stack with no cloudProvider gains the guards of its volumes, which run only in a destroy.
    // Each anti-affinity rule gains its release, which runs nothing.
    const gained = ["last-volume-guard", "release-rule-Rack A", "volume-guard"].map(
      (name) => `create Command ${name}`,
    );
    // Labels are now the registration's. The state drops each NodePatch, and Kubernetes is not called.
    const dropped = state.deployment.resources.filter(({ type }) => type.endsWith(":NodePatch"));
    expect(dropped.filter(({ retainOnDelete }) => !retainOnDelete)).toEqual([]);
    // A provider is updated in place if its SDK is newer than the one that the release ran with.
    const provider = state.deployment.resources.find(({ type }) => type === "pulumi:providers:kubernetes");
    const sdk = JSON.parse(
      readFileSync(join(CHECKOUT, "node_modules/@pulumi/kubernetes/package.json"), "utf8"),
    );
    const controller = [
      "ClusterRole policies-ClusterRole.rbac.authorization.k8s.io/",
      "ClusterRoleBinding policies-ClusterRoleBinding.rbac.authorization.k8s.io/",
      "DaemonSet policies-DaemonSet.apps/kube-system/",
      "ServiceAccount policies-ServiceAccount/kube-system/",
    ].map((start) => `create ${start}network-policies`);
    const { changes, output } = await project.preview();
    expect(output).toContain("High risk: NetworkPolicies begin to be enforced");
    expect(changes).toEqual([
      ...[...gained, ...controller].sort(),
      ...dropped.map(({ urn }) => `delete NodePatch ${urn.split("::").at(-1)}`).sort(),
      ...(provider.inputs.version === sdk.version ? [] : ["update kubernetes kubernetes"]),
    ]);
    expect((await project.up()).done.sort()).toEqual(
      ["ClusterRole", "ClusterRoleBinding", "DaemonSet", "ServiceAccount"].map(
        (kind) => `create-${kind} network-policies`,
      ),
    );
    expect((await project.preview("--expect-no-changes")).changes).toEqual([]);
    const review = await project.drover("preview", "--json");
    expect(JSON.parse(review.stdout), review.output).toMatchObject({ changes: [], resources: [] });

    // The stand-in for Vault signs nothing, so the leave ends where it would log in to a master.
    const { inputs } = state.deployment.resources.find(({ urn }) => urn.endsWith("::dev-w02-join"));
    const { stderr } = await runStoredDelete(project, inputs);
    expect(stderr).toMatch(/^dev-w02: leaving the cluster failed: /);
    expect(project.vault.requests, stderr).toContainEqual(
      expect.stringContaining("/drover-ssh-user/sign/drover"),
    );

    project.configure({ cluster: { replace: { "dev-w02": "once more" } } });
    expect((await project.up()).done.slice(0, 4)).toEqual([
      "prepare",
      "drain dev-w02",
      "leave dev-w02",
      "delete dev-w02",
    ]);
  });
});
