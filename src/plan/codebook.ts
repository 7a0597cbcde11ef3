import type { Boot, NodeRecord, Roster } from "../model/roster.js";
import type { Spec } from "../model/spec.js";
import { digestedSettingsOf, guardedDigest, type Setting, slowDigest } from "./config-record.js";
import { digest, type Fingerprints, holdsSealed, inUse } from "./fingerprint.js";
import { configKeyOf, KEYS } from "./keys.js";
import { ETCD, NO_NODE } from "./settings.js";

/** The keys that may hold a secret, by the name of their fingerprint. */
const SECRET_KEYS = new Map(
  KEYS.filter(({ secret, fingerprint }) => secret && fingerprint).map((key) => [
    key.storedAs ?? key.name,
    key,
  ]),
);

/** The config key of the setting that a fingerprint is the digest of, if that may hold a secret. */
function secretSettingOf(name: string, group: string): string | undefined {
  const key = SECRET_KEYS.get(name);
  if (key) return configKeyOf(key, { ...NO_NODE, group });
  return name === ETCD ? ETCD : undefined;
}

function isPlain(fingerprint: string | undefined): fingerprint is string {
  return fingerprint?.startsWith("sha256:") ?? false;
}

/**
 * The plain digest of every value with a secret that the cluster has had. It is kept as a Pulumi secret,
 * and only grows. Release 0.1.0 recorded each VM's `cloudInit` by its plain digest, so those join it.
 */
export function ledgerOf(spec: Spec, previous: Roster | undefined, earlier: string[] = []): string[] {
  const today = [...digestedSettingsOf(spec)]
    .filter(([name, { key }]) => spec.secrets?.sealed[name] && (name === ETCD || key?.fingerprint))
    .map(([, { value }]) => digest(value));
  const cloned = previous?.nodes.map(({ boot }) => boot.cloudInit) ?? [];
  return [...new Set([...earlier, ...today, ...cloned].filter(isPlain))];
}

/**
 * Planning compares plain digests, but a roster is public, and a password can be guessed from a plain digest.
 * This translates between the two. A roster spells a setting
 *
 * - `secret:N:REST` if it holds a secret. N is its place in the ledger, and says nothing of the secret.
 *   REST is a digest of all else in it, by which a plan that has no ledger sees an edit;
 * - `scrypt:DIGEST` if it is written in the clear and might hold a password all the same;
 * - by its plain digest otherwise.
 */
export class Codebook {
  readonly #settings: Map<string, Setting>;
  readonly #applied?: { codebook: Codebook; inEffect: Map<string, Setting> };

  /**
   * Only the program has the `ledger`, which must be `ledgerOf` this spec. `applied` is the last good run's spec, as it was
   * written and without the settings that did nothing.
   */
  constructor(
    private readonly spec: Spec,
    private readonly ledger?: string[],
    applied?: { spec: Spec; inEffect: Spec },
  ) {
    this.#settings = digestedSettingsOf(spec);
    this.#applied = applied && {
      codebook: new Codebook(applied.spec, ledger),
      inEffect: digestedSettingsOf(applied.inEffect),
    };
  }

  /** The roster with today's plain digest for each fingerprint that stands for today's value. */
  reveal(roster: Roster): Roster {
    const isOfFirstRelease = roster.cluster.config === undefined;
    return translated(roster, (key, stored) => {
      const today = digest(this.#settings.get(key)?.value);
      return this.#hasSameEffect(key, stored, today, isOfFirstRelease)
        ? (today ?? "")
        : this.#read(key, stored, isOfFirstRelease);
    });
  }

  /** Whether `stored` stands for the applied value, and that differs from today's only by settings that did nothing. */
  #hasSameEffect(key: string, stored: string, today: string | undefined, isOfFirstRelease: boolean): boolean {
    if (!this.#applied) return false;
    const { codebook, inEffect } = this.#applied;
    const written = digest(codebook.#settings.get(key)?.value);
    if (written === today || digest(inEffect.get(key)?.value) !== today) return false;
    return codebook.#read(key, stored, isOfFirstRelease) === written;
  }

  #read(key: string, stored: string, isOfFirstRelease: boolean): string {
    const value = this.#settings.get(key)?.value;
    const today = digest(value);
    if (today === undefined) return stored;
    // This is what that release's `drover plan --json` wrote for a setting with an encrypted value.
    if (isOfFirstRelease && stored === "<secure>") return today;
    const [kind, first = "", rest] = stored.split(":");
    if (kind === "scrypt") return first === slowDigest(this.spec, today) ? today : stored;
    if (kind === "secret") {
      const isSame = this.ledger
        ? this.ledger[Number(first)] === today
        : rest === this.spec.secrets?.sealed[key];
      return isSame ? today : stored;
    }
    // Release 0.1.0 digested the secret with the rest, so that without the secret neither can be compared.
    return holdsSealed(value) && (isOfFirstRelease || key.endsWith(".cloudInit")) ? today : stored;
  }

  conceal(roster: Roster): Roster {
    return translated(roster, (key, fingerprint) => this.#spell(key, fingerprint));
  }

  concealBoot(boot: Boot, group: string): Boot {
    return translatedIn(boot, group, (key, fingerprint) => this.#spell(key, fingerprint));
  }

  #spell(key: string, fingerprint: string): string {
    if (!isPlain(fingerprint)) return fingerprint;
    const { spec, ledger } = this;
    const value = this.#settings.get(key)?.value;
    const place = ledger?.indexOf(fingerprint) ?? "";
    if (fingerprint !== digest(value)) {
      return ledger ? `secret:${place}:` : `scrypt:${slowDigest(spec, fingerprint)}`;
    }
    const rest = spec.secrets?.sealed[key];
    if (rest && (ledger || holdsSealed(value))) return `secret:${place}:${rest}`;
    return guardedDigest(spec, this.#settings.get(key) ?? { value }) ?? fingerprint;
  }
}

type Translate = (configKey: string, fingerprint: string) => string;

function translatedIn(values: Fingerprints, group: string, translate: Translate): Fingerprints {
  const entries = Object.entries(values).map(([name, fingerprint]) => {
    const key = secretSettingOf(name, group);
    return [name, key ? translate(key, fingerprint) : fingerprint];
  });
  return inUse(Object.fromEntries(entries));
}

function translated({ format, cluster, nodes }: Roster, translateOne: Translate): Roster {
  // A group's nodes share their fingerprints, and there may be thousands.
  const done = new Map<string, string>();
  const translate: Translate = (key, fingerprint) => {
    const result = done.get(`${key} ${fingerprint}`) ?? translateOne(key, fingerprint);
    done.set(`${key} ${fingerprint}`, result);
    return result;
  };
  const ofNode = (node: NodeRecord): NodeRecord => ({
    ...node,
    boot: translatedIn(node.boot, node.group, translate),
    settings: translatedIn(node.settings, node.group, translate),
  });
  const settings = translatedIn(cluster.settings, "", translate);
  return { format, cluster: { ...cluster, settings }, nodes: nodes.map(ofNode) };
}
