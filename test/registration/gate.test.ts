import { expect, it, vi } from "vitest";
import { gate } from "../../src/registration/steps/drain.js";
import { rosterWith, specWith } from "../support/specs.js";

// A stand-in for the network, on which only the endpoint answers.
vi.mock("../../src/clients/probe.js", () => ({
  addressAnswers: async (address) => address === "10.20.0.10",
}));

it("refuses a new cluster's endpoint only for the nodes that are cloned before its master could hold it", async () => {
  const keys = { parallelism: 4 };
  const roster = rosterWith(keys);
  const unborn = roster.nodes.map(({ name }) => name);
  const briefing = { spec: specWith(keys), roster, unborn, machineless: [], contact: { ssh: {} } };
  const refused = [];
  for (const node of roster.nodes) {
    await gate({ node }, briefing).catch(({ message }) => {
      expect(message).toContain("10.20.0.10 already answers");
      refused.push(node.name);
    });
  }
  expect(refused).toEqual(["prod-m01", "prod-m02", "prod-m03", "prod-w01"]);
});
