import type { Plan } from "../model/plan.js";
import type { Roster } from "../model/roster.js";
import { planCluster } from "../plan/index.js";
import { addonDigests, loadAddons } from "./addon-files.js";
import { refuseEmptyKeys } from "./empty.js";
import { withImports } from "./imports.js";
import { located } from "./origin.js";
import { directoryOf, loadStackFile } from "./resolve.js";

/** What a stack file and the files that it names would do to a cluster, without Pulumi. */
export function planStackFile(file: string, previous: Roster | undefined): Plan {
  const spec = loadStackFile(file);
  const directory = directoryOf(file);
  return located(spec, () => {
    const addonFiles = addonDigests(loadAddons(spec, directory));
    const plan = planCluster(spec, previous, { addonFiles, today: new Date().toISOString().slice(0, 10) });
    refuseEmptyKeys(spec, previous, plan);
    return withImports(spec, plan);
  });
}
