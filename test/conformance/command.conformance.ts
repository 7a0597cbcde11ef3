import { describe } from "vitest";
import { commandCases } from "../support/command-cases.js";
import { realPlugin } from "./simulator.js";

// test/lab/plugins/command.engine.ts holds the stand-in to the same cases.
describe("the real command plugin", () => commandCases(realPlugin("command")));
