// Gets the large programs that `.ci/run`'s tests would otherwise get one after another. Downloads, installers and linkers each
// leave a core idle, so on a machine with an empty cache this is faster. The tests still get whatever is not listed here.
import { commandsOf, ensurePrograms, LAB_PROGRAMS } from "../src/lab/programs.js";
import { pulumiOf } from "../src/lab/supply/recipes.js";
import { buildTemplates } from "../src/lab/templates/build.js";
import { debianRoots, etcdPrograms } from "../src/lab/templates/debian.js";
import { azurite, fakeGcs, moto } from "./clients/storage/servers.js";
import { TESTED_VERSION } from "./support/lab.js";
import { NEWEST_CLI, newestNode } from "./support/newest.js";

async function inTurn(...supplies: (() => Promise<unknown>)[]): Promise<void> {
  for (const supply of supplies) await supply();
}

await Promise.all([
  inTurn(
    () => ensurePrograms(LAB_PROGRAMS),
    () => commandsOf(pulumiOf(NEWEST_CLI)),
  ),
  buildTemplates({ kubernetes: [TESTED_VERSION] }),
  inTurn(debianRoots, etcdPrograms, newestNode, moto, azurite, fakeGcs),
]);
