import { connect } from "node:net";
import { parse } from "yaml";
import { OperationError } from "../../model/errors.js";
import { ApiChannel, refusalIn } from "./channel.js";

/** Reads from a cluster's API, by whatever way. */
export interface ApiReader {
  get<T>(path: string): Promise<T>;
}

export async function listOf<T>(api: ApiReader, path: string): Promise<T[]> {
  return (await api.get<{ items: T[] }>(path)).items;
}

const PATIENCE_SECONDS = 10;

/** Reads with the stack's own kubeconfig, so it needs neither Vault nor SSH. */
export function readerOf(kubeconfig: string): ApiReader {
  const { clusters, users } = parse(kubeconfig);
  const [{ cluster }, { user }] = [clusters[0], users[0]];
  const { hostname: host, port } = new URL(cluster.server);
  const credentials = {
    ca: atob(cluster["certificate-authority-data"]),
    cert: atob(user["client-certificate-data"]),
    key: atob(user["client-key-data"]),
  };
  return {
    async get(path) {
      const channel = new ApiChannel({ host, credentials, dial: () => connect(Number(port || 443), host) });
      const answer = await channel
        .call("GET", path, undefined, PATIENCE_SECONDS)
        .finally(() => channel.close());
      if (answer.status !== 200) throw new OperationError(`GET ${path} failed: ${refusalIn(answer)}`);
      return JSON.parse(answer.text);
    },
  };
}
