import { posix } from "node:path";
import { z } from "zod";
import type { PassedOn } from "../../model/passed-on.js";
import type { Json, JsonObject } from "../../model/spec.js";
import { SEALED } from "../../plan/fingerprint.js";
import { AUDIT_LOGS } from "../../render/api-server.js";
import { isMap } from "../spelling.js";
import { shown, traits } from "./kit.js";
import * as relied from "./relied-on.js";

type Passthrough = z.ZodType<JsonObject, JsonObject>;
type Path = (string | number)[];
type Complain = (path: Path, message: string, remedy: string) => void;

/** Fields that go to another program. `reliances` are by the field's path. */
function passthrough(
  reliances: Record<string, relied.Reliance>,
  check?: (fields: JsonObject, complain: Complain) => void,
): Passthrough {
  return z
    .custom<JsonObject>()
    .superRefine((fields, context) => {
      const complain: Complain = (path, message, remedy) =>
        context.addIssue({ code: "custom", path, message, params: { remedy } });
      if (!isMap(fields)) return complain([], `is ${shown(fields)}, not a map`, "Write its fields as keys.");
      for (const [field, reliance] of Object.entries(reliances)) {
        const path = field.split(".");
        if (breaks(reliance, valueAt(fields, path))) complain(path, reliance.message, reliance.remedy);
      }
      check?.(fields, complain);
    })
    .meta({ title: "map", type: "object" });
}

/** A secret is judged once Pulumi has decrypted it. */
function breaks({ allows }: relied.Reliance, value: Json | undefined): boolean {
  return value !== undefined && !(allows && (value === SEALED || allows(String(value))));
}

function valueAt(fields: Json | undefined, path: string[]): Json | undefined {
  return path.reduce((value, step) => (isMap(value) ? (value[step] as Json) : undefined), fields);
}

/** The items of one of kubeadm's lists, which have their types by now. */
function listAt(fields: JsonObject, key: string): [Path, Record<string, string | undefined>][] {
  const path = key.split(".");
  const items = (valueAt(fields, path) ?? []) as Record<string, string>[];
  return items.map((item, place) => [[...path, place], item]);
}

/** kubeadm puts the dashes before a flag's name itself. */
function withoutDashes(fields: JsonObject): JsonObject {
  const copy = structuredClone(fields);
  for (const [, flag] of Object.keys(relied.FLAGS).flatMap((part) => listAt(copy, `${part}.extraArgs`)))
    flag.name &&= flag.name.replace(/^-+/, "");
  return copy;
}

function checkComponents(given: JsonObject, complain: Complain): void {
  const fields = withoutDashes(given);
  for (const part of Object.keys(relied.FLAGS)) {
    for (const [path, { name, value }] of listAt(fields, `${part}.extraArgs`)) {
      if (!name || value === undefined || /[=\s]/.test(name)) {
        complain(
          path,
          "needs a name and a value",
          'Write them apart, such as {name: audit-log-maxage, value: "30"}.',
        );
        continue;
      }
      const reliance = relianceOn(part, name);
      if (reliance && breaks(reliance, value)) complain(path, `${name} ${reliance.message}`, reliance.remedy);
    }
    if (part === "etcd.local") continue;
    const volumes = listAt(fields, `${part}.extraVolumes`);
    for (const [place, [path, volume]] of volumes.entries()) {
      checkVolume(volume, path, complain);
      // kubeadm keeps the last volume of a name, and a pod can't have two at one path.
      const twice = ["name", "mountPath"].find((key) =>
        volumes.slice(0, place).some(([, other]) => other[key] === volume[key]),
      );
      if (twice) complain(path, `has the ${twice} of an earlier volume`, "Give each its own.");
    }
  }
  for (const [path, { name = "" }] of listAt(fields, "etcd.local.extraEnvs")) {
    const flag = name
      .replace(/^ETCD_/, "")
      .toLowerCase()
      .replaceAll("_", "-");
    if (name.startsWith("ETCD_") && (relianceOn("etcd.local", flag) || /^(data|wal)-dir$/.test(flag)))
      complain(
        path,
        `${name} stands for a flag that drover has to know`,
        `Write it in extraArgs, as ${flag}.`,
      );
  }
}

