import ipaddr from "ipaddr.js";
import { hasLogin } from "../../model/logins.js";
import { type Block, blockOf, toAddress, toNumber } from "../../plan/addresses.js";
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

function readBlock(text: string, mostBits: number): Block | undefined {
  const [, start = "", bits] = /^(.+)\/([1-9]\d?)$/.exec(text) ?? [];
  if (!readAddress(start) || Number(bits) > mostBits) return undefined;
  const block = blockOf(text);
  const proper = `${toAddress(block.first)}/${bits}`;
  if (proper === text) return block;
  throw new BadValue(`${text} does not start at the beginning of its range`, `Write ${proper}.`);
}

export const subnet = scalar<string>({
  title: "CIDR",
  expected: "an IPv4 range such as 10.20.0.0/24",
  read: (text) => readBlock(text, 30) && text,
});

export const destination = scalar<string>({
  title: "CIDR",
  expected: "an IPv4 range such as 10.31.0.0/16, or 10.31.0.7/32 for one host",
  read: (text) => readBlock(text, 32) && text,
});

const LARGEST_RANGE = 65_536;

/** The first and the last address, as numbers. */
export const addressRange = scalar<[number, number]>({
  title: "address or range",
  expected: "an address, or a range such as 10.20.0.11-10.20.0.15 or 10.20.0.64/27",
  read(text) {
    const block = readBlock(text, 32);
    const ends = block ? [block.first, block.last].map(toAddress) : text.split(/\s*[-–]\s*/);
    const [from = "", to = from, ...more] = ends;
    const end = /^\d+$/.test(to) ? from.replace(/\d+$/, to) : to;
    if (more.length > 0 || !readAddress(from) || !readAddress(end)) return undefined;
    const [first, last] = [toNumber(from), toNumber(end)];
    if (last < first) throw new BadValue(`${text} runs backwards`, `Write ${end}-${from}.`);
    if (last - first < LARGEST_RANGE) return [first, last];
    throw new BadValue(`${text} has more than ${LARGEST_RANGE} addresses`, "Write a smaller range.");
  },
});

/** The characters that RFC 3986 allows as they are in a login or a path, and escapes. */
const PLAIN = String.raw`(?:[\w.~!$&'()*+,;=:-]|%[\da-fA-F]{2})*`;

/** Programs read a URL that strays from the standard in different ways: Node mends it, Go refuses it, and curl expands it. */
function whyAmbiguous(text: string, takesQuery: boolean): BadValue | undefined {
  const [, login = "", name = "", port = "", path = "", rest = ""] =
    /^\w+:\/\/(?:([^/?#]*)@)?(\[[^\]]*\]|[^:/?#]*)([^/?#]*)([^?#]*)(.*)$/.exec(text) ?? [];
  const isPlain = (part: string): boolean => new RegExp(`^${PLAIN}$`).test(part);
  const isHost = /^[\w.-]+$/.test(name)
    ? new URL(text).hostname === name.toLowerCase()
    : name.startsWith("[");
  if (!isHost || !/^(:[1-9]\d*)?$/.test(port))
    return new BadValue(
      "has a host or port that programs read differently",
      "Write a plain DNS name or address, with no leading zeros.",
    );
  if (!isPlain(login))
    return new BadValue("has a special character in its login", "Percent-encode it, such as %40 for @.");
  if (rest.includes("#") || (rest && !takesQuery))
    return new BadValue(
      "has a ? or a #, and paths are added at its end",
      "Take that part out. In a password, write %3F or %23.",
    );
  if (path.split(/[/@]/).every(isPlain) && !/\/(\.|%2e){1,2}(\/|$)/i.test(path)) return undefined;
  return new BadValue(
    "has a path that programs read differently",
    "Percent-encode special characters, and leave out . and .. as folders.",
  );
}

/** The text is not echoed, since a URL may hold a password. */
function urlOf(schemes: string[], tidy: (text: string) => string, takesQuery = false): Scalar<string> {
  const expected = `a URL that starts with ${schemes.map((scheme) => `${scheme}://`).join(" or ")}`;
  return scalar({
    title: "URL",
    expected,
    read(text) {
      const valid = schemes.some((scheme) => text.startsWith(`${scheme}://`)) && URL.canParse(text);
      if (text === SEALED) return text;
      if (!valid || /[\s\p{Cc}]/u.test(text))
        throw new BadValue("is not a valid URL here", `Write ${expected}.`);
      const doubt = whyAmbiguous(text, takesQuery);
      if (doubt) throw doubt;
      return tidy(text);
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

/** Helm keeps a repository's query, which may hold an access token. */
export const repositoryUrl = urlOf(["https", "http"], withoutLastSlash, true);

/** A URL that is not kept as a secret. */
export const publicUrl = urlOf(["https", "http"], (text) => refuseLogin(withoutLastSlash(text)));

/** A token's issuer has to match to the letter, a last slash included. */
export const issuerUrl = urlOf(["https"], refuseLogin);
