import { parse, stringify } from "yaml";
import { readStackText, writeStackText } from "../config/edit.js";
import { loadStackFile, resolveSpec } from "../config/index.js";
import { parseSource, type Source } from "../config/source.js";
import { isMap } from "../config/spelling.js";
import { configOf, stackKeysOf } from "../config/stack-file.js";
import type { ClusterConfig, EnvironmentConfig } from "../model/config-types.js";
import { digestOf, slowDigestOf } from "../model/digest.js";
import type { Spec } from "../model/spec.js";
import type { StackText } from "../model/stack-text.js";
import { slowDigest } from "../plan/config-record.js";
import { RefusedError } from "./errors.js";

/** A stack's config as a plain object, with the keys of a stack file. */
export interface StackConfig {
  /** A site's keys, or the name of a file in `environments/`. */
  env: string | EnvironmentConfig;
  cluster: ClusterConfig;
}

/** What `appliedConfig` puts in place of a value that may be a secret. */
export const HIDDEN = "[secret]";

function refuseHidden(config: StackConfig): void {
  if (!JSON.stringify(config).includes(HIDDEN)) return;
  throw new RefusedError(
    `the config has ${HIDDEN} in place of a value`,
    "Give appliedConfig the option showSecrets.",
  );
}

/** A stack's config as text, perhaps with an edit that is not saved yet. */
export class StackDocument {
  private constructor(
    private readonly original: StackText,
    private readonly text: string,
    /** The folder in which the environment is looked for. It is set only for config that was given as an object. */
    private readonly directory?: string,
  ) {}

  static fromFile(file: string): StackDocument {
    const original = readStackText(file);
    return new StackDocument(original, original.text);
  }

  static fromObject({ env, cluster }: StackConfig, project: string, directory: string): StackDocument {
    const config = { [`${project}:env`]: env, [`${project}:cluster`]: cluster };
    // Pulumi reads YAML 1.1, in which text such as "no" needs quotes.
    const text = stringify({ config }, { aliasDuplicateObjects: false, compat: "yaml-1.1" });
    return new StackDocument({ file: "config", text, project }, text, directory);
  }

  get plainText(): string {
    return this.text;
  }

  /** False for a program that gives its Cluster the keys itself. */
  get hasCluster(): boolean {
    return Object.keys(configOf(this.parsed())).some((key) => /(^|:)clusters?$/i.test(key));
  }

  /** The Pulumi project's name, as the prefix of the document's keys gives it. */
  get project(): string | undefined {
    if (!this.hasCluster) return undefined;
    return /^(.+):cluster$/.exec(stackKeysOf(this.parsed(), () => this.original.project).cluster)?.[1];
  }

  get secretsProvider(): string | undefined {
    const { value } = this.parsed();
    return isMap(value) && typeof value.secretsprovider === "string" ? value.secretsprovider : undefined;
  }

  /** The config as an object. It is undefined for a document that was read from a file. */
  get config(): StackConfig | undefined {
    if (this.directory === undefined) return undefined;
    const { config } = parse(this.text);
    return {
      env: config[`${this.original.project}:env`],
      cluster: config[`${this.original.project}:cluster`],
    };
  }

  /** Reads the environment's file anew. Throws an InputError with every problem. */
  spec(): Spec {
    const { config, directory } = this;
    if (config) refuseHidden(config);
    return config ? resolveSpec(config, { directory }) : loadStackFile(this.original.file, this.text);
  }

  edited(edit: (stack: StackText) => string): StackDocument {
    return new StackDocument(this.original, edit({ ...this.original, text: this.text }), this.directory);
  }

  /** A digest of all the config that decides a run, as it is on disk now. Comments and layout are no part of it. */
  digest(): string {
    const saved = parseSource(this.savedText(), this.original.file);
    if (!this.hasCluster) return slowDigestOf(digestOf([configOf(this.parsed()), configOf(saved)]), "config");
    const spec = this.spec();
    // The digest is slow to guess from, because a saved review is passed around and the config may hold a password in
    // the clear.
    return slowDigest(spec, digestOf([spec, configOf(this.parsed()), configOf(saved)]));
  }

  /** Writes the edit, if there is one and a file to hold it. Returns what takes it back. */
  save(): () => void {
    const { original, text } = this;
    if (this.directory !== undefined || text === original.text) return () => {};
    if (this.isEditedMeanwhile) {
      throw new RefusedError(
        `${original.file} has been edited meanwhile`,
        "Nothing was changed. Run this again.",
      );
    }
    writeStackText(original, text);
    return () => {
      if (this.savedText() === text) writeStackText(original, original.text);
    };
  }

  /** This document once `save` has written it. */
  asSaved(): StackDocument {
    return new StackDocument({ ...this.original, text: this.text }, this.text, this.directory);
  }

  get isEditedMeanwhile(): boolean {
    return this.savedText() !== this.original.text;
  }

  private savedText(): string {
    return this.directory === undefined ? readStackText(this.original.file).text : this.original.text;
  }

  private parsed(): Source {
    return parseSource(this.text, this.original.file);
  }
}
