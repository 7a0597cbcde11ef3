const SUFFIXES = "KMGTPE";

/** A Kubernetes quantity, such as `500m` or `8Gi`, in cores or bytes. NaN if it is not one. */
export function parseQuantity(text: string): number {
  const [, digits, suffix = ""] = /^(\d+(?:\.\d+)?(?:e\d+)?)(m|k|[MGTPE]|[KMGTPE]i)?$/.exec(text) ?? [];
  if (suffix === "m") return Number(digits) / 1000;
  const power = suffix ? SUFFIXES.indexOf(suffix.charAt(0).toUpperCase()) + 1 : 0;
  return Number(digits) * (suffix.endsWith("i") ? 1024 : 1000) ** power;
}
