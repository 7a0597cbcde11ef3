// Writes schema/, the keys' types and the tables of docs/configuration.md from the config schemas. Run `npm run build` first.
import { readFileSync, writeFileSync } from "node:fs";
import { generatedFiles, REFERENCE_PAGE } from "../dist/config/reference.js";

const inProject = (path) => new URL(`../${path}`, import.meta.url);
const page = readFileSync(inProject(REFERENCE_PAGE), "utf8");
for (const [path, content] of Object.entries(generatedFiles(page))) writeFileSync(inProject(path), content);
