import type { Boot } from "../model/roster.js";
import { differingKeys } from "./fingerprint.js";

export { bootOf } from "./settings.js";

/** A template's id counts only where both sides know it, and the name has not already told them apart. */
export function keysBehind(recorded: Boot, today: Boot): string[] {
  const comparable = recorded.templateId && today.templateId && recorded.template === today.template;
  return differingKeys(recorded, today).filter((key) => key !== "templateId" || comparable);
}
