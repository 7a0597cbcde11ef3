/** What a template's firewall must let through, for firewalld and for ufw. */

import { section } from "../model/json.js";
import { subnetsOf } from "../model/networks.js";
import type { Role, Spec } from "../model/spec.js";
import { flagsOf } from "./api-server.js";
import { lines, type NodeFile } from "./files.js";
import { isTunnelled, TUNNEL_PORT } from "./flannel.js";
import { API_PORT, METRICS_PORTS } from "./kubeadm.js";

interface Opening {
  protocol: "tcp" | "udp";
  /** One port, or `FIRST-LAST`. */
  ports: string;
  /** Left out: from anywhere. */
  from?: string;
}

/** Calico's BGP, Typha and VXLAN; Cilium's health check, Hubble, VXLAN and Geneve; and the WireGuard of both. */
const OTHER_NETWORKS = {
  tcp: ["179", "5473", "4240", "4244"],
  udp: ["4789", "8472", "6081", "51820", "51871"],
};
const VRRP = 112;
const IP_IN_IP = 4;

function openingsOf(spec: Spec, role: Role): Opening[] {
  const range = flagsOf(section(spec.kubeadm, "apiServer")).find(
    ({ name }) => name === "service-node-port-range",
  );
  const nodePorts = range?.value ?? "30000-32767";
  const among = (protocol: Opening["protocol"], list: string[]): Opening[] =>
    list.flatMap((ports) => subnetsOf(spec).map((from) => ({ protocol, ports, from })));
  return [
    { protocol: "tcp", ports: nodePorts },
    { protocol: "udp", ports: nodePorts },
    // The kubelet, and kube-proxy's health check, which load balancers call.
    ...among("tcp", ["10250"]),
    { protocol: "tcp", ports: "10256" },
    // MetalLB's speakers learn of each other's death there.
    ...(spec.loadBalancer ? [...among("tcp", ["7946"]), ...among("udp", ["7946"])] : []),
    ...(role === "master"
      ? [{ protocol: "tcp" as const, ports: `${API_PORT}` }, ...among("tcp", ["2379-2380"])]
      : []),
    ...(role === "master" && spec.metrics ? among("tcp", Object.values(METRICS_PORTS).map(String)) : []),
    ...(isTunnelled(spec) ? among("udp", [`${TUNNEL_PORT}`]) : []),
    ...(spec.podNetwork === "none"
      ? [...among("tcp", OTHER_NETWORKS.tcp), ...among("udp", OTHER_NETWORKS.udp)]
      : []),
  ];
}

function hasVrrp(spec: Spec, role: Role): boolean {
  return role === "master" && spec.endpoint !== undefined;
}

/**
 * Policies hold whatever zone the template has its cards in. The pod range is a zone of its own, as firewalld applies no
 * policy to traffic that stays within one zone.
 */
export function firewalldFiles(spec: Spec, role: Role): NodeFile[] {
  const source = (range?: string): string => (range ? `<source address="${range}"/>` : "");
  const policy = (name: string, egress: string, target: string, rules: string[] = []): NodeFile => ({
    path: `/etc/firewalld/policies/${name}.xml`,
    content: lines(
      `<policy target="${target}" priority="-100">`,
      `<ingress-zone name="ANY"/><egress-zone name="${egress}"/>`,
      ...rules.map((rule) => `<rule family="ipv4">${rule}<accept/></rule>`),
      "</policy>",
    ),
  });
  const protocols = [
    ...(hasVrrp(spec, role) ? [VRRP] : []),
    ...(spec.podNetwork === "none" ? [IP_IN_IP] : []),
  ];
  return [
    policy("drover-to-node", "HOST", "CONTINUE", [
      ...openingsOf(spec, role).map(
        ({ protocol, ports, from }) => `${source(from)}<port port="${ports}" protocol="${protocol}"/>`,
      ),
      ...protocols.flatMap((value) =>
        subnetsOf(spec).map((from) => `${source(from)}<protocol value="${value}"/>`),
      ),
    ]),
    policy("drover-to-pods", "drover-pods", "ACCEPT"),
    {
      path: "/etc/firewalld/zones/drover-pods.xml",
      content: lines(`<zone target="ACCEPT">${source(spec.podSubnet)}<forward/></zone>`),
    },
  ];
}

/** The arguments of one `ufw` command each. ufw knows no protocol numbers, so VRRP is let in by its multicast address. */
export function ufwRules(spec: Spec, role: Role): string[] {
  const { podSubnet } = spec;
  return [
    `allow from ${podSubnet}`,
    `route allow from ${podSubnet}`,
    `route allow to ${podSubnet}`,
    ...openingsOf(spec, role).map(
      ({ protocol, ports, from = "any" }) =>
        `allow proto ${protocol} from ${from} to any port ${ports.replace("-", ":")}`,
    ),
    ...(hasVrrp(spec, role) ? subnetsOf(spec).map((from) => `allow from ${from} to 224.0.0.18`) : []),
  ];
}
