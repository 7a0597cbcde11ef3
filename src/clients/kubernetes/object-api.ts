import { messageOf, OperationError } from "../../model/errors.js";
import type { KubeObject, LiveObject } from "../../model/objects.js";
import { type ApiAnswer, bodyOf, type CallOptions, KubeClient, refusalIn } from "./client.js";
import { routeIn } from "./entries.js";

export type Kind = Pick<KubeObject, "apiVersion" | "kind">;

interface ApiResource extends Kind {
  name: string;
  namespaced: boolean;
  verbs: string[];
}

/** The API's reason for not taking an object. */
export interface Rejection {
  message: string;
  details?: { causes?: { field?: string; message?: string }[] };
}

/** The API did not answer a question. A caller must not take this to mean that the object is absent or empty. */
export class UnreadableError extends OperationError {}

const PATIENCE_SECONDS = 10;
const APPLY: CallOptions = { headers: { "content-type": "application/apply-patch+yaml" } };
const ONLY_METADATA = "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1,application/json";

function rootOf(apiVersion: string): string {
  return `/${apiVersion.includes("/") ? "apis" : "api"}/${apiVersion}`;
}

/** Objects of any kind. It remembers which kinds there are, so make one for each look at a cluster. */
export class ObjectApi {
  private readonly resources = new Map<string, Promise<ApiResource[]>>();

  constructor(private readonly client: KubeClient) {}

  static async open(kubeconfig: string): Promise<ObjectApi> {
    const route = await routeIn(kubeconfig).catch(() => {
      throw new UnreadableError("the Kubernetes provider's kubeconfig is not the text of one");
    });
    return new ObjectApi(new KubeClient(route, { seconds: PATIENCE_SECONDS }));
  }

  /** Undefined if the object, or its kind, does not exist. */
  async get(object: KubeObject): Promise<LiveObject | undefined> {
    const path = await this.pathOf(object);
    return path === undefined ? undefined : this.read<LiveObject>(path);
  }

  /** Lists the objects of one kind in `namespace`, or in all namespaces if none is given. */
  async list(
    kind: Kind,
    { namespace, labels, whole }: { namespace?: string; labels?: string; whole?: boolean } = {},
  ): Promise<LiveObject[]> {
    const folder = await this.folderOf(kind, namespace);
    const path = `${folder}?${new URLSearchParams({ labelSelector: labels ?? "" })}`;
    const list =
      folder &&
      (await this.read<{ items: LiveObject[] | null }>(path, whole ? {} : { accept: ONLY_METADATA }));
    if (!list) throw new UnreadableError(`the API does not serve ${kind.kind} in ${kind.apiVersion}`);
    return (list.items ?? []).map((item) => ({ ...item, apiVersion: kind.apiVersion, kind: kind.kind }));
  }

  /** The kinds whose objects are deleted with their Namespace. */
  async namespacedKinds(): Promise<Kind[]> {
    const { groups = [] } =
      (await this.read<{ groups: { versions: { groupVersion: string }[] }[] }>("/apis")) ?? {};
    const kinds: Kind[] = [];
    // The metrics APIs store nothing, and are down whenever their one pod is.
    const storing = groups.filter(
      ({ versions }) => !/(^|\.)metrics\.k8s\.io\//.test(versions[0]?.groupVersion ?? ""),
    );
    for (const { versions } of [{ versions: [{ groupVersion: "v1" }] }, ...storing]) {
      const found = await Promise.all(versions.map(({ groupVersion }) => this.resourcesOf(groupVersion)));
      const stored = found.flat().filter(({ namespaced, verbs }) => namespaced && verbs.includes("delete"));
      kinds.push(...new Map(stored.reverse().map((resource) => [resource.kind, resource])).values());
    }
    return kinds;
  }

  /** Null takes the annotation off. */
  async annotate(object: KubeObject, key: string, value: string | null): Promise<void> {
    const path = `${await this.pathOf(object)}?fieldManager=drover`;
    const body = { metadata: { annotations: { [key]: value } } };
    this.accepted(await this.send("PATCH", path, body), path);
  }

  /** Makes drover an owner of the fields that `object` has. */
  async apply(object: KubeObject): Promise<void> {
    const path = `${await this.pathOf(object)}?fieldManager=drover`;
    this.accepted(await this.send("PATCH", path, object, APPLY), path);
  }

