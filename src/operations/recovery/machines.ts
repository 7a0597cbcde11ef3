import { OWNER_KEY } from "../../components/vsphere/owner.js";
import { BOOT_KEY } from "../../state/names.js";
import { EngineError, RefusedError } from "../errors.js";
import type { Session } from "../session.js";
import { type ExportedResource, revealed, type StackState } from "../state.js";

/** A VM's inputs, or what vCenter shows of one. */
export interface Machine {
  name: string;
  folder?: string;
  networkInterfaces?: { macAddress?: string }[];
  extraConfig?: Record<string, string>;
}

export type FoundMachine = Machine & { id: string };

/** The provider reads those keys of a VM's extraConfig that it is given, whatever their values. */
const ASKED = { [OWNER_KEY]: "?", [BOOT_KEY]: "?" };

function pathOf({ folder, name }: Machine): string {
  return [folder, name].filter(Boolean).join("/");
}

/** The provider gives a clone its cards last of all, so one with the right MAC is complete. */
export function hasSameMac(found: Machine, wanted: Machine): boolean {
  const [has, wants] = [found, wanted].map((each) => each.networkInterfaces?.[0]?.macAddress?.toLowerCase());
  return has !== undefined && has === wants;
}

/** What vCenter has under each of these names. */
export async function lookUpMachines(
  session: Session,
  datacenter: string,
  wanted: Machine[],
): Promise<(FoundMachine | undefined)[]> {
  const { Finder, unlessMissing } = await import("../../components/vsphere/lookup.js");
  const lookUp = async (): Promise<(FoundMachine | undefined)[]> => {
    const finder = new Finder({});
    const site = { what: `datacenter "${datacenter}"`, key: "env.datacenter" };
    const { id: datacenterId } = await finder.find("getDatacenter", { name: datacenter }, site);
    const lookups = wanted
      .map(pathOf)
      .map((name) =>
        finder
          .find<Machine>(
            "getVirtualMachine",
            { name, datacenterId, extraConfig: ASKED },
            { what: `VM "${name}"`, key: "env" },
          )
          .catch(unlessMissing),
      );
    // All look-ups are awaited, also after one has failed, because the engine must not be left with one under way.
    await Promise.allSettled(lookups);
    return Promise.all(lookups);
  };
  let answer: ReturnType<typeof lookUp> | undefined;
  const program = async (): Promise<void> => {
    answer = lookUp();
    await Promise.allSettled([answer]);
  };
  await session.engine.previewInline(program).catch((error: unknown) => {
    // Only the look-ups count. The preview itself, of a program with no resources, may well be refused.
    if (!answer || !(error instanceof EngineError)) throw error;
  });
  if (!answer) throw new Error("the engine did not run the look-ups");
  return answer;
}

/**
 * Whether the VM is provably the one that this stack cloned. Its name is not enough, as a VM in the state may later
 * be deleted.
 */
function isCloneOf(found: Machine, wanted: Machine): boolean {
  // A clone that an earlier release began bears no mark.
  const mark = wanted.extraConfig?.[OWNER_KEY];
  return hasSameMac(found, wanted) && (mark === undefined || mark === found.extraConfig?.[OWNER_KEY]);
}

/** The ids, by URN, of the VMs that these interrupted clones did make. */
export async function findMachines(
  session: Session,
  state: StackState,
  clones: ExportedResource[],
): Promise<Map<string, string>> {
  const { document } = session.source;
  const datacenter = ((document?.hasCluster && session.specIn(document)) || state.spec)?.environment
    .datacenter;
  const ids = new Map<string, string>();
  if (clones.length === 0 || datacenter === undefined) return ids;
  const wanted = clones.map(({ urn, inputs }) => ({ ...(revealed(inputs) as unknown as Machine), urn }));
  const machines = await lookUpMachines(session, datacenter, wanted);
  for (const [at, clone] of wanted.entries()) {
    const found = machines[at];
    if (!found) continue;
    if (!isCloneOf(found, clone)) {
      throw new RefusedError(
        `a killed run was cloning ${pathOf(clone)}, and vCenter has a VM of that name which drover did not finish or did not make`,
        "Look at it in vCenter. Delete it if it is the half-made clone, or rename it, then run this again.",
      );
    }
    ids.set(clone.urn, found.id);
  }
  return ids;
}
