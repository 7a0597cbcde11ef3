import type { VaultSettings } from "../../model/environment.js";
import { OperationError } from "../../model/errors.js";

export type VaultFailure =
  | "unreachable"
  | "timeout"
  | "tls"
  | "sealed"
  | "unavailable"
  | "electing"
  | "login"
  | "denied"
  | "missing"
  | "refused";

/**
 * A failed request to Vault. It never has a `cause`, because the HTTP client's errors carry the request, and with it
 * the token.
 */
export class VaultError extends OperationError {
  constructor(
    readonly failure: VaultFailure,
    readonly problem: string,
    readonly remedy: string,
  ) {
    super(`${problem}\n  ${remedy}`);
  }

  get transient(): boolean {
    return ["unreachable", "timeout", "sealed", "unavailable", "electing"].includes(this.failure);
  }
}

export const RUN_SETUP = "Have a Vault admin run `drover vault setup` for this environment.";

const CHECK_VAULT = "Check `vault status` and its log, then run again.";

/** A standby has sent the request on to an active node that is no more. */
export function explainLostRedirect({ address }: VaultSettings, detail: string): VaultError {
  return new VaultError(
    "electing",
    `Vault at ${address} redirects to a node that does not serve: ${detail}.`,
    CHECK_VAULT,
  );
}

/** A request that got no HTTP answer. */
export function explainSilence(settings: VaultSettings, code: string, detail: string): VaultError {
  const vault = `Vault at ${settings.address}`;
  if (code === "ECONNABORTED" || code === "ETIMEDOUT") {
    return new VaultError(
      "timeout",
      `${vault} did not answer within ${settings.timeoutSeconds} s.`,
      "Check the route to it, or raise the environment's Vault timeout.",
    );
  }
  if (code === "EPROTO") {
    return new VaultError(
      "tls",
      `${vault} does not speak TLS.`,
      "Check the scheme and port of vaultAddress.",
    );
  }
  if (/CERT|SIGNATURE|ISSUER/.test(code)) {
    return new VaultError(
      "tls",
      `The TLS certificate of ${vault} is not trusted: ${detail}.`,
      "Set VAULT_CACERT to its CA's PEM file, and use a name that the certificate has. VAULT_SKIP_VERIFY is not honoured.",
    );
  }
  return new VaultError(
    "unreachable",
    `${vault} can't be reached: ${detail || code}.`,
    "Check vaultAddress, and that Vault is running.",
  );
}

/** An answer that is not a success. */
export function explainStatus(
  settings: VaultSettings,
  path: string,
  status: number,
  detail: string,
): VaultError {
  const vault = `Vault at ${settings.address}`;
  const said = detail ? `: ${detail}` : "";
  if (/is sealed/i.test(detail)) {
    return new VaultError(
      "sealed",
      `${vault} is sealed.`,
      "Unseal it (`vault operator unseal`) and run again.",
    );
  }
  if (/HTTP request to an HTTPS server/.test(detail)) {
    return new VaultError("tls", `${vault} expects TLS.`, "Start vaultAddress with https://.");
  }
  // 412: a standby has not yet caught up with the write that made the token. 502 to 504 may be a load balancer's.
  const isElecting = [412, 502, 503, 504].includes(status) || /node not active|standby|leader/i.test(detail);
  if (status === 412 || status === 429 || status >= 500) {
    return new VaultError(
      isElecting && status !== 429 ? "electing" : "unavailable",
      `${vault} answered ${path} with status ${status}${said}.`,
      status === 429 ? "It limits the rate of requests: run again, or raise its quota." : CHECK_VAULT,
    );
  }
  if (status === 403) {
    return new VaultError(
      "denied",
      `${vault} denied ${path}${said}.`,
      "Log in with a token that has this right.",
    );
  }
  if (/no handler for route/.test(detail)) {
    return new VaultError("missing", `${vault} has no mount for ${path}.`, RUN_SETUP);
  }
  if (status === 404 || /unknown role|keys haven't been configured|no default issuer/i.test(detail)) {
    return new VaultError("missing", `${vault} has nothing at ${path}${said}.`, RUN_SETUP);
  }
  if (/(batch|restricted use) tokens? cannot/.test(detail)) {
    return new VaultError(
      "login",
      `This login can't issue node tokens${said}.`,
      "Log in with a service token that has no limit on its uses.",
    );
  }
  return new VaultError(
    "refused",
    `${vault} refused ${path} with status ${status}${said}.`,
    "If the environment's domain or lifetimes have changed, have a Vault admin run `drover vault setup` again.",
  );
}

/** A success whose body is not what Vault sends. */
export function notVault({ address }: VaultSettings, path: string): VaultError {
  return new VaultError(
    "refused",
    `${address} did not answer ${path} as Vault would.`,
    "Check that vaultAddress is Vault's API and not a login page in front of it.",
  );
}
