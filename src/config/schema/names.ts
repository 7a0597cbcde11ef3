import { z } from "zod";
import type { Taint } from "../../model/spec.js";
import { SEALED } from "../../plan/fingerprint.js";
import { fold } from "../spelling.js";
import { BadValue, mapKey, type Scalar, scalar } from "./kit.js";

const ANY_SCALAR = { type: ["string", "number", "boolean"] };
const EFFECTS: Taint["effect"][] = ["NoSchedule", "PreferNoSchedule", "NoExecute"];

export function isHostLabel(text: string): boolean {
  return /^[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?$/.test(text);
}

export function isHostName(text: string): boolean {
  return text.length <= 253 && text.split(".").every(isHostLabel) && !/^[\d.]+$/.test(text);
}

function isLabelValue(text: string): boolean {
  return /^([a-z0-9]([\w.-]{0,61}[a-z0-9])?)?$/i.test(text);
}

function isLabelKey(text: string): boolean {
  const [name = "", prefix, ...more] = text.split("/").reverse();
  return (
    name !== "" && isLabelValue(name) && (prefix === undefined || isHostName(prefix)) && more.length === 0
  );
}

/** A fraction has lost its spelling by the time it is a number: 1.10 arrives as 1.1. */
function exact(raw: string | number | boolean): string {
  if (typeof raw !== "number" || Number.isSafeInteger(raw)) return String(raw);
  throw new BadValue(`is read as the number ${raw}, which may not be what was typed`, "Put it in quotes.");
}

export function matching(title: string, expected: string, pattern: RegExp): Scalar<string> {
  return scalar({ title, expected, read: (text) => (pattern.test(text) ? text : undefined) });
}

/** One line, such as the name of something in vSphere. */
export const text = scalar<string>({
  title: "text",
  expected: "one line of text",
  json: ANY_SCALAR,
  read: (_, raw) => /^\P{Cc}+$/u.exec(exact(raw).trim())?.[0],
});

/** Kept exactly, and may be empty. */
export const anyText = scalar<string>({
  title: "text",
  expected: "text",
  json: ANY_SCALAR,
  read: (_, raw) => exact(raw),
});

export const request = scalar<string, string | number>({
  title: "request",
  expected: "a number or a word that this request has not had before",
  json: ANY_SCALAR,
  read(value, raw) {
    if (raw === false)
      throw new BadValue("false is a new value too, and would act", "Delete the request instead.");
    return value === "" ? undefined : exact(raw).trim();
  },
});

export const hostLabel = scalar<string>({
  title: "name",
  expected: "a host name: up to 63 lower-case letters, digits and inner hyphens",
  read: (value) => (isHostLabel(value) ? value : undefined),
});

export const clusterName = scalar<string>({
  title: "name",
  expected: "up to 63 lower-case letters, digits, and inner hyphens and dots",
  read: (value) => (value.length <= 63 && value.split(".").every(isHostLabel) ? value : undefined),
});

export function readHostName(value: string): string | undefined {
  const name = value.toLowerCase().replace(/\.$/, "");
  return isHostName(name) ? name : undefined;
}

export const hostName = scalar({
  title: "DNS name",
  expected: "a DNS name such as k8s.example.com",
  read: readHostName,
});

export function choice<const Option extends string>(...options: Option[]): Scalar<Option, Option> {
  return scalar({
    title: options.join(" or "),
    expected: options.join(" or "),
    json: { examples: options },
    read: (value) => options.find((option) => fold(option) === fold(value)),
  });
}

export const certificate = scalar<string>({
  title: "PEM",
  expected: "a certificate in PEM form, from its BEGIN line to its END line",
  read(value) {
    if (value.includes("PRIVATE KEY"))
      throw new BadValue("holds a private key", "Give the certificate alone.");
    const isPem = /^-----BEGIN CERTIFICATE-----\r?\n[\s\S]+\n-----END CERTIFICATE-----$/m.test(value);
    return isPem || value === SEALED ? `${value.replaceAll("\r\n", "\n")}\n` : undefined;
  },
});

export const nodeName = mapKey(isHostLabel, "Use the node's short name, in lower case.");
export const groupName = mapKey(
  (name) => isHostLabel(name) && /^[a-z]/.test(name),
  "A group's name starts with a letter and has only lower-case letters, digits and inner hyphens.",
);
const labelKey = mapKey(
  isLabelKey,
  "Write [prefix/]name: up to 63 letters, digits and inner '-', '_' or '.', after an optional DNS name.",
);

const labelValue = scalar<string>({
  title: "text",
  expected: "a label value: up to 63 letters, digits and inner '-', '_' or '.'",
  json: ANY_SCALAR,
  read: (value, raw) => (isLabelValue(value) ? exact(raw).trim() : undefined),
});

export const labels = z.record(labelKey, labelValue);
export const annotations = z.record(labelKey, anyText);

export const taint = scalar<Taint>({
  title: "taint",
  expected: `key=value:Effect or key:Effect, where Effect is ${EFFECTS.join(", ")}`,
  read(written) {
    const [, key = "", value = "", spelled = ""] = /^([^=:]+)(?:=([^:]*))?:(.+)$/.exec(written) ?? [];
    const effect = EFFECTS.find((known) => fold(known) === fold(spelled));
    if (!effect || !isLabelKey(key) || !isLabelValue(value)) return undefined;
    return { key, ...(value !== "" && { value }), effect };
  },
});

export const imageName = matching(
  "image",
  "a registry path such as registry.example.com/k8s, with no scheme",
  /^(?!.*:\/\/)[a-z0-9][\w.:/@-]*(?<!\/)$/i,
);
