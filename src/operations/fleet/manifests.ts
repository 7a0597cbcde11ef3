/** A fleet as the Stack objects of the Pulumi Kubernetes Operator, which runs each with the plain engine. */
import { existsSync } from "node:fs";
import { dirname, join, relative, sep } from "node:path";
import { isHostLabel } from "../../config/schema/names.js";
import { digestOf } from "../../model/digest.js";
import { InputError, type Problem } from "../../model/errors.js";
import { hasLogin } from "../../model/logins.js";
import type { KubeObject } from "../../model/objects.js";
import { type Fleet, type FleetMember, loadFleet } from "./file.js";
import { type Reference, referencesIn } from "./references.js";

export interface ManifestOptions {
  /** The URL of the git repository that holds the fleet file. */
  repo: string;
  backend: string;
  /** @default "main" */
  branch?: string;
  namespace?: string;
  /** Its keys become the variables of each run, and it holds each `fromEnv`. @default "drover" */
  secret?: string;
  /** @default "drover" */
  serviceAccount?: string;
}

/** A node mostly waits, and the engine's own default goes by the pod's CPUs. */
const PARALLEL = 32;

/** The operator makes longer names from it, such as those of a workspace's pod. */
const LONGEST_NAME = 40;

function objectName(fleet: Fleet, member: string): string {
  const plain = `${fleet.name}-${member}`;
  if (isHostLabel(plain) && plain.length <= LONGEST_NAME) return plain;
  const stem = plain
    .toLowerCase()
    .replace(/[^a-z0-9]+/g, "-")
    .replace(/^-/, "")
    .slice(0, LONGEST_NAME - 7);
  return `${stem}-${digestOf(plain).slice(0, 6)}`;
}

function repositoryAbove(folder: string): string | undefined {
  if (existsSync(join(folder, ".git"))) return folder;
  return dirname(folder) === folder ? undefined : repositoryAbove(dirname(folder));
}

function remedyFor(reference: Reference): string {
  if ("fromStack" in reference)
    return "Read that output in the program, with a StackReference, and keep `dependsOn`.";
  return "Put it in the stack's own file, with `pulumi config set --path --secret`, or make it a whole key with fromEnv.";
}

/** The operator takes a whole key from a Secret, and no value from another stack or a file. */
function configOf({ name, project, config }: FleetMember, secret: string, problems: Problem[]): object {
  const [plain, secrets]: [Record<string, unknown>, Record<string, object>] = [{}, {}];
  for (const [key, value] of Object.entries(config)) {
    const fullKey = key.includes(":") ? key : `${project}:${key}`;
    const [reference] = referencesIn({ [key]: value }, "", []);
    const at = `stacks.${name}.config.${key}`;
    if (reference && "fromEnv" in reference && Object.hasOwn(value as object, "fromEnv"))
      secrets[fullKey] = { type: "Secret", secret: { name: secret, key: reference.fromEnv } };
    else if (reference)
      problems.push({
        key: at,
        message: "has a reference that the operator can't follow",
        remedy: remedyFor(reference),
      });
    else if (typeof value === "object" && value !== null && !Array.isArray(value)) {
      const message =
        "is a map, which the fleet merges over the stack's own and the operator would put in its place";
      problems.push({ key: at, message, remedy: "Move it to the stack's own file." });
    } else plain[fullKey] = value;
  }
  return {
    ...(Object.keys(plain).length > 0 && { config: plain }),
    ...(Object.keys(secrets).length > 0 && { secretsRef: secrets }),
  };
}

/** Throws one InputError with all that the operator could not do as the fleet does. */
export function fleetManifests({ file }: { file?: string }, options: ManifestOptions): KubeObject[] {
  const { repo, backend, branch = "main", namespace, secret = "drover", serviceAccount = "drover" } = options;
  const fleet = loadFleet(file);
  const root = repositoryAbove(dirname(fleet.file));
  const problems: Problem[] = Object.entries({ repo, backend })
    .filter(
      ([, url]) => /:\/\/[^/]*:[^/]*@|[?&]\w*password=/i.test(url) || (/^http/.test(url) && hasLogin(url)),
    )
    .map(([key]) => ({
      key,
      message: "has a login, which the objects would show",
      remedy: "Put that in the Secret.",
    }));
  const objects = fleet.members.map((member): KubeObject => {
    const repoDir = relative(root ?? "/", member.dir).replaceAll(sep, "/");
    if (!root || /^\.\.(\/|$)/.test(repoDir)) {
      const remedy = "Keep the fleet file and its projects in one git repository.";
      problems.push({
        key: `stacks.${member.name}.dir`,
        message: "is in no repository of the fleet file",
        remedy,
      });
    }
    const prerequisites = member.dependsOn.map((name) => ({ name: objectName(fleet, name) }));
    const container = { name: "pulumi", envFrom: [{ secretRef: { name: secret } }] };
    return {
      apiVersion: "pulumi.com/v1",
      kind: "Stack",
      metadata: { name: objectName(fleet, member.name), ...(namespace && { namespace }) },
      spec: {
        stack: `organization/${member.id}`,
        backend,
        projectRepo: repo,
        branch,
        ...(repoDir && { repoDir }),
        serviceAccountName: serviceAccount,
        ...(prerequisites.length > 0 && { prerequisites }),
        ...configOf(member, secret, problems),
        // The plain engine learns of a vanished VM only from a refresh.
        refresh: true,
        updateTemplate: { spec: { parallel: PARALLEL } },
        workspaceTemplate: { spec: { podTemplate: { spec: { containers: [container] } } } },
      },
    };
  });
  if (problems.length > 0)
    throw new InputError(
      problems.map((each) => (each.key?.startsWith("stacks.") ? { file: fleet.file, ...each } : each)),
    );
  return objects;
}
