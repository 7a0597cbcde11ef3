import { digestOf } from "../model/digest.js";
import { identityOf, type KubeObject, type LiveObject } from "../model/objects.js";
import type { JsonObject } from "../model/spec.js";
import { ADDON_PREFIX, RELEASE_TYPE } from "./names.js";

export interface AppliedObject {
  /** As the manifest gave it. */
  written: KubeObject;
  /** As the API returned it. */
  live: KubeObject;
  /** It was there before the add-on. */
  takenOver: boolean;
}

/** The provider's outputs for a chart. */
export interface AppliedRelease {
  name: string;
  namespace: string;
  chart: string;
  version?: string;
  description?: string;
  repositoryOpts?: { repo?: string };
  values?: JsonObject;
  skipAwait?: boolean;
  waitForJobs?: boolean;
  resourceNames?: Record<string, string[]>;
  status?: { status?: string };
}

/** Whether the release may have objects in the cluster. A failed one lists only those that it meant to have. */
export function hasObjects({ resourceNames = {}, status }: AppliedRelease): boolean {
  return Object.keys(resourceNames).length > 0 || status?.status === "failed";
}

/** What the add-ons have in the state: objects by identity, and releases by their add-on's name. */
export interface AppliedAddons {
  objects: Map<string, AppliedObject>;
  releases: Map<string, AppliedRelease>;
  sources: Sources;
  /** The one with which they were applied. */
  kubeconfig?: string;
}

/** Whether each object was there before its add-on, by identity. The Cluster's outputs keep it. */
export type Origins = Record<string, "made" | "taken over">;

/**
 * By identity, a digest of each object as its manifest last had it, and whether that has ever been edited. The provider's
 * record can't tell, as it rewrites what it is given. The Cluster's outputs keep this, as a secret.
 */
export type Sources = Record<string, { digest: string; wasEdited: boolean }>;

export function sourcesOf(objects: KubeObject[], applied: AppliedAddons): Sources {
  const entries = objects.map((object) => {
    const [identity, digest] = [identityOf(object), digestOf(object)];
    const last = applied.objects.has(identity) ? applied.sources[identity] : undefined;
    return [
      identity,
      { digest, wasEdited: last !== undefined && (last.wasEdited || last.digest !== digest) },
    ];
  });
  return Object.fromEntries(entries);
}

interface Child {
  /** Without the prefix of its cluster. */
  name: string;
  type: string;
  outputs?: Record<string, unknown>;
}

export function readAppliedAddons(
  children: Child[],
  origins: Origins = {},
  sources: Sources = {},
): AppliedAddons {
  const applied: AppliedAddons = { objects: new Map(), releases: new Map(), sources };
  for (const { name, type, outputs = {} } of children) {
    if (type === "pulumi:providers:kubernetes") applied.kubeconfig = outputs.kubeconfig as string | undefined;
    if (!type.startsWith("kubernetes:") || !name.startsWith(ADDON_PREFIX)) continue;
    const key = name.slice(ADDON_PREFIX.length);
    if (type === RELEASE_TYPE) {
      applied.releases.set(key, outputs as unknown as AppliedRelease);
      continue;
    }
    const live = outputs as LiveObject;
    const takenOver = origins[key] ? origins[key] === "taken over" : wasThereBefore(live);
    applied.objects.set(key, { written: (outputs.__inputs ?? live) as KubeObject, live, takenOver });
  }
  return applied;
}

export function originsOf({ objects }: AppliedAddons): Origins {
  return Object.fromEntries(
    [...objects].map(([key, { takenOver }]) => [key, takenOver ? "taken over" : "made"]),
  );
}

/**
 * The provider's create also takes an object that exists. The API's answer then shows fields of another writer,
 * and a creation before the provider's write. Later updates blur both signs, so the first verdict is kept.
 */
function wasThereBefore({ metadata, __fieldManager: provider }: LiveObject): boolean {
  const { managedFields = [], creationTimestamp = "" } = metadata;
  const written = managedFields.find(({ manager }) => manager === provider)?.time;
  const isShared = managedFields.some(({ manager, subresource }) => manager !== provider && !subresource);
  return isShared && (written === undefined || written > creationTimestamp);
}
