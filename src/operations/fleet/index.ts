export { fleetDestroy } from "./destroy.js";
export { fleetManifests, type ManifestOptions } from "./manifests.js";
export { fleetPreview } from "./preview.js";
export type { FleetOptions, FleetTarget, StackResult } from "./runner.js";
export { fleetStatus, type StackStatus } from "./status.js";
export { fleetUp } from "./up.js";
