import { readFileSync } from "node:fs";
import { type Command, Option } from "commander";
import type { BackupKey } from "../../clients/backup/index.js";
import { InputError, messageOf } from "../../model/errors.js";
import {
  type ApplyFlags,
  repeated,
  stackCommand,
  type TargetFlags,
  targetOf,
  withApplyFlags,
} from "../options.js";

const PASSPHRASE = "DROVER_BACKUP_PASSPHRASE";
const KEY_HELP = `\nWith no age key given, the passphrase in ${PASSPHRASE} is used.`;

interface KeyFlags {
  recipient?: string[];
  identity?: string;
}

type BackupFlags = TargetFlags & KeyFlags & { beforeUpgrade?: boolean; json?: boolean };

function keyOf({ recipient, identity }: KeyFlags): BackupKey {
  if (recipient) return { recipients: recipient };
  if (identity) {
    try {
      return { identity: readFileSync(identity, "utf8") };
    } catch (error) {
      throw new InputError([
        { key: "--identity", message: messageOf(error), remedy: "Give an age key file." },
      ]);
    }
  }
  const passphrase = process.env[PASSPHRASE];
  if (passphrase) return { passphrase };
  const remedy = `Set ${PASSPHRASE}, or give an age key (see --help).`;
  throw new InputError([{ message: "a backup is encrypted, and no key was given", remedy }]);
}

async function runBackup(file: string | undefined, flags: BackupFlags): Promise<void> {
  if (file === "list") return runList(flags);
  const key = keyOf(flags);
  const { attended } = await import("../run.js");
  const { backup } = await import("../../operations/index.js");
  const result = await attended((run) =>
    backup(targetOf(flags), { ...run, key, file, beforeUpgrade: flags.beforeUpgrade }),
  );
  console.log(flags.json ? JSON.stringify(result, null, 2) : result.file);
}

async function runList(flags: TargetFlags & { json?: boolean }): Promise<void> {
  const { attended } = await import("../run.js");
  const { listBackups } = await import("../../operations/index.js");
  const { tableLines } = await import("../print/table.js");
  const backups = await attended((run) => listBackups(targetOf(flags), run));
  const table = tableLines(
    ["Backup", "Taken"],
    backups.map(({ name, takenAt }) => [name, takenAt]),
  );
  if (flags.json) console.log(JSON.stringify(backups, null, 2));
  else console.log(backups.length > 0 ? table.join("\n") : "The store has no backup of this cluster.");
}

async function runRestore(file: string, flags: ApplyFlags & KeyFlags): Promise<void> {
  const key = keyOf(flags);
  const { applying } = await import("../run.js");
  const { restore } = await import("../../operations/index.js");
  await applying(flags, (options) => restore(targetOf(flags), file, { ...options, key }));
}

export function register(program: Command): void {
  stackCommand(
    program,
    "backup",
    "write a verified, encrypted archive of etcd and the PKI",
    "backup -s prod prod.age --recipient age1...",
    "backup list -s prod",
  )
    .argument(
      "[file]",
      "where to write it (default: <cluster>-<time>.tar.gz.age), or `list` for the scheduled ones",
    )
    .option("--recipient <key>", "an age public key to encrypt for; may be repeated", repeated)
    .addOption(new Option("--identity <file>", "an age key file to encrypt for").conflicts("recipient"))
    .option("--before-upgrade", "fetch the backup that a master took before the last upgrade")
    .option("--json", "print JSON")
    .addHelpText("after", KEY_HELP)
    .action(runBackup);

  withApplyFlags(
    stackCommand(
      program,
      "restore",
      "replace every master and bring the cluster back from a backup",
      "restore -s prod prod.age --identity key.txt",
    ),
  )
    .argument("<file>", "a file that `drover backup` wrote, a name of `drover backup list`, or `latest`")
    .option("--identity <file>", "the age key file that opens it")
    .addHelpText("after", KEY_HELP)
    .action(runRestore);
}
