import { z } from "zod";
import { CLOUD_IMAGE_NAMES } from "../../model/spec.js";
import { SEALED } from "../../plan/fingerprint.js";
import { flag, integer } from "./amounts.js";
import { BadValue, key, mapKey, scalar } from "./kit.js";
import { certificate, hostLabel, imageName, matching, text } from "./names.js";
import { host, repositoryUrl } from "./network.js";
import { helmValues } from "./passthrough.js";

const PATH = String.raw`addons(/(?!\.\.?(/|$))[^/\\]+)+/?`;

const path = matching(
  "path",
  "a path in the project's addons folder, such as addons/ingress.yaml",
  new RegExp(`^${PATH}$`),
);
const chart = matching(
  "chart",
  "a chart's name, an oci:// reference, or a path such as addons/my-chart",
  new RegExp(`^(\\w[\\w.-]*|oci://\\S+|${PATH})$`),
);
const release = matching(
  "name",
  "up to 53 lower-case letters, digits and inner hyphens",
  /^[a-z0-9]([a-z0-9-]{0,51}[a-z0-9])?$/,
);
const exactVersion = matching("version", "an exact version such as 1.18.4", /^v?\d+\.\d+\.\d+([-+]\S+)?$/);

export const addonSchema = z.object({
  name: key(release, "Its name, and a chart's release name."),
  chart: key(
    chart.optional(),
    "A Helm chart: a name in `repo`, an `oci://` reference, or a folder or archive in `addons/`.",
  ),
  repo: key(repositoryUrl.optional(), "The chart's repository."),
  version: key(exactVersion.optional(), "The version of a chart that is downloaded."),
  namespace: key(hostLabel.optional(), "The release's namespace, made if absent. By default `default`."),
  valuesFiles: key(z.array(path).prefault([]), "Files of the chart's values. Later ones win."),
  values: key(helmValues.prefault({}), "Values over those of the files. They are kept as a secret."),
  manifests: key(z.array(path).prefault([]), "In place of a chart: YAML or JSON files, or folders."),
  podNetwork: key(flag.prefault(false), "It is the pod network, so the nodes are Ready once it runs."),
  wait: key(flag.prefault(true), "Wait up to `timeouts.ready` for its workloads."),
});

/** The CSI driver takes no other form. */
const user = scalar<string>({
  title: "text",
  expected: "a user with a domain, such as k8s@vsphere.local",
  read: (name) =>
    name === SEALED || /^([a-z0-9.-]+\\[\w.-]+|[\w.-]+@[a-z0-9.-]+)$/i.test(name) ? name : undefined,
});

/** It is never echoed. */
export const password = scalar<string>({
  title: "secret",
  expected: "a password, set with pulumi config set --path --secret",
  read(_, raw) {
    if (typeof raw === "string" && /^\P{Cc}+$/u.test(raw)) return raw;
    throw new BadValue("is not one line of text", "Set it with pulumi config set --path --secret.");
  },
});

const image = mapKey(
  (name) => CLOUD_IMAGE_NAMES.some((known) => known === name),
  `The images are ${CLOUD_IMAGE_NAMES.join(", ")}.`,
);

export const cloudProviderSchema = z.object({
  server: key(host, "vCenter, as the masters reach it."),
  port: key(integer(1, 65_535).prefault(443), "Its port."),
  user: key(user, "The drivers' own vCenter user."),
  password: key(password, "That user's password. Set it with `pulumi config set --path --secret`."),
  caCertificate: key(certificate.optional(), "The CA of vCenter's certificate."),
  insecure: key(flag.prefault(false), "Do not check vCenter's certificate."),
  csi: key(flag.prefault(true), "Install the CSI driver, and the default StorageClass `vsphere`."),
  storagePolicy: key(text.optional(), "The storage policy of that class's new volumes."),
  images: key(
    z.record(image, imageName).prefault({}),
    `In place of the usual images: ${CLOUD_IMAGE_NAMES.map((name) => `\`${name}\``).join(", ")}.`,
  ),
});
