export { aliasesOf, groupOf, networkOf, overrideOf, poolOf, templateOf } from "../model/lookup.js";
export { bootOf } from "./boot.js";
export { riskOf } from "./changes.js";
export { planCluster } from "./cluster.js";
export { Codebook, ledgerOf } from "./codebook.js";
export { type FailureDomain, type Spread, spreadOf } from "./spread.js";
export { DEFAULT_KUBERNETES_VERSION } from "./versions.js";
