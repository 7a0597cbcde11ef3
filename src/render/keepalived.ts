import { digestOf } from "../model/digest.js";
import { toNumber } from "./address.js";
import { lines, type NodeFile } from "./files.js";

/** A VRRP router id. It differs for any two endpoints less than 255 addresses apart, and so throughout a /24. */
export function routerIdOf(endpoint: string): number {
  return (toNumber(endpoint) % 255) + 1;
}

/** Where SELinux lets keepalived run a script that reads the control plane's files. */
export const ENDPOINT_CHECK = "/usr/libexec/keepalived/drover-may-serve";

/**
 * A master may hold the endpoint only while it passes the check. Nobody takes the address from a
 * healthy holder, as every move breaks connections.
 */
export function keepalivedFile(
  endpoint: string,
  networkInterface: string,
  routerId = routerIdOf(endpoint),
): NodeFile {
  return {
    path: "/etc/keepalived/keepalived.conf",
    content: lines(
      "global_defs {",
      "  enable_script_security",
      "  script_user root",
      // When a split heals, the holder that stays must tell the clients that had learnt the other one's card.
      "  vrrp_higher_prio_send_advert true",
      "  vrrp_garp_master_refresh 10",
      "}",
      "vrrp_script api {",
      `  script "${ENDPOINT_CHECK}"`,
      "  interval 1",
      "  timeout 6",
      "  fall 3",
      "  rise 1",
      "  init_fail",
      "}",
      "vrrp_instance drover {",
      "  state BACKUP",
      "  nopreempt",
      `  interface ${networkInterface}`,
      `  virtual_router_id ${routerId}`,
      "  priority 100",
      "  advert_int 1",
      // This password is no secret. It only makes two clusters that share a router id ignore each other.
      "  authentication {",
      "    auth_type PASS",
      `    auth_pass ${digestOf(endpoint).slice(0, 8)}`,
      "  }",
      "  virtual_ipaddress {",
      `    ${endpoint}/32`,
      "  }",
      "  track_script {",
      "    api",
      "  }",
      "}",
    ),
  };
}
