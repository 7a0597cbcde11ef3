/** The site's own servers, as far as the config gives them by address. */
import ipaddr from "ipaddr.js";
import type { Problem } from "../model/errors.js";
import type { Spec } from "../model/spec.js";
import { blockOf, isIn, toNumber } from "./addresses.js";

interface Server {
  key: string;
  address: string;
}

export function siteServers({ environment, externalEndpoint, oidc, cloudProvider }: Spec): Server[] {
  const { network, supply, vault, ssh } = environment;
  const places: Record<string, (string | undefined)[]> = {
    "env.network.dnsServers": network.dnsServers,
    "env.ntpServers": supply.ntpServers,
    "env.vaultAddress": [vault.address],
    "env.binariesUrl": [supply.binariesUrl],
    "env.proxy": [supply.proxy?.http, supply.proxy?.https],
    "env.registryMirrors": Object.values(supply.registryMirrors).flat(),
    "env.ssh.jumpHost": [ssh.jumpHost],
    "cluster.externalEndpoint": [externalEndpoint],
    "cluster.oidc.issuerUrl": [oidc?.issuerUrl],
    "cluster.cloudProvider.server": [cloudProvider?.server],
  };
  return Object.entries(places).flatMap(([key, texts]) =>
    texts.flatMap((text) => {
      const address = /^(?:\w+:\/\/)?(?:[^/]*@)?([\d.]+)(?:[:/]|$)/.exec(text ?? "")?.[1];
      return address && ipaddr.IPv4.isValidFourPartDecimal(address) ? [{ key, address }] : [];
    }),
  );
}

/**
 * The cluster's own routes hide a server that lies in its pod or Service range. A living cluster can't change those, so a
 * server that it has run with gives only a warning.
 */
export function shadowedServers(
  spec: Spec,
  hasCluster: boolean,
  applied: Spec | undefined,
): { refusals: Problem[]; warnings: string[] } {
  const known = siteServers(applied ?? spec).map(({ address }) => address);
  const found = (spec.bootstrap === "none" ? [] : siteServers(spec)).flatMap(({ key, address }) =>
    (["podSubnet", "serviceSubnet"] as const).flatMap((range) => {
      const { first, last } = blockOf(spec[range]);
      const message = `${address} lies in ${range}, ${spec[range]}, where a pod or Service would hide it`;
      const remedy = hasCluster
        ? `Give the server an address outside ${range}, which can't change.`
        : `Choose another ${range}. It can't be changed once the cluster exists.`;
      const isBorne = hasCluster && known.includes(address);
      return isIn([first, last], toNumber(address)) ? [{ isBorne, problem: { key, message, remedy } }] : [];
    }),
  );
  return {
    refusals: found.filter(({ isBorne }) => !isBorne).map(({ problem }) => problem),
    warnings: found
      .filter(({ isBorne }) => isBorne)
      .map(({ problem }) => `${problem.key}: ${problem.message}. ${problem.remedy}`),
  };
}
