import { unescape as decode } from "node:querystring";

/** A URL's login reaches up to the last @ before its path, as the password may hold one too. */
const LOGIN = /(?<=:\/\/)[^/\s]+@/g;

/** The text with "[secret]" in place of the login of every URL in it. */
export function hideLogins(text: string): string {
  return text.replace(LOGIN, "[secret]@");
}

export function hasLogin(url: string): boolean {
  return splitLogin(url).login !== undefined;
}

/** Parts a URL from its `user:password`, which is given with its percent escapes undone. */
export function splitLogin(url: string): { url: string; login?: { user: string; password: string } } {
  const [, scheme, login, rest] = /^(\w+:\/\/)([^/?#]+)@(.*)$/.exec(url) ?? [];
  if (login === undefined) return { url };
  const [user = "", password = ""] = login.split(/:(.*)/).map((part) => part && decode(part));
  return { url: `${scheme}${rest}`, login: { user, password } };
}
