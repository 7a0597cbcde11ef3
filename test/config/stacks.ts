import { stringify } from "yaml";
import { parseRoster, resolveSpec } from "../../src/config/index.js";
import { planStackFile } from "../../src/config/offline.js";
import type { Plan } from "../../src/model/plan.js";
import type { Roster } from "../../src/model/roster.js";
import type { Spec } from "../../src/model/spec.js";
import { ledgerOf, planCluster } from "../../src/plan/index.js";
import { SITE } from "../support/specs.js";
import { project } from "./project.js";

export type Keys = Record<string, unknown>;

/** An encrypted value. Its stand-in for a ciphertext is the secret in hex, after `nonce`. */
export const secure = (secret: string, nonce = "v1") => ({
  secure: `${nonce}:${Buffer.from(secret).toString("hex")}`,
});

/** The keys as Pulumi hands them to a program. */
function decrypted(keys: unknown): unknown {
  return JSON.parse(JSON.stringify(keys), (_, item) => {
    if (item === null) return "";
    return item?.secure ? Buffer.from(item.secure.split(":")[1], "hex").toString() : item;
  });
}

/** A stack file with the keys of `specWith`, and these over them. */
export function stackOf(
  cluster: Keys = {},
  env: Keys = {},
  files: Record<string, string> = {},
  head: Keys = {},
) {
  const size = "groups" in cluster ? {} : { nodes: 6 };
  const keys = {
    env: { ...SITE, ...env },
    cluster: { name: "prod", masters: 3, endpoint: "10.20.0.10", ...size, ...cluster },
  };
  const config = { "drover:env": keys.env, "drover:cluster": keys.cluster };
  const file = project(stringify({ ...head, config }, { nullStr: "" }), files);
  return {
    file,
    /** As `drover plan` does it. */
    plan: (roster?: Roster): Plan =>
      planStackFile(file, roster && parseRoster(JSON.parse(JSON.stringify(roster)))),
    /** As the program does it. */
    spec(): Spec {
      const secrets = Object.entries(config)
        .filter(([, value]) => JSON.stringify(value).includes('"secure"'))
        .map(([key, value]) => [key, JSON.stringify(decrypted(value))]);
      const stack = { file, project: "drover", secrets: Object.fromEntries(secrets) };
      return resolveSpec(decrypted(keys) as typeof keys, { file, stack });
    },
  };
}

export interface Applied extends Plan {
  spec?: Spec;
  ledger?: string[];
}

/** Plans as the program does, with what the state keeps beside the roster. */
export function apply(spec: Spec, last?: Pick<Applied, "roster" | "spec" | "ledger">): Applied {
  const ledger = ledgerOf(spec, last?.roster, last?.ledger);
  return { ...planCluster(spec, last?.roster, { ledger, applied: last?.spec }), spec, ledger };
}
