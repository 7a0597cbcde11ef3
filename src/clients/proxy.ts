import ipaddr from "ipaddr.js";

/** The proxy that Go's programs, such as Pulumi and kubectl, would use for an HTTPS URL. Their NO_PROXY takes ranges too. */
export function proxyFor(target: string, env: NodeJS.ProcessEnv = process.env): string | undefined {
  const proxy = env.HTTPS_PROXY || env.https_proxy;
  const url = new URL(target);
  const host = url.hostname.replace(/^\[|\]$/g, "");
  const address = ipaddr.isValid(host) ? ipaddr.parse(host) : undefined;
  if (!proxy || url.protocol !== "https:" || host === "localhost" || address?.range() === "loopback")
    return undefined;
  const isExempt = (entry: string): boolean => {
    if (ipaddr.isValidCIDR(entry)) {
      const range = ipaddr.parseCIDR(entry);
      return address?.kind() === range[0].kind() && address.match(range);
    }
    const name = entry.replace(new RegExp(`:${url.port || 443}$`), "").replace(/^\*\./, ".");
    return (
      entry === "*" || name === host || (!address && host.endsWith(name.startsWith(".") ? name : `.${name}`))
    );
  };
  const exempt = (env.NO_PROXY || env.no_proxy || "").toLowerCase().split(",");
  if (exempt.some((entry) => entry.trim() && isExempt(entry.trim()))) return undefined;
  return proxy.includes("://") ? proxy : `http://${proxy}`;
}
