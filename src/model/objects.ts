/** Any Kubernetes object. */
export interface KubeObject {
  apiVersion: string;
  kind: string;
  metadata: {
    name: string;
    namespace?: string;
    labels?: Record<string, string>;
    annotations?: Record<string, string>;
  };
  [field: string]: unknown;
}

/** What makes two objects the same one. The API's version is no part of it. */
export function identityOf({
  apiVersion,
  kind,
  metadata: { name, namespace = "default" },
}: KubeObject): string {
  const group = apiVersion.includes("/") ? `.${apiVersion.split("/")[0]}` : "";
  return `${kind}${group}/${namespace === "default" ? "" : `${namespace}/`}${name}`;
}
