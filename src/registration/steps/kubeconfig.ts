import { parse, stringify } from "yaml";
import type { KubeconfigInput } from "../../model/steps.js";
import { Access } from "../access.js";
import type { Briefing } from "../briefing.js";
import { ControlPlane } from "../control-plane.js";

/** A master's admin credentials, under the cluster's name so that the file merges with others. */
export function kubeconfig({ server }: KubeconfigInput, { contact, spec }: Briefing): Promise<string> {
  return Access.during(contact, async (access) => {
    const { host } = await ControlPlane.find(access);
    const admin = parse(
      await host.run("reading admin.conf", ["cat", "/etc/kubernetes/admin.conf"], { seconds: 30 }),
    );
    const { name } = spec;
    const user = `${name}-admin`;
    return stringify({
      apiVersion: "v1",
      kind: "Config",
      clusters: [{ name, cluster: { ...admin.clusters[0].cluster, server } }],
      users: [{ name: user, user: admin.users[0].user }],
      contexts: [{ name, context: { cluster: name, user } }],
      "current-context": name,
    });
  });
}
