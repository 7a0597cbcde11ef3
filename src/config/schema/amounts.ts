import semver from "semver";
import { plainVersion } from "../../model/sight.js";
import { BadValue, type Scalar, scalar } from "./kit.js";

const OLDEST_KUBERNETES = "1.31.0";
const MIB_PER_UNIT: Record<string, number> = { m: 1, g: 1024, t: 1024 * 1024 };
const SECONDS_PER_UNIT: Record<string, number> = { s: 1, m: 60, h: 3600, d: 86_400 };
const NUMBER_OR_TEXT = { type: ["number", "string"] };

export function integer(min: number, max: number): Scalar<number, number | string> {
  return scalar({
    title: "integer",
    expected: `a whole number from ${min} to ${max}`,
    numeric: true,
    json: { type: ["integer", "string"], minimum: min, maximum: max },
    read: (text) => (/^\d+(\.0{1,2})?$/.test(text) && +text >= min && +text <= max ? +text : undefined),
  });
}

export const flag = scalar<boolean, boolean | string>({
  title: "boolean",
  expected: "true or false",
  json: { type: ["boolean", "string"] },
  read: (text) => (/^(true|yes|on)$/i.test(text) ? true : /^(false|no|off)$/i.test(text) ? false : undefined),
});

/** As in vSphere, GB and Gi both mean 1024 MiB. */
function readSize(text: string, bareUnit: "m" | "g"): { mib: number; bare: boolean } | undefined {
  const match = /^(\d+(?:\.\d+)?)\s*(?:([mgt])i?b?)?$/i.exec(text);
  if (!match) return undefined;
  const unit = match[2]?.toLowerCase();
  return { mib: Number(match[1]) * (MIB_PER_UNIT[unit ?? bareUnit] ?? 1), bare: unit === undefined };
}

/** In MiB. */
export const memory = scalar<number, number | string>({
  title: "size",
  expected: "a size such as 8Gi, 8GB or 8192 (MiB)",
  numeric: true,
  json: NUMBER_OR_TEXT,
  read(text) {
    const size = readSize(text, "m");
    if (!size || size.mib > 24 * 1024 * 1024) return undefined;
    if (size.bare && size.mib > 0 && size.mib <= 512) {
      const remedy = `Write ${text}Gi if you mean gibibytes, or ${text}Mi.`;
      throw new BadValue(`a bare number is MiB, so this is only ${text} MiB`, remedy);
    }
    if (size.mib < 128) throw new BadValue(`${text} is too little for a node`, "Write a size such as 4Gi.");
    if (size.mib % 4 === 0) return size.mib;
    const remedy = `Write ${Math.ceil(size.mib / 4) * 4}Mi.`;
    throw new BadValue(`${text} is not a multiple of 4 MiB, which vSphere asks for`, remedy);
  },
});

/** In GiB. */
export const disk = scalar<number, number | string>({
  title: "size",
  expected: "whole gibibytes, such as 80Gi, 80GB or 2Ti",
  numeric: true,
  json: NUMBER_OR_TEXT,
  read(text) {
    const size = readSize(text, "g");
    if (!size) return undefined;
    const gib = size.mib / 1024;
    if (size.bare && gib >= 4096) {
      throw new BadValue(`${text} could be MiB or GiB`, `Add the unit: ${text}Mi or ${text}Gi.`);
    }
    return Number.isInteger(gib) && gib >= 1 && gib <= 62 * 1024 ? gib : undefined;
  },
});

/** In thousandths of a CPU. */
export const cpuShare = scalar<number, number | string>({
  title: "CPUs",
  expected: "a number of CPUs such as 3, 3.5 or 3500m",
  numeric: true,
  json: NUMBER_OR_TEXT,
  read(text) {
    if (!/^(\d+m|\d+(\.\d{1,3})?)$/.test(text)) return undefined;
    return (text.endsWith("m") ? Number.parseInt(text, 10) : Math.round(+text * 1000)) || undefined;
  },
});

/** In seconds. */
export const duration = scalar<number>({
  title: "duration",
  expected: "a duration such as 90s, 10m, 1h30m or 365d",
  read(text) {
    if (/^\d+$/.test(text))
      throw new BadValue(`${text} has no unit`, `Write ${text}s, ${text}m or ${text}h.`);
    if (!/^(\d{1,9}\s*[smhd]\s*)+$/.test(text)) return undefined;
    const parts = [...text.matchAll(/(\d+)\s*([smhd])/g)];
    return (
      parts.reduce((sum, [, count, unit]) => sum + Number(count) * (SECONDS_PER_UNIT[unit ?? ""] ?? 0), 0) ||
      undefined
    );
  },
});

export function describeDuration(seconds: number): string {
  const [unit, size] = Object.entries(SECONDS_PER_UNIT).findLast(([, size]) => seconds % size === 0) ?? [
    "s",
    1,
  ];
  return `${seconds / size}${unit}`;
}

/** Without the "v". */
export const kubernetesVersion = scalar<string>({
  title: "version",
  expected: "a Kubernetes version such as 1.36.8",
  read(text, raw) {
    const remedy = "Write all three parts, such as 1.36.8.";
    if (typeof raw === "number") {
      throw new BadValue(`is read as the number ${raw}, and as a number 1.30 is the same as 1.3`, remedy);
    }
    const bare = text.replace(/^v/i, "");
    if (/^\d+\.\d+$/.test(bare)) throw new BadValue(`${text} has no patch number`, remedy);
    const plain = /^\d+\.\d+\.\d+/.test(bare) ? plainVersion(bare) : bare;
    if (plain !== bare)
      throw new BadValue(
        `${text} is a package's or a distribution's version, not Kubernetes' own`,
        `Write ${plain}.`,
      );
    if (semver.valid(bare) !== bare) return undefined;
    if (semver.gte(bare, OLDEST_KUBERNETES)) return bare;
    throw new BadValue(`${bare} is older than drover supports`, `Use ${OLDEST_KUBERNETES} or later.`);
  },
});

/** Without the "v". */
export const containerdVersion = scalar<string>({
  title: "version",
  expected: "a containerd version with all three parts, such as 2.3.7",
  read(text) {
    const bare = text.replace(/^v/i, "");
    if (semver.valid(bare) !== bare) return undefined;
    if (semver.major(bare) >= 2) return bare;
    throw new BadValue(
      `containerd ${bare} is no longer mended by its makers`,
      "Use 2.0 or later, or leave the key out.",
    );
  },
});
