/** The types of the settings that drover passes on to Kubernetes' programs. */

export type PassedOn = "kubeadm" | "kubelet" | "kubeProxy";

/** By its name in Go. */
export type Plain =
  | "string"
  | "bool"
  | "int32"
  | "int64"
  | "uint32"
  | "float32"
  | "float64"
  | "Duration"
  | "TimeOrMetaDuration"
  | "Time"
  | "Quantity"
  | "QuantityValue";

export interface Struct {
  fields: Record<string, SettingType>;
  /** For each field that only some minor versions have, those versions. */
  minors?: Record<string, number[]>;
}

export type SettingType = Plain | Struct | { list: SettingType } | { map: SettingType };

export function fieldOf({ fields }: Struct, name: string): SettingType | undefined {
  return Object.hasOwn(fields, name) ? fields[name] : undefined;
}
