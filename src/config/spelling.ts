export { fold } from "../model/fold.js";
export { nearest } from "../model/nearest.js";

export function isMap(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}
