export { parseRoster } from "../state/roster.js";
export { located, locateError } from "./origin.js";
export {
  type ConfigValues,
  loadEnvironment,
  loadStackFile,
  type ResolveOptions,
  resolveSpec,
} from "./resolve.js";
export { loadRoster } from "./roster.js";
