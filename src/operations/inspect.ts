import { keysOf } from "../config/from-spec.js";
import type { ClusterConfig, EnvironmentConfig } from "../model/config-types.js";
import { hideLogins } from "../model/logins.js";
import type { ClusterOutputs } from "../model/outputs.js";
import type { Spec } from "../model/spec.js";
import { HIDDEN } from "./document.js";
import { RefusedError } from "./errors.js";
import type { RunOptions } from "./events.js";
import { Session } from "./session.js";
import type { StackTarget } from "./source.js";
import { requireCluster, requireStack } from "./state.js";

/** The stack's outputs, with the secret ones in the clear and named in `secrets`. */
export function outputs(
  target: StackTarget,
  options: RunOptions = {},
): Promise<{ values: ClusterOutputs; secrets: string[] }> {
  return Session.during(target, options, async (session) => {
    const { stack } = session.source;
    const state = requireStack(await session.readState(), stack);
    if (!state.outputs)
      throw new RefusedError(`the stack ${stack} has no outputs yet`, "Run `drover up` to its end.");
    return { values: state.outputs, secrets: state.secretOutputs };
  });
}

function withEachText(value: object, edit: (text: string) => string): object {
  return JSON.parse(JSON.stringify(value, (_, item) => (typeof item === "string" ? edit(item) : item)));
}

/** Pulumi does not say which values were secret, so the free-form keys, where they belong, are all hidden. */
export function withoutSecrets(spec: Spec): Spec {
  const hide = (value: object): object => withEachText(value, () => HIDDEN);
  const groups = spec.groups.map((group) => ({
    ...group,
    cloudInit: hide(group.cloudInit),
    kubelet: hide(group.kubelet),
  }));
  const addons = spec.addons.map((addon) => ({ ...addon, values: hide(addon.values) }));
  const cloudProvider = spec.cloudProvider && {
    ...spec.cloudProvider,
    user: HIDDEN,
    password: HIDDEN,
  };
  const { supply } = spec.environment;
  const hidden = {
    environment: {
      ...spec.environment,
      supply: { ...supply, registryLogins: supply.registryLogins && hide(supply.registryLogins) },
    },
    groups,
    addons,
    cloudProvider,
    backups: spec.backups?.secretKey
      ? { ...spec.backups, accessKey: HIDDEN, secretKey: HIDDEN }
      : spec.backups,
    kubeadm: hide(spec.kubeadm),
    kubeProxy: hide(spec.kubeProxy),
    oidc: spec.oidc && hide(spec.oidc),
    hooks: hide(spec.hooks),
    publicFields: undefined,
  };
  return withEachText({ ...spec, ...hidden }, hideLogins) as Spec;
}

/** The config of the last run, with every default filled in, as a target takes it. It needs no checkout. */
export function appliedConfig(
  target: StackTarget,
  options: RunOptions & { showSecrets?: boolean } = {},
): Promise<{ env: EnvironmentConfig; cluster: ClusterConfig }> {
  return Session.during(target, options, async (session) => {
    const cluster = requireCluster(await session.readState(), session.source.stack);
    return keysOf(options.showSecrets ? cluster.spec : withoutSecrets(cluster.spec));
  });
}
