/** All that a new Cluster reaches other than by the resources and calls that Pulumi's mocks see. `drover/testing` puts its own in their place. */
import { ObjectApi } from "../clients/kubernetes/object-api.js";
import { readCaKeys } from "../clients/vault/index.js";
import { writeBriefing } from "../registration/briefing.js";
import { sweepCopiesOf } from "./kubeconfig-copies.js";
import { readOwnStack } from "./stack-state.js";
import { keepLogin } from "./vault-login.js";

export const outside = {
  readOwnStack,
  readCaKeys,
  keepLogin,
  writeBriefing,
  sweepCopiesOf,
  openApi: (kubeconfig: string): Promise<ObjectApi> => ObjectApi.open(kubeconfig),
};
