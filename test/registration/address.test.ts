import { beforeEach, expect, it, vi } from "vitest";
import { drain } from "../../src/registration/steps/drain.js";
import { type Keys, plan } from "../plan/planning.js";
import { rosterWith, specWith } from "../support/specs.js";

// A stand-in for the network, on which only these addresses answer.
const answering = vi.hoisted(() => new Set<string>());
vi.mock("../../src/clients/probe.js", () => ({ addressAnswers: async (address) => answering.has(address) }));
beforeEach(() => answering.clear());

/** Runs each node's drain command, and gives the errors by node. */
async function refusals(keys: Keys, { roster, work }) {
  const briefing = { spec: specWith(keys), roster, work, contact: { ssh: {} } };
  const refused: Record<string, string> = {};
  for (const node of roster.nodes)
    await drain({ node }, briefing).catch(({ message }) => (refused[node.name] = message));
  return refused;
}

it("refuses a new cluster's endpoint only for the nodes that are cloned before its master could hold it", async () => {
  answering.add("10.20.0.10");
  const keys = { parallelism: 4 };
  const refused = await refusals(keys, plan(undefined, keys));
  expect(Object.keys(refused)).toEqual(["prod-m01", "prod-m02", "prod-m03", "prod-w01"]);
  for (const message of Object.values(refused)) expect(message).toContain("10.20.0.10 already answers");
});

it("refuses a new node's address that answers, and bears those of the living nodes and the endpoint", async () => {
  const grown = plan(rosterWith(), { nodes: 8 });
  for (const { name, address } of grown.roster.nodes) if (name !== "prod-w05") answering.add(address);
  answering.add("10.20.0.10");
  expect(await refusals({ nodes: 8 }, grown)).toEqual({
    "prod-w04": expect.stringMatching(/^10.20.0.44 already answers.*\n.*networkOffset/),
  });
});

it("does not clone a VM again that vCenter no longer shows, while its address answers", async () => {
  const remade = plan(rosterWith(), {}, {}, { gone: ["prod-w02"] });
  answering.add("10.20.0.42");
  expect(await refusals({}, remade)).toEqual({ "prod-w02": expect.stringContaining("may still run") });
});
