import type { Environment } from "../model/environment.js";
import { defaultOperatorPolicy } from "../model/vault-defaults.js";
import { firstHostOf } from "../plan/addresses.js";
import type { EnvironmentKeys } from "./schema/environment.js";

/** Keys that are not named here reach the Environment as they are. */
export function environmentOf(keys: EnvironmentKeys, defaultName: string): Environment {
  const {
    node: _,
    name,
    network,
    vaultAddress,
    vault,
    ssh,
    binariesUrl,
    runtimeUrl,
    proxy,
    registryMirrors,
    registryLogins = {},
    caCertificates,
    ntpServers,
    ...same
  } = keys;
  const { userCertTtl, hostCertTtl, nodeTokenTtl, timeout, ...vaultNames } = vault;
  const { keyType, ...login } = ssh;
  return {
    ...same,
    // Writing the default out is no edit.
    ssh: { ...login, ...(keyType === "ecdsa" && { keyType }) },
    name: name ?? defaultName,
    network: { ...network, gateway: network.gateway ?? firstHostOf(network.subnet) },
    vault: {
      ...vaultNames,
      operatorPolicy: vault.operatorPolicy ?? defaultOperatorPolicy(name ?? defaultName, keys.domain),
      address: vaultAddress,
      userCertSeconds: userCertTtl,
      hostCertSeconds: hostCertTtl,
      nodeTokenSeconds: nodeTokenTtl,
      timeoutSeconds: timeout,
    },
    supply: {
      binariesUrl,
      ...(runtimeUrl && { runtimeUrl }),
      ...((proxy?.http || proxy?.https) && { proxy }),
      registryMirrors,
      ...(Object.keys(registryLogins).length > 0 && { registryLogins }),
      caCertificates,
      ntpServers,
    },
  };
}
