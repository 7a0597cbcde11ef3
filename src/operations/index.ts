export type { BackupKey } from "../clients/backup/index.js";
export type { StoredBackup } from "../model/backup.js";
export { DroverError, type ErrorCode, InputError, OperationError, type Problem } from "../model/errors.js";
export type { Lock } from "../model/lock.js";
export type { ClusterOutputs } from "../model/outputs.js";
export type { ApplyOptions, ApplyResult } from "./approval.js";
export { type ArtifactOptions, type Artifacts, artifacts } from "./artifacts.js";
export { patch, rebalance, reboot, remove, renew, replace, roll, scale, upgrade } from "./change.js";
export { type DestroyOptions, destroy } from "./destroy.js";
export { type Check, type DoctorOptions, doctor } from "./doctor.js";
export type { StackConfig } from "./document.js";
export { CancelledError, EngineError, type Failure, LockedError, RefusedError } from "./errors.js";
export type { NodePhase, ProgressEvent, RunOptions } from "./events.js";
export {
  type FleetOptions,
  type FleetTarget,
  fleetDestroy,
  fleetManifests,
  fleetPreview,
  fleetStatus,
  fleetUp,
  type ManifestOptions,
  type StackResult,
  type StackStatus,
} from "./fleet/index.js";
export { type InitOptions, init } from "./init.js";
export { appliedConfig, outputs } from "./inspect.js";
export { type BackupOptions, backup } from "./live/backup.js";
export { type ClusterEvent, events } from "./live/events.js";
export { type KubeconfigOptions, kubeconfig } from "./live/kubeconfig.js";
export { type LogOptions, logs, ssh } from "./live/shell.js";
export { type ClusterStatus, type NodeStatus, status } from "./live/status.js";
export { type PreviewOptions, preview } from "./preview.js";
export { type RestoreOptions, type RestoreResult, restore } from "./restore.js";
export { renderMarkdown } from "./review/markdown.js";
export type { ResourceChange } from "./review/resources.js";
export type { NodeChange, Review } from "./review/review.js";
export { loadReview, saveReview } from "./review/saved.js";
export type { Drift, Step } from "./review/steps.js";
export type { StackTarget } from "./source.js";
export { listBackups } from "./stored-backups.js";
export { type UnlockOptions, unlock } from "./unlock.js";
export { type UpOptions, up } from "./up.js";
export { type LogEntry, type WatchOptions, watch } from "./watch/index.js";
