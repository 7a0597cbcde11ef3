import { expect, test } from "vitest";
import { RESTART_PARTS } from "../../src/model/parts.js";
import type { HostState } from "../../src/registration/inspect.js";
import { controlPlaneMark, type Job, wantedMarks } from "../../src/registration/job.js";
import { isApplied, mirrorsNeedRestart } from "../../src/registration/parts/index.js";
import { rosterWith, specWith } from "../support/specs.js";

type Keys = Record<string, unknown>;

function masterWith(keys: Keys, state: Partial<HostState> = {}, env: Keys = {}): Job {
  const roster = rosterWith(keys, env);
  const briefing = { spec: specWith(keys, env), roster, work: [] };
  return { briefing, record: roster.nodes[0], state: { memoryKiB: 2 ** 22, onTrial: [], ...state } } as Job;
}

/** The parts that look out of date on a master that was given `before`, with `marks` over those of today's drover. */
function due(
  before: Keys,
  after: Keys,
  marks: HostState["applied"] = {},
  state: Partial<HostState> = {},
): string[] {
  const job = masterWith(after, { applied: { ...wantedMarks(masterWith(before)), ...marks }, ...state });
  return RESTART_PARTS.filter((part) => !isApplied(job, part));
}

const REPOSITORY = { imageRepository: "images.test" };

test("imageRepository concerns the runtime, both when it comes and when it goes", () => {
  expect(due(REPOSITORY, REPOSITORY)).toEqual([]);
  expect(due({}, REPOSITORY)).toEqual(["runtime", "controlPlane", "etcd"]);
  expect(due(REPOSITORY, {})).toEqual(["runtime", "controlPlane", "etcd"]);
});

test("containerd follows a new minor version, unless that brings the same programs and sandbox image", () => {
  const at = (kubernetesVersion: string) => ({ kubernetesVersion });
  expect(due(at("1.35.4"), at("1.36.8"))).toEqual(["version", "runtime"]);
  expect(due(at("1.36.3"), at("1.36.8"))).toEqual(["version"]);
});

test("a mark that holds certSANs in another order holds until a name changes", () => {
  const keys = { certSANs: ["b.test", "a.test"] };
  const certSANs = ["127.0.0.1", ...keys.certSANs];
  const { briefing, record } = masterWith(keys);
  const older = { "control-plane": controlPlaneMark(briefing.spec, record.kubernetesVersion, certSANs) };
  expect(due(keys, keys, older)).toEqual([]);
  expect(due(keys, { certSANs: ["a.test", "b.test"] }, older, { certSANs })).toEqual([]);
  expect(due(keys, { certSANs: ["a.test"] }, older, { certSANs })).toEqual(["controlPlane"]);
});

test("a renewal that was cut off stays due when its request is taken back", () => {
  expect(due({}, {}, {}, { onTrial: ["control-plane"] })).toEqual(["certificates"]);
});

test("mirrors take a restart only where containerd does not look for them", () => {
  const env = { registryMirrors: { "ghcr.io": "https://mirror.test" } };
  expect(mirrorsNeedRestart(masterWith({}, { readsMirrors: false }, env))).toBe(true);
  expect(mirrorsNeedRestart(masterWith({}, { readsMirrors: true }, env))).toBe(false);
  expect(mirrorsNeedRestart(masterWith({}, { readsMirrors: false }))).toBe(false);
});
