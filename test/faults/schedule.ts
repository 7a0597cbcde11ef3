import { createHash } from "node:crypto";
import { FAULTS, type FaultName } from "./faults.js";

export interface Operation {
  /** drover's arguments. */
  argv: string[];
  /** The node that it is about. */
  node: string;
  /** Lines of its progress, at one of which the fault strikes. */
  moments: string[];
  workersAfter: string[];
  clones: boolean;
}

const birth = (node: string) =>
  ["cloning", "booting", "trusting", "joining", "waiting"].map((phase) => `${node} ${phase}`);
const death = (node: string) => ["draining", "leaving", "deleting"].map((phase) => `${node} ${phase}`);

/** For a cluster of three masters and dev-w01. */
export const OPERATIONS = {
  create: {
    argv: ["up"],
    node: "dev-m02",
    moments: ["dev-m01 initialising", "dev-m01 waiting", "dev-m03 joining", ...birth("dev-m02")],
    workersAfter: ["w01"],
    clones: true,
  },
  grow: {
    argv: ["scale", "worker", "2"],
    node: "dev-w02",
    moments: birth("dev-w02"),
    workersAfter: ["w01", "w02"],
    clones: true,
  },
  "replace a worker": {
    argv: ["replace", "dev-w02"],
    node: "dev-w02",
    moments: [...death("dev-w02"), ...birth("dev-w02")],
    workersAfter: ["w01", "w02"],
    clones: true,
  },
  remove: {
    argv: ["scale", "worker", "1"],
    node: "dev-w02",
    moments: death("dev-w02").slice(0, 2),
    workersAfter: ["w01"],
    clones: false,
  },
  "replace a master": {
    argv: ["replace", "dev-m01"],
    node: "dev-m01",
    moments: [...death("dev-m01"), ...birth("dev-m01")],
    workersAfter: ["w01"],
    clones: true,
  },
  upgrade: {
    argv: ["upgrade", "1.34.3"],
    node: "dev-m02",
    moments: [
      "dev-m01 draining",
      "dev-m01 upgrading",
      "dev-m02 draining",
      "dev-m02 upgrading",
      "dev-m02 waiting",
    ],
    workersAfter: ["w01"],
    clones: false,
  },
} satisfies Record<string, Operation>;

export type OperationName = keyof typeof OPERATIONS;

export interface Trial {
  number: number;
  operation: OperationName;
  fault: FaultName;
  moment: string;
  /** From the moment to the strike. */
  delayMs: number;
  /** The fault is lifted after this, or when the run ends. */
  lastsMs: number;
  /** The run after it has the old file. */
  isTakenBack: boolean;
}

const WORKERS: OperationName[] = ["grow", "replace a worker", "remove"];

/** What one cluster goes through. */
const LIFE: OperationName[] = [
  "create",
  ...WORKERS,
  ...WORKERS,
  "replace a master",
  ...WORKERS,
  ...WORKERS.toSpliced(1, 1),
  "upgrade",
];

/** What one more cluster goes through. Each edit is taken back, but for the growth that the others need. */
const REGRETS: OperationName[] = ["create", "grow", "grow", "replace a worker", "remove", "replace a master"];
const KEPT_IN_REGRETS = [0, 2];

/** The same seed gives the same trials. Faults are dealt from a shuffled deck, so each comes about as often. */
export function schedule(seed: string, clusters: number): Trial[][] {
  let draws = 0;
  const below = (limit: number) =>
    createHash("sha256").update(`${seed} ${draws++}`).digest().readUInt32BE() % limit;
  const deck: FaultName[] = [];
  const deal = (operation: Operation): FaultName => {
    const fits = (name: FaultName) => operation.clones || !FAULTS[name].needsClone;
    if (!deck.some(fits)) {
      const cards = Object.keys(FAULTS) as FaultName[];
      while (cards.length > 0) deck.push(...cards.splice(below(cards.length), 1));
    }
    return deck.splice(deck.findIndex(fits), 1)[0];
  };
  return [...Array(clusters).fill(LIFE), REGRETS].map((life: OperationName[], cluster) =>
    life.map((name, place): Trial => {
      const operation: Operation = OPERATIONS[name];
      const fault = deal(operation);
      // A clone can't be made to fail once it has begun.
      const moment = FAULTS[fault].needsClone
        ? "Applying"
        : operation.moments[below(operation.moments.length)];
      const number = cluster * LIFE.length + place + 1;
      return {
        number,
        operation: name,
        fault,
        moment,
        delayMs: below(300),
        lastsMs: 5000 + below(35_000),
        isTakenBack: life === REGRETS && !KEPT_IN_REGRETS.includes(place),
      };
    }),
  );
}
