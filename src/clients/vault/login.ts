import type { VaultSettings } from "../../model/environment.js";
import { Connection, type Requester } from "./connection.js";
import { VaultError } from "./failure.js";
import type { VaultLogin } from "./variables.js";

export interface TokenAnswer {
  auth: { client_token: string };
}

interface LoginRequest {
  /** The method's. */
  name: string;
  mount: string;
  body: object;
  secret: string;
  /** What to check if it fails. */
  check: string;
}

function requestOf(login: Exclude<VaultLogin, { token: string }>, settings: VaultSettings): LoginRequest {
  if ("roleId" in login) {
    const { roleId, secretId } = login;
    const body = { role_id: roleId, secret_id: secretId };
    const check = "VAULT_ROLE_ID and VAULT_SECRET_ID";
    return { name: "AppRole", mount: settings.appRoleMount, body, secret: secretId ?? "", check };
  }
  const { mount, role, source } = login;
  const jwt = login.readJwt();
  const name = mount === "kubernetes" ? "Kubernetes" : "JWT";
  return { name, mount, body: { role, jwt }, secret: jwt, check: `VAULT_ROLE and ${source}` };
}

/** A connection with a login. It tells a dead login from a missing right, which Vault answers alike. */
export class LoggedIn implements Requester {
  /** The token that this login has made, if it is not the user's own. */
  token?: string;

  private constructor(
    private readonly connection: Connection,
    private readonly settings: VaultSettings,
    private readonly login: VaultLogin,
    private readonly whenDenied: string,
  ) {}

  /** `whenDenied` is the remedy for a missing right. */
  static async open(
    settings: VaultSettings,
    login: VaultLogin,
    env: NodeJS.ProcessEnv,
    whenDenied: string,
  ): Promise<LoggedIn> {
    const vault = new LoggedIn(await Connection.open(settings, env), settings, login, whenDenied);
    await vault.logIn();
    return vault;
  }

  get source(): string {
    return this.login.source;
  }

  read<T>(path: string): Promise<T> {
    return this.send(path, () => this.connection.read<T>(path));
  }

  write<T>(path: string, data: object): Promise<T> {
    return this.send(path, () => this.connection.write<T>(path, data));
  }

  /** Revokes a token that this login made, never the user's own. One that can't be revoked expires. */
  async close(): Promise<void> {
    if ("token" in this.login) return;
    await this.connection.write("auth/token/revoke-self", {}).catch(() => {});
  }

  private async logIn(): Promise<void> {
    const { connection, login, settings } = this;
    if ("token" in login) return connection.useToken(login.token);
    connection.useToken("");
    const { name, mount, secret, body, check } = requestOf(login, settings);
    connection.conceal(secret);
    const { auth } = await connection
      .write<TokenAnswer>(`auth/${mount}/login`, body)
      .catch((error: VaultError) => {
        if (error.failure === "tls" || (error.transient && !/secret.?id/i.test(error.problem))) throw error;
        throw new VaultError(
          "login",
          `The ${name} login failed. ${error.problem}`,
          `Check ${check}, and that ${name} is enabled at auth/${mount}.`,
        );
      });
    this.token = auth.client_token;
    connection.useToken(auth.client_token);
  }

  private async send<T>(path: string, request: () => Promise<T>, mayLogIn = true): Promise<T> {
    try {
      return await request();
    } catch (error) {
      if (!(error instanceof VaultError) || error.failure !== "denied") throw error;
      const { address } = this.settings;
      const state = await this.tokenState(error);
      if (state !== "alive" && !("token" in this.login) && mayLogIn) {
        await this.logIn();
        return this.send(path, request, false);
      }
      if (state !== "dead") {
        const doubt = state === "unknown" ? ", or has expired" : "";
        const problem = `The login from ${this.source} has no right to this request to ${path} in Vault at ${address}${doubt}.`;
        throw new VaultError("denied", problem, this.whenDenied);
      }
      throw new VaultError(
        "login",
        `The login from ${this.source} has expired, or is not one for Vault at ${address}.`,
        "Log in again (`vault login`), and check the namespace if you use one.",
      );
    }
  }

  /** An older Vault does not say "invalid token", and a token may lack the right to look itself up. */
  private async tokenState(denial: VaultError): Promise<"alive" | "dead" | "unknown"> {
    if (denial.problem.includes("invalid token")) return "dead";
    return this.connection.read("auth/token/lookup-self").then(
      () => "alive",
      () => "unknown",
    );
  }
}
