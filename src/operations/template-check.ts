/** `drover doctor --template`: one throwaway VM, in a stack of its own that no backend of the user's holds. */
import { randomBytes } from "node:crypto";
import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { addressAnswers } from "../clients/probe.js";
import { readCaKeys } from "../clients/vault/index.js";
import { bootData } from "../components/guest.js";
import { succeeded } from "../components/order.js";
import { createMachine, Site } from "../components/vsphere/index.js";
import { privateFolder } from "../files/private-folder.js";
import { keyTypeOf } from "../model/environment.js";
import { InputError } from "../model/errors.js";
import { groupOf, hostLabelOf, networkOf, poolOf, templateOf } from "../model/lookup.js";
import type { NodeRecord, Roster } from "../model/roster.js";
import { type Group, MASTER_GROUP, type Spec } from "../model/spec.js";
import { planCluster } from "../plan/index.js";
import { Access } from "../registration/access.js";
import { contactOf } from "../registration/contact.js";
import { type Finding, tryVm } from "../registration/trial-vm.js";
import { firstContactKey } from "../render/first-contact.js";
import { macAddresses } from "../render/guestinfo.js";
import { Engine } from "./engine/engine.js";
import type { Session } from "./session.js";

/** A master, as it needs the most, at the address that the last group would give its next node. */
function trialRecord(spec: Spec, planned: Roster): NodeRecord {
  const last = spec.groups.at(-1) as Group;
  const count = planned.nodes.filter(({ group }) => group === last.name).length + 1;
  const larger = { ...last, count, min: undefined, max: undefined, autoscale: undefined };
  const { roster } = planCluster({ ...spec, groups: [...spec.groups.slice(0, -1), larger] }, planned);
  const taken = new Set(planned.nodes.map(({ address }) => address));
  const { address, pool } = roster.nodes.find((node) => !taken.has(node.address)) as NodeRecord;
  const master = planned.nodes.find(({ group }) => group === MASTER_GROUP) as NodeRecord;
  const name = `${hostLabelOf(spec.name).slice(0, 48)}-template-check`;
  const boot = { "ssh.keyType": keyTypeOf(spec.environment.ssh) };
  return { ...master, name, fqdn: `${name}.${spec.environment.domain}`, address, pool, boot };
}

/** `name` left out: the template of the cluster's masters. */
export async function checkTemplate(
  session: Session,
  spec: Spec,
  planned: Roster,
  name?: string,
): Promise<Finding[]> {
  const record = trialRecord(spec, planned);
  const { environment } = spec;
  const contact = { ...contactOf(spec, planned), masters: [] };
  // Its state outlasts a check that is killed, so that the next one deletes the VM.
  const backend = join(privateFolder(), `${record.fqdn}.state`);
  const isLeftOver = existsSync(backend);
  const engine = await session.rehearsal(backend);
  const deleteVm = async (): Promise<void> => {
    session.announce(`Deleting ${record.name}`);
    const steady = new Engine({ ...engine.setup, options: { ...engine.setup.options, signal: undefined } });
    await steady.clearLock();
    await steady.refresh();
    await steady.destroy();
  };
  if (isLeftOver) await deleteVm();

  let findings: Finding[] = [];
  let refusal: unknown;
  const program = async (): Promise<void> => {
    if (await addressAnswers(record.address, 22, environment.ssh.jumpHost)) {
      const message = `${record.address}, meant for ${record.name}, is in use`;
      throw new InputError([{ message, remedy: "Free it: the cluster's next node would get it too." }]);
    }
    const site = new Site(environment);
    const group = { ...groupOf(spec, record), template: name ?? templateOf(spec, record) };
    const guest = { environment, group, record };
    const key = firstContactKey(randomBytes(32).toString("hex"), record);
    const needs = { site, record, group, pool: poolOf(spec, record), network: networkOf(spec, record).name };
    await site.resolve(needs);
    const vm = createMachine(record.name, {
      ...needs,
      template: await site.template(group.template),
      hasCsi: spec.cloudProvider?.csi ?? false,
      macAddresses: macAddresses(guest),
      extraConfig: bootData(guest, contact.principal, await readCaKeys(environment.vault), key.privateKey),
    });
    if (!(await succeeded([vm]))) return;
    const id = await new Promise<string>((resolve) => vm.id.apply(resolve));
    const trial = { record, firstContactKey: key.publicKey, addressesInVCenter: () => site.addressesOf(id) };
    findings = await Access.during(contact, (access) =>
      tryVm(access, spec, trial, (stage) => session.announce(`Checking ${record.name}: ${stage}`)),
    );
  };
  try {
    session.announce(`Cloning ${record.name} at ${record.address}`);
    await engine.upInline(() =>
      program().catch((error: unknown) => {
        refusal = error;
      }),
    );
  } finally {
    await deleteVm();
    rmSync(backend, { recursive: true });
  }
  if (refusal) throw refusal;
  return findings;
}
