import { expect, test } from "vitest";
import { isReplayCommand } from "../../src/components/operation.js";

test.for([
  ["pulumi refresh --run-program", true],
  ["/opt/bin/pulumi -C infra down --run-program --yes", true],
  ["pulumi up --refresh --run-program", false],
  ["pulumi destroy --run-program -s preview", true],
  ["pulumi up -s destroy", false],
  ["pulumi -C refresh preview", false],
  ["npm run destroy", false],
  ["", false],
])("`%s` is a replay: %s", ([command, expected]) => expect(isReplayCommand(command)).toBe(expected));
