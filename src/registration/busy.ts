import retry from "p-retry";
import { OperationError } from "../model/errors.js";
import { report } from "./progress.js";

const TRIES = 3;

/** kubeadm gives some of its requests 10 s and one try, which many joins at once or an etcd election can outlast. */
const BUSY =
  /error execution phase .*(Client\.Timeout exceeded|TLS handshake timeout|etcdserver: (request timed out|leader changed))/;

/** Repeats a join that failed only because the API was slow to answer. */
export function againIfBusy(node: string, join: () => Promise<void>): Promise<void> {
  const attempt = (number: number): Promise<void> => {
    if (number > 1) report(node, "warning", "the API was too slow for kubeadm, so the join starts again");
    return join();
  };
  return retry(attempt, {
    retries: TRIES - 1,
    minTimeout: 0,
    shouldRetry: ({ error }) => error instanceof OperationError && BUSY.test(error.message),
  });
}
