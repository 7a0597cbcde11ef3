import type NodeVault from "node-vault";
import retry from "p-retry";
import type { VaultSettings } from "../../model/environment.js";
import { explainLostRedirect, explainSilence, explainStatus, notVault, VaultError } from "./failure.js";
import { vaultCaCertificate, vaultNamespace } from "./variables.js";

/** What sends requests, with or without a login. */
export interface Requester {
  read<T>(path: string): Promise<T>;
  write<T>(path: string, data: object): Promise<T>;
}

interface RequestFailure {
  code?: string;
  message?: string;
  /** The HTTP client has no public word for this. */
  request?: { _isRedirect?: boolean };
  response?: { statusCode?: number; body?: string | { errors?: string[] } };
}

const FIRST_PAUSE_MS = 250;
const LONGEST_PAUSE_MS = 10_000;

/** Their pauses add up to 35 s or more, in which Vault has elected another active node. */
const ELECTION_RETRIES = 8;

/** For a Vault that is known to be there, so that any passing failure may be an election. `retries: 0` stands. */
export function outlastingElection(settings: VaultSettings): VaultSettings {
  return { ...settings, retries: settings.retries && Math.max(settings.retries, ELECTION_RETRIES) };
}

/** node-vault with verified TLS, a timeout, bounded retries and errors that are fit to print. */
export class Connection implements Requester {
  private readonly secrets = new Set<string>();

  private constructor(
    private readonly client: NodeVault.client,
    private readonly settings: VaultSettings,
  ) {}

  static async open(settings: VaultSettings, env: NodeJS.ProcessEnv): Promise<Connection> {
    const ca = vaultCaCertificate(env);
    const { default: nodeVault } = await import("node-vault");
    const client = nodeVault({
      endpoint: settings.address,
      // node-vault's own logger is turned off, because with DEBUG set it prints request bodies, secret IDs among
      // them.
      debug: () => {},
      // Without strictSSL any VAULT_SKIP_VERIFY, even "false", turns verification off.
      requestOptions: { ca, strictSSL: true, timeout: settings.timeoutSeconds * 1000 },
    });
    // These are set after construction, because node-vault fills empty options from the process's variables.
    Object.assign(client, { token: "", pathPrefix: "", namespace: vaultNamespace(settings, env) });
    return new Connection(client, settings);
  }

  useToken(token: string): void {
    this.client.token = token;
    this.conceal(token);
  }

  /** Keeps a value out of messages, should a proxy's error page echo the request. */
  conceal(secret: string): void {
    if (secret) this.secrets.add(secret);
  }

  read<T>(path: string): Promise<T> {
    return this.send(path, () => this.client.read(path)).then((answer) => this.json<T>(path, answer));
  }

  async readText(path: string): Promise<string> {
    return String(await this.send(path, () => this.client.read(path)));
  }

  /** All writes go through here: node-vault's token helpers drop fields and swap the client's own token. */
  write<T>(path: string, data: object): Promise<T> {
    return this.send(path, () => this.client.write(path, data)).then((answer) => this.json<T>(path, answer));
  }

  private send<T>(path: string, request: () => Promise<T>): Promise<T> {
    const attempt = (): Promise<T> =>
      request().catch((failure: RequestFailure) => Promise.reject(this.explain(path, failure)));
    return retry(attempt, {
      retries: outlastingElection(this.settings).retries,
      minTimeout: FIRST_PAUSE_MS,
      maxTimeout: LONGEST_PAUSE_MS,
      // The jitter spreads out the commands of nodes that were refused together.
      randomize: true,
      shouldRetry: ({ error, attemptNumber }) =>
        error instanceof VaultError &&
        error.transient &&
        (error.failure === "electing" || attemptNumber <= this.settings.retries),
    });
  }

  private json<T>(path: string, answer: unknown): T {
    if (answer && typeof answer !== "object") throw notVault(this.settings, path);
    return answer as T;
  }

  private explain(path: string, { code, message, request, response }: RequestFailure): VaultError {
    if (!response?.statusCode) {
      const silence = explainSilence(this.settings, code ?? "", this.printable(message));
      const isLost = silence.transient && request?._isRedirect;
      return isLost ? explainLostRedirect(this.settings, this.printable(message)) : silence;
    }
    const { statusCode, body } = response;
    const detail = typeof body === "string" ? body : [body?.errors].flat().join("; ");
    return explainStatus(this.settings, path, statusCode, this.printable(detail));
  }

  private printable(text = ""): string {
    return [...this.secrets]
      .reduce((rest, secret) => rest.replaceAll(secret, "[secret]"), text)
      .replace(/\d+ errors? occurred:\s*\* /, "")
      .replace(/\s+\* /g, ", ")
      .replace(/\s+/g, " ")
      .slice(0, 300)
      .replace(/[. ]+$/, "");
  }
}
