import { section } from "../model/json.js";
import type { JsonObject, Oidc, Spec } from "../model/spec.js";
import type { NodeFile } from "./files.js";

const FOLDER = "/etc/kubernetes/drover";
export const AUDIT_LOGS = "/var/log/kubernetes/audit";

/**
 * The audit log records who changed what and who read Secrets. It leaves out the control plane's heartbeats, which
 * would drown that.
 */
const AUDIT_POLICY: JsonObject = {
  apiVersion: "audit.k8s.io/v1",
  kind: "Policy",
  omitStages: ["RequestReceived"],
  rules: [
    {
      level: "None",
      resources: [
        { group: "coordination.k8s.io", resources: ["leases"] },
        { group: "", resources: ["events", "nodes/status", "pods/status"] },
        { group: "events.k8s.io" },
      ],
    },
    {
      level: "Metadata",
      resources: [{ group: "", resources: ["secrets", "pods/exec", "pods/attach", "pods/portforward"] }],
    },
    { level: "Metadata", verbs: ["create", "update", "patch", "delete", "deletecollection"] },
  ],
};

export type Flag = { name: string; value: string };

/** A component's `extraArgs`. The config has been checked to hold kubeadm's list. */
export function flagsOf(component: JsonObject): Flag[] {
  return (component.extraArgs ?? []) as Flag[];
}

/** The user's flags that take the place of drover's authentication file. */
export function loginFlagsOf(apiServer: JsonObject): string[] {
  return flagsOf(apiServer)
    .map(({ name }) => name)
    .filter((name) => name.startsWith("oidc-") || name === "authentication-config");
}

/** As with the API server's own flag, this `usernamePrefix` asks for none. */
export const NO_PREFIX = "-";

/** Kubernetes and kubeadm give rights to these names, such as system:masters and kubeadm:cluster-admins. */
const RESERVED_NAME_RULES: JsonObject[] = [
  {
    expression: "!user.username.startsWith('system:')",
    message: "a user's name must not start with system:",
  },
  {
    expression: "user.groups.all(group, !group.startsWith('system:') && !group.startsWith('kubeadm:'))",
    message: "a group's name must not start with system: or kubeadm:",
  },
];

function authenticator(oidc: Oidc): JsonObject {
  const claim = oidc.usernameClaim ?? "sub";
  return {
    issuer: {
      url: oidc.issuerUrl,
      audiences: [oidc.clientId],
      ...(oidc.caCertificate && { certificateAuthority: oidc.caCertificate }),
    },
    claimMappings: {
      username: { claim, prefix: oidc.usernamePrefix ?? (claim === "email" ? "" : `${oidc.issuerUrl}#`) },
      ...(oidc.groupsClaim && { groups: { claim: oidc.groupsClaim, prefix: oidc.groupsPrefix ?? "" } }),
    },
  };
}

function withNameRules(oidc: Oidc): JsonObject {
  const usernamePrefix = oidc.usernamePrefix === NO_PREFIX ? "" : oidc.usernamePrefix;
  return { ...authenticator({ ...oidc, usernamePrefix }), userValidationRules: RESERVED_NAME_RULES };
}

interface ApiServerDefaults {
  flags: Record<string, string>;
  volumes: JsonObject[];
  files: NodeFile[];
  /**
   * The content whose change needs a restart: `files` without the rules on names, which a running API server reloads.
   */
  restartFiles: NodeFile[];
}

/** drover's secure defaults for the API server, and the files that they name. */
export function apiServerDefaults(spec: Spec, version: string): ApiServerDefaults {
  const own = flagsOf(section(spec.kubeadm, "apiServer")).map(({ name }) => name);
  // kubeadm's probes and keepalived call the health paths with no login. 1.31 can't tell paths apart.
  const limitAnonymous = !version.startsWith("1.31.") && !own.includes("anonymous-auth");
  const authentication = (jwt: JsonObject[]): JsonObject => ({
    apiVersion: "apiserver.config.k8s.io/v1beta1",
    kind: "AuthenticationConfiguration",
    jwt,
    ...(limitAnonymous && {
      anonymous: { enabled: true, conditions: ["/livez", "/readyz", "/healthz"].map((path) => ({ path })) },
    }),
  });
  const files = (jwt: JsonObject[]): NodeFile[] => [
    { path: `${FOLDER}/audit-policy.json`, content: JSON.stringify(AUDIT_POLICY) },
    { path: `${FOLDER}/authentication.json`, content: JSON.stringify(authentication(jwt)) },
  ];
  const issuers = spec.oidc ? [spec.oidc] : [];
  const mounted = (section(spec.kubeadm, "apiServer").extraVolumes ?? []) as JsonObject[];
  const logs = {
    name: "drover-audit",
    hostPath: AUDIT_LOGS,
    mountPath: AUDIT_LOGS,
    pathType: "DirectoryOrCreate",
  };
  return {
    flags: {
      profiling: "false",
      // Without this flag, a restart waits for the connections that the endpoint left behind when it moved.
      "shutdown-send-retry-after": "true",
      "encryption-provider-config": "/etc/kubernetes/pki/encryption.yaml",
      "audit-policy-file": `${FOLDER}/audit-policy.json`,
      "audit-log-path": `${AUDIT_LOGS}/audit.log`,
      "audit-log-maxage": "30",
      "audit-log-maxbackup": "10",
      "audit-log-maxsize": "100",
      // The API server refuses --oidc-* flags beside this file.
      ...(!own.some((name) => name.startsWith("oidc-")) && {
        "authentication-config": `${FOLDER}/authentication.json`,
      }),
    },
    volumes: [
      { name: "drover", hostPath: FOLDER, mountPath: FOLDER, readOnly: true, pathType: "DirectoryOrCreate" },
      // A pod can't have two volumes at one path.
      ...(mounted.some(({ mountPath }) => mountPath === AUDIT_LOGS) ? [] : [logs]),
    ],
    files: files(issuers.map(withNameRules)),
    restartFiles: files(issuers.map(authenticator)),
  };
}
