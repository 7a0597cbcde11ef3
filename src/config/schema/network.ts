import ipaddr from "ipaddr.js";
import { hasLogin } from "../../model/logins.js";
import { blockOf, toAddress, toNumber } from "../../plan/addresses.js";
import { SEALED } from "../../plan/fingerprint.js";
import { BadValue, type Scalar, scalar } from "./kit.js";
import { readHostName } from "./names.js";

export function isAddress(text: string): boolean {
  return ipaddr.IPv4.isValidFourPartDecimal(text);
}

function readAddress(text: string): string | undefined {
  if (isAddress(text)) return text;
  if (!/^\d+(\.\d+){3}$/.test(text) || !/(^|\.)0\d/.test(text)) return undefined;
  throw new BadValue(`${text} has a leading zero, which some programs read as octal`, "Leave the zeros out.");
}

function readHost(text: string): string | undefined {
  return readAddress(text) ?? readHostName(text);
}

export const address = scalar({
  title: "address",
  expected: "an IPv4 address such as 10.20.0.10",
  read: readAddress,
});

export const anyAddress = scalar<string>({
  title: "address",
  expected: "an IPv4 or IPv6 address",
  read: (text) => readAddress(text) ?? (ipaddr.IPv6.isValid(text) ? text : undefined),
});

export const host = scalar({
  title: "name or address",
  expected: "a host name or an IPv4 address",
  read: readHost,
});

export const certificateName = scalar<string>({
  title: "name or address",
  expected: "a DNS name, a wildcard such as *.example.com, or an address",
  read(text) {
    if (ipaddr.IPv6.isValid(text)) return text;
    return text.startsWith("*.") ? readHostName(text.slice(2))?.replace(/^/, "*.") : readHost(text);
  },
});

export const hostAndPort = scalar<string>({
  title: "host:port",
  expected: "a host and port such as api.example.com:6443, with no scheme",
  read(text) {
    const [, name = "", port = "6443"] = /^([^:]+)(?::([1-9]\d*))?$/.exec(text) ?? [];
    const known = readHost(name);
    return known && +port <= 65_535 ? `${known}:${port}` : undefined;
  },
});

export const subnet = scalar<string>({
  title: "CIDR",
  expected: "an IPv4 range such as 10.20.0.0/24",
  read(text) {
    const [, start = "", bits] = /^(.+)\/([1-9]|[12]\d|30)$/.exec(text) ?? [];
    if (!readAddress(start)) return undefined;
    const proper = `${toAddress(blockOf(text).first)}/${bits}`;
    if (proper === text) return text;
    throw new BadValue(`${text} does not start at the beginning of its range`, `Write ${proper}.`);
  },
});

const LARGEST_RANGE = 65_536;

/** The first and the last address, as numbers. */
export const addressRange = scalar<[number, number]>({
  title: "address or range",
  expected: "an address, or a range such as 10.20.0.11-10.20.0.15",
  read(text) {
    const [from = "", to = from, ...more] = text.split(/\s*[-–]\s*/);
    const end = /^\d+$/.test(to) ? from.replace(/\d+$/, to) : to;
    if (more.length > 0 || !readAddress(from) || !readAddress(end)) return undefined;
    const [first, last] = [toNumber(from), toNumber(end)];
    if (last < first) throw new BadValue(`${text} runs backwards`, `Write ${end}-${from}.`);
    if (last - first < LARGEST_RANGE) return [first, last];
    throw new BadValue(`${text} has more than ${LARGEST_RANGE} addresses`, "Write a smaller range.");
  },
});

/** The text is not echoed, since a URL may hold a password. */
function urlOf(schemes: string[], tidy: (text: string) => string): Scalar<string> {
  const expected = `a URL that starts with ${schemes.map((scheme) => `${scheme}://`).join(" or ")}`;
  return scalar({
    title: "URL",
    expected,
    read(text) {
      const valid = schemes.some((scheme) => text.startsWith(`${scheme}://`)) && URL.canParse(text);
      if (text === SEALED || (valid && !/[\s\p{Cc}]/u.test(text))) return tidy(text);
      throw new BadValue("is not a valid URL here", `Write ${expected}.`);
    },
  });
}

const withoutLastSlash = (text: string): string => text.replace(/\/+$/, "");

function refuseLogin(text: string): string {
  if (!hasLogin(text)) return text;
  throw new BadValue(
    "holds a login, and this URL is stored and shown in the clear",
    "Take out the part before the @.",
  );
}

export const url = urlOf(["https", "http"], withoutLastSlash);

/** A URL that is not kept as a secret. */
export const publicUrl = urlOf(["https", "http"], (text) => refuseLogin(withoutLastSlash(text)));

/** A token's issuer has to match to the letter, a last slash included. */
export const issuerUrl = urlOf(["https"], refuseLogin);
