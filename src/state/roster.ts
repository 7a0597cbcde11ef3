import semver from "semver";
import { z } from "zod";
import { InputError, type Problem } from "../model/errors.js";
import { RENDERED_PARTS } from "../model/parts.js";
import { FORMAT, type Roster } from "../model/roster.js";
import { recordOfFormatOne } from "./format-1.js";
import { isPackedRoster, unpackRoster } from "./roster-text.js";

export const ROSTER_REMEDY =
  "Use the output of `pulumi stack output roster --json` or `drover plan --json`, unedited.";

const name = z.string().min(1);
const texts = z.record(z.string(), z.string());
const positive = z.int().min(1);
const version = z.string().refine((text) => text === "" || semver.valid(text) === text, "is not a version");

const nodeRef = z.object({
  name,
  fqdn: name,
  role: z.enum(["master", "worker"]),
  pool: name,
  address: z.ipv4("is not an IPv4 address"),
  serial: z.int().min(0),
});

const nodeRecord = nodeRef.extend({
  group: name,
  zone: z.string().optional(),
  cpus: positive,
  memoryMiB: positive,
  diskGiB: positive.optional(),
  index: positive,
  generation: positive,
  boot: texts,
  kubernetesVersion: version,
  settings: texts,
  fields: texts.optional(),
  rendered: z.partialRecord(z.enum(RENDERED_PARTS), z.string()).optional(),
  renewal: z.string().optional(),
  chores: texts.optional(),
  labels: texts,
  annotations: texts,
  taints: z.array(
    z.object({
      key: name,
      value: z.string().optional(),
      effect: z.enum(["NoSchedule", "PreferNoSchedule", "NoExecute"]),
    }),
  ),
});

const clusterRecord = z.object({
  identity: z.string().optional(),
  isInherited: z.literal(true).optional(),
  fixed: z.object({
    name,
    domain: name,
    subnet: name,
    podSubnet: name,
    serviceSubnet: name,
    clusterDomain: name.optional(),
    bootstrap: name,
    endpoint: name.optional(),
    externalEndpoint: name.optional(),
  }),
  dataPlace: texts.optional(),
  kubernetesVersion: version,
  nextSerial: z.int().min(0),
  requests: z.object({
    replace: texts,
    roll: texts,
    reboot: texts.optional(),
    patch: texts.optional(),
    renew: z.string().optional(),
    rebalance: z.string().optional(),
  }),
  spent: z.record(name, z.object({ values: z.array(name), upTo: name.optional() })).optional(),
  settings: texts,
  config: texts.optional(),
  userMounts: z.array(name),
  templates: texts,
  left: z.array(nodeRef),
  spares: z.array(z.int()).optional(),
  goFirst: z.array(z.int()).optional(),
  abandoned: z.array(nodeRef),
  scaling: z
    .record(
      name,
      z.object({
        count: z.int().min(0),
        configured: z.int().min(0),
        dropped: z.array(z.int()),
        at: z.iso.datetime().optional(),
      }),
    )
    .optional(),
});

const formatOneCluster = clusterRecord
  .omit({ left: true })
  .extend({ departed: z.array(nodeRef) })
  .transform(({ departed, ...rest }) => ({ ...rest, left: departed }));

const formatOneSchema: z.ZodType<Roster> = z
  .object({ format: z.literal(1), cluster: formatOneCluster, nodes: z.array(nodeRecord) })
  .transform(({ cluster, nodes }) => ({
    format: FORMAT,
    cluster,
    nodes: nodes.map((node) => recordOfFormatOne(node, cluster, nodes)),
  }));

const rosterSchema: z.ZodType<Roster> = z.object({
  format: positive,
  cluster: clusterRecord,
  nodes: z.array(nodeRecord),
});

function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null;
}

/**
 * Takes the `roster` output, all of a stack's outputs, or the JSON of `drover plan`. A roster that
 * can't be read is refused: planning as if there were none would make the cluster a second time.
 */
export function parseRoster(value: unknown, file?: string): Roster {
  let given = isObject(value) && !("format" in value) && "roster" in value ? value.roster : value;
  const refuse = (problems: Omit<Problem, "remedy">[], remedy: string = ROSTER_REMEDY): InputError =>
    new InputError(problems.slice(0, 5).map((problem) => ({ ...(file && { file }), ...problem, remedy })));

  try {
    if (isPackedRoster(given)) given = unpackRoster(given);
  } catch {
    throw refuse([{ message: "the roster's text is cut short or damaged" }]);
  }
  if (isObject(given) && typeof given.format === "number" && given.format > FORMAT) {
    const message = `the roster has format ${given.format}, from a newer drover; this one reads up to ${FORMAT}`;
    throw refuse([{ message }], "Upgrade drover.");
  }
  const { data, error } = (isObject(given) && given.format === 1 ? formatOneSchema : rosterSchema).safeParse(
    given,
  );
  if (!data) {
    throw refuse(
      error.issues.map(({ path, message }) => ({
        key: ["roster", ...path].join("."),
        message: `can't be read: ${message}`,
      })),
    );
  }
  for (const field of ["name", "address", "serial"] as const) {
    const seen = new Set<unknown>();
    const twin = data.nodes.find((node) => seen.size === seen.add(node[field]).size);
    if (twin) throw refuse([{ key: "roster.nodes", message: `two nodes have the ${field} ${twin[field]}` }]);
  }
  return data;
}
