#!/usr/bin/env node
import { readdirSync, readFileSync } from "node:fs";
import { Command, CommanderError } from "commander";
import { DroverError } from "../model/errors.js";

/** A module of commands/ adds its verbs here, and loads what is heavy only when one of them runs. */
interface CommandModule {
  register(program: Command): void;
}

const manifest = JSON.parse(readFileSync(new URL("../../package.json", import.meta.url), "utf8"));
const program = new Command("drover")
  .description(manifest.description)
  .version(manifest.version)
  .enablePositionalOptions()
  .showHelpAfterError("Add --help to see how it is used.")
  .exitOverride();

const folder = new URL("./commands/", import.meta.url);
const files = readdirSync(folder).filter((file) => file.endsWith(".js"));
const modules: CommandModule[] = await Promise.all(files.sort().map((file) => import(`${folder}${file}`)));
for (const module of modules) module.register(program);

try {
  await program.parseAsync();
} catch (error) {
  if (error instanceof CommanderError) {
    process.exitCode = error.exitCode === 0 ? 0 : 2;
  } else if (error instanceof DroverError) {
    console.error(error.message);
    process.exitCode = error.exitCode;
  } else {
    throw error;
  }
}
