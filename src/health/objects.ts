/** Whether the cluster still has the objects that are resources of the stack. */
import pLimit from "p-limit";
import type { KubeClient } from "../clients/kubernetes/client.js";
import { ObjectApi } from "../clients/kubernetes/object-api.js";
import type { Problem } from "../model/errors.js";
import { namesOf } from "../model/lookup.js";
import type { GoneObject } from "../model/sight.js";
import type { StoredObject } from "../state/resources.js";

const ASKED_AT_ONCE = 16;

/** These end by themselves, and may then be cleared away. */
const PASSING_KINDS = ["Job", "Pod"];

export async function goneObjects(client: KubeClient, stored: StoredObject[]): Promise<GoneObject[]> {
  const lasting = stored.filter(({ object }) => !PASSING_KINDS.includes(object.kind));
  const [api, limit] = [new ObjectApi(client), pLimit(ASKED_AT_ONCE)];
  const found = await Promise.all(lasting.map(({ object }) => limit(() => api.get(object))));
  return lasting
    .filter((_, at) => !found[at])
    .map(({ urn, type, object: { kind, metadata } }) => ({
      urn,
      type,
      title: `${kind} ${[metadata.namespace, metadata.name].filter(Boolean).join("/")}`,
    }));
}

export function goneProblems(gone: GoneObject[], remedy = "Run `drover up`."): Problem[] {
  const titles = namesOf(gone.map(({ title }) => ({ name: title })));
  return gone.length > 0 ? [{ message: `the cluster no longer has ${titles}`, remedy }] : [];
}
