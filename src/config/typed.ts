/** Gives each passed-on value the type that Kubernetes reads it as. No message quotes a value, as it may be a secret. */
import { fieldOf, type Plain, type SettingType } from "../model/passed-on.js";
import { SEALED } from "../plan/fingerprint.js";
import type { Reading } from "./normalize.js";
import { flag } from "./schema/amounts.js";
import { isMap } from "./spelling.js";

type Single = string | number | boolean;

interface Reader {
  expected: string;
  /** Undefined where the value is not of this kind. */
  read(value: Single): Single | undefined;
}

const SECONDS: Record<string, number> = { ns: 1e-9, us: 1e-6, µs: 1e-6, ms: 1e-3, s: 1, m: 60, h: 3600 };
const DURATION_PART = /(\d*\.?\d+)(ns|us|µs|ms|s|m|h)/g;

/** The seconds in a duration as Go writes it. */
export function goSeconds(text: string): number | undefined {
  if (text !== "0" && (text === "" || text.replace(/^[-+]/, "").replace(DURATION_PART, "") !== ""))
    return undefined;
  const parts = [...text.matchAll(DURATION_PART)].map(
    ([, count, unit = ""]) => Number(count) * (SECONDS[unit] ?? 0),
  );
  return parts.reduce((sum, part) => sum + part, 0) * (text.startsWith("-") ? -1 : 1);
}

function whole(min: number, max: number): Reader {
  return {
    expected: `a whole number from ${min} to ${max}`,
    read: (value) =>
      /^-?(0|[1-9]\d*)$/.test(`${value}`) && +value >= min && +value <= max ? +value : undefined,
  };
}

const TEXT: Reader = { expected: "text", read: String };
const FRACTION: Reader = {
  expected: "a number",
  read: (value) => (/^-?\d*\.?\d+(e-?\d+)?$/.test(`${value}`) ? +value : undefined),
};
const DURATION: Reader = {
  expected: "a duration in h, m, s or ms, such as 1h30m",
  read: (value) => (goSeconds(`${value}`) === undefined ? undefined : `${value}`),
};
const QUANTITY: Reader = {
  expected: "a quantity such as 500m or 1Gi",
  read: (value) =>
    /^[-+]?\d*\.?\d+([KMGTPE]i|[numkMGTPE]|[eE][-+]?\d+)?$/.test(`${value}`) ? value : undefined,
};

const READERS: Record<Plain, Reader> = {
  string: TEXT,
  Time: TEXT,
  bool: { expected: "true or false", read: (value) => flag.safeParse(value).data },
  int32: whole(-(2 ** 31), 2 ** 31 - 1),
  uint32: whole(0, 2 ** 32 - 1),
  int64: whole(Number.MIN_SAFE_INTEGER, Number.MAX_SAFE_INTEGER),
  float32: FRACTION,
  float64: FRACTION,
  Duration: DURATION,
  TimeOrMetaDuration: {
    ...DURATION,
    read: (value) => (typeof value === "number" ? value : DURATION.read(value)),
  },
  Quantity: QUANTITY,
  QuantityValue: QUANTITY,
};

/** A bad value is reported and left out. A field that no version has stays as it is: the plan judges names. */
export function withType(value: unknown, type: SettingType, key: string, reading: Reading): unknown {
  const refuse = (message: string, remedy: string): undefined =>
    void reading.problems.push({ key, message, remedy });
  // Where there is no stack file to ask, Pulumi's empty text may be a key with no value.
  if (value === null || (value === "" && type !== "string")) return undefined;
  if (typeof type === "string") {
    const { expected, read } = READERS[type];
    if (value === SEALED) return value;
    const spelled = type === "string" && typeof value === "number" ? reading.typedAs(key) : undefined;
    if (spelled)
      return refuse(`YAML reads ${spelled} as the number ${value}`, `Put it in quotes: "${spelled}".`);
    const found = typeof value === "object" ? undefined : read(value as Single);
    return found ?? refuse(`is not ${expected}`, `Write ${expected}.`);
  }
  if ("list" in type) {
    const { list: item } = type;
    const isItem = (map: object): boolean =>
      typeof item === "object" && "fields" in item && Object.keys(map).every((name) => fieldOf(item, name));
    if (isMap(value) && Object.keys(value).length > 0 && isItem(value))
      return [withType(value, item, key, reading)];
    if (isMap(value)) {
      const example = key.endsWith(".extraArgs") ? ', such as [{name: audit-log-maxage, value: "30"}]' : "";
      return refuse("is a list, not a map", `Write a list${example}.`);
    }
    const items = [value].flat().map((each, place) => withType(each, item, `${key}.${place}`, reading));
    return items.filter((each) => each !== undefined);
  }
  if (!isMap(value)) return refuse("is not a map", "Write its fields as keys.");
  const entries = Object.entries(value).map(([name, item]) => {
    const inner = "map" in type ? type.map : fieldOf(type, name);
    return [name, inner ? withType(item, inner, `${key}.${name}`, reading) : item];
  });
  return Object.fromEntries(entries.filter(([, item]) => item !== undefined));
}