  /** Applies it over whatever others have set, and returns it as it is stored then, or would be. */
  async overwrite(
    object: KubeObject,
    { manager, dryRun }: { manager: string; dryRun: boolean },
  ): Promise<LiveObject> {
    const path = `${await this.pathOf(object)}?fieldManager=${manager}&force=true${dryRun ? "&dryRun=All" : ""}`;
    const answer = await this.send("PATCH", path, object, APPLY);
    if (answer.status === 400 || answer.status === 422) throw new OperationError(refusalIn(answer));
    return this.accepted(answer, path) as LiveObject;
  }

  async delete(object: KubeObject): Promise<void> {
    const path = `${await this.pathOf(object)}`;
    const answer = await this.send("DELETE", path);
    if (answer.status !== 404) this.accepted(answer, path);
  }

  /** Whether a webhook that has to judge this new object does not answer. */
  async lacksWebhook(object: KubeObject): Promise<boolean> {
    const folder = await this.folderOf(object, object.metadata.namespace || "default");
    const answer = folder && (await this.send("POST", `${folder}?dryRun=All`, object, { seconds: 35 }));
    return !!answer && answer.status === 500 && answer.text.includes("failed calling webhook");
  }

  /** Has the API validate the object, and store nothing. */
  async rejectionOf(object: KubeObject): Promise<Rejection | undefined> {
    const { namespace = "default" } = object.metadata;
    // The API validates no object in a Namespace that does not exist yet, so such an object is tried in `default`.
    const exists = await this.get({ apiVersion: "v1", kind: "Namespace", metadata: { name: namespace } });
    const metadata = { ...object.metadata, namespace: exists ? namespace : "default" };
    const folder = await this.folderOf(object, metadata.namespace);
    if (!folder) return undefined;
    const body = { ...object, metadata };
    const asNew = await this.send("POST", `${folder}?dryRun=All`, body);
    if (asNew.status !== 400 && asNew.status !== 422) return undefined;
    // The create may have failed only because the object exists, as a Service clashes with its own address. So an
    // apply is tried too.
    const path = `${await this.pathOf(body)}?dryRun=All&fieldManager=drover&force=true`;
    const { status } = await this.send("PATCH", path, body, APPLY);
    return status < 300 ? undefined : (bodyOf(asNew) as Rejection);
  }

  private async pathOf(object: KubeObject): Promise<string | undefined> {
    const folder = await this.folderOf(object, object.metadata.namespace || "default");
    return folder && `${folder}/${encodeURIComponent(object.metadata.name)}`;
  }

  private async folderOf({ apiVersion, kind }: Kind, namespace?: string): Promise<string | undefined> {
    const resource = (await this.resourcesOf(apiVersion)).find((each) => each.kind === kind);
    const scope = resource?.namespaced && namespace ? `/namespaces/${encodeURIComponent(namespace)}` : "";
    return resource && `${rootOf(apiVersion)}${scope}/${resource.name}`;
  }

  private resourcesOf(apiVersion: string): Promise<ApiResource[]> {
    const found =
      this.resources.get(apiVersion) ??
      this.read<{ resources: ApiResource[] }>(rootOf(apiVersion)).then((list) =>
        (list?.resources ?? [])
          .filter(({ name }) => !name.includes("/"))
          .map((each) => ({ ...each, apiVersion })),
      );
    this.resources.set(apiVersion, found);
    return found;
  }

  private async read<T>(path: string, headers?: CallOptions["headers"]): Promise<T | undefined> {
    const answer = await this.send("GET", path, undefined, { headers });
    return answer.status === 404 ? undefined : (this.accepted(answer, path) as T);
  }

  private accepted(answer: ApiAnswer, path: string): object {
    const body = bodyOf(answer);
    if (answer.status < 300 && body.kind) return body;
    throw new UnreadableError(`the API answered ${answer.status} for ${path.replace(/\?.*/, "")}`);
  }

  private send(...request: Parameters<KubeClient["call"]>): Promise<ApiAnswer> {
    return this.client.call(...request).catch((error) => {
      throw new UnreadableError(messageOf(error));
    });
  }
}
