export { type CheckedState, checkState, createState, type DeletedState, deleteState } from "./lifecycle.js";
export { readLocks, type StoredLock } from "./locks.js";
export { isSelfManaged, type OpenOptions, openStore, printableUrl } from "./open.js";
export type { StoredStack } from "./stacks.js";
export { DROVER_FOLDER, type Safeguard, type Safeguards, type Store } from "./store.js";
