export { aliasesOf, groupOf, networkOf, overrideOf, poolOf, templateOf } from "../model/lookup.js";
export { bootOf } from "./boot.js";
export { riskOf } from "./changes.js";
export { Codebook, ledgerOf } from "./codebook.js";
export { planCluster, planRun } from "./run.js";
export { type FailureDomain, type Spread, spreadOf } from "./spread.js";
