import { Finder, MissingError } from "../../components/vsphere/lookup.js";
import { EngineError, RefusedError } from "../errors.js";
import type { Session } from "../session.js";
import type { StackState, StoredResource } from "../state.js";

interface Machine {
  name: string;
  folder?: string;
  networkInterfaces?: { macAddress?: string }[];
}

function macOf({ networkInterfaces }: Machine): string | undefined {
  return networkInterfaces?.[0]?.macAddress?.toLowerCase();
}

async function lookUp(datacenter: string, clones: StoredResource[]): Promise<Map<string, string>> {
  const finder = new Finder({});
  const site = { what: `datacenter "${datacenter}"`, key: "env.datacenter" };
  const { id: datacenterId } = await finder.find("getDatacenter", { name: datacenter }, site);
  const ids = new Map<string, string>();
  for (const { urn, inputs } of clones) {
    const wanted = inputs as unknown as Machine;
    const name = [wanted.folder, wanted.name].filter(Boolean).join("/");
    const found = await finder
      .find<Machine>("getVirtualMachine", { name, datacenterId }, { what: `VM "${name}"`, key: "env" })
      .catch((error: unknown) => {
        if (!(error instanceof MissingError)) throw error;
      });
    if (!found) continue;
    // A name alone proves nothing, and what is taken into the state may later be deleted.
    if (macOf(found) === undefined || macOf(found) !== macOf(wanted)) {
      throw new RefusedError(
        `a killed run was cloning ${name}, and vCenter has a VM of that name which drover did not finish or did not make`,
        "Look at it in vCenter. Delete it if it is the half-made clone, or rename it, then run this again.",
      );
    }
    ids.set(urn, found.id);
  }
  return ids;
}

/** The ids, by URN, of the VMs that these interrupted clones did make. */
export async function findMachines(
  session: Session,
  state: StackState,
  clones: StoredResource[],
): Promise<Map<string, string>> {
  const { document } = session.source;
  const datacenter = (document?.hasCluster ? document.spec() : state.spec)?.environment.datacenter;
  if (clones.length === 0 || datacenter === undefined) return new Map();
  let answer: Promise<Map<string, string>> | undefined;
  const program = async (): Promise<void> => {
    answer = lookUp(datacenter, clones);
    await Promise.allSettled([answer]);
  };
  await session.engine.previewInline(program).catch((error: unknown) => {
    // Only the look-ups count. The preview itself, of a program with no resources, may well be refused.
    if (!answer || !(error instanceof EngineError)) throw error;
  });
  if (!answer) throw new Error("the engine did not run the look-ups");
  return answer;
}