/** Kubernetes' programs read an underscore in a flag's name as a hyphen. */
function relianceOn(part: string, flag: string): relied.Reliance | undefined {
  return new Map(Object.entries(relied.FLAGS[part] ?? {})).get(flag.replaceAll("_", "-"));
}

function checkVolume(volume: Record<string, string | undefined>, path: Path, complain: Complain): void {
  const { name, hostPath, mountPath, readOnly } = volume;
  const folder = posix.resolve("/", mountPath ?? "");
  if (!name || !hostPath || !mountPath)
    complain(path, "needs a name, a hostPath and a mountPath", "Add what is missing.");
  else if (relied.VOLUME_NAMES.includes(name))
    complain(path, `would take the place of the pod's own volume ${name}`, "Give it another name.");
  else if (relied.MOUNT_PATHS.includes(folder))
    complain(path, `would hide the pod's own ${folder}`, "Take it out: that folder is mounted already.");
  else if (folder === AUDIT_LOGS && readOnly)
    complain(path, "would keep the API server from writing its audit log", "Take readOnly out.");
}

/** The lists in which drover has entries of its own. */
const JOINED = ["users", "write_files", "ssh_genkeytypes"];

/** cloud-init takes any keys, as its modules differ by version and distribution. */
function checkCloudConfig(fields: JsonObject, complain: Complain): void {
  for (const key of JOINED) {
    if (fields[key] !== undefined && fields[key] !== "" && !Array.isArray(fields[key]))
      complain([key], "is not a list, so it can't be joined with drover's entries", "Write a list.");
  }
  const files = Array.isArray(fields.write_files) ? fields.write_files : [];
  for (const [place, file] of files.entries()) {
    const { path, content, append, encoding } = isMap(file) ? file : ({} as JsonObject);
    const refuse = (message: string, remedy: string): void =>
      complain(["write_files", place], message, remedy);
    const whole = typeof path === "string" ? posix.resolve("/", path) : undefined;
    const dropsInclude =
      content !== SEALED && !/^\s*Include\s+(\/etc\/ssh\/)?sshd_config\.d\//im.test(String(content));
    if (!whole) refuse("has no path", "Add it.");
    else if (relied.OWN_FILES.test(whole))
      refuse("would write one of drover's own files", "Choose another path.");
    else if (whole === "/etc/ssh/sshd_config" && !append && !encoding && dropsInclude)
      refuse(
        "would keep sshd from reading drover's settings",
        "Write a file in /etc/ssh/sshd_config.d instead.",
      );
  }
}

function passedOn(kind: PassedOn, schema: Passthrough): Passthrough {
  traits.add(schema as z.ZodType, { dropsNulls: true, passedOn: kind });
  return schema;
}

export const kubeadmFields = passedOn(
  "kubeadm",
  passthrough(relied.KUBEADM, checkComponents).overwrite((fields) =>
    isMap(fields) ? withoutDashes(fields) : fields,
  ),
);
export const kubeletFields = passedOn("kubelet", passthrough(relied.KUBELET));
export const kubeProxyFields = passedOn("kubeProxy", passthrough(relied.KUBE_PROXY));

export const cloudConfig = passthrough(relied.CLOUD_INIT, checkCloudConfig).overwrite((fields) =>
  // Where there is no stack file to ask, Pulumi's empty text may be a key with no value.
  isMap(fields)
    ? Object.fromEntries(
        Object.entries(fields).filter(([key, value]) => value !== "" || !JOINED.includes(key)),
      )
    : fields,
);
traits.add(cloudConfig as z.ZodType, { dropsNulls: true });

/** To Helm, a null takes one of the chart's defaults away. */
export const helmValues = passthrough({});
