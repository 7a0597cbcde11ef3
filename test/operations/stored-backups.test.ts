import { describe, expect, it } from "vitest";
import { keysOf } from "../../src/config/from-spec.js";
import { backupsAmong } from "../../src/model/backup.js";
import { withoutSecrets } from "../../src/operations/inspect.js";
import { backupProblems } from "../../src/operations/live/symptoms.js";
import { chooseBackup } from "../../src/operations/stored-backups.js";
import { backupFiles } from "../../src/render/backups.js";
import { plan } from "../plan/planning.js";
import { RECIPIENT, rosterWith, specWith } from "../support/specs.js";

const named = (day: number, series = "aaaaaaaa") => `prod-2027010${day}T060000Z-${series}.tar.gz.age`;
const S3 = { to: "s3://team/prod", recipients: [RECIPIENT], accessKey: "AKIA1", secretKey: "hunter2hunter2" };

describe("the key backups", () => {
  it.each([
    [{ secretKey: undefined }, "has no secretKey"],
    [{ to: "/mnt/backups" }, "has no effect on a folder"],
    [{ to: "backups" }, "s3://BUCKET/PREFIX, or a folder"],
    [{ to: "s3://team?profile=ops" }, "do not read ?profile="],
    [{ to: "s3://team?endpoint=a b" }, "not a server's address"],
    [{ recipients: [] }, "nobody could open"],
    [{ every: "10s" }, "under a minute"],
  ])("refuses %j", (edit, message) => {
    expect(() => specWith({ backups: { ...S3, ...edit } })).toThrow(message);
  });

  it("does not echo a secret key that is given as a recipient", () => {
    const given = () => specWith({ backups: { ...S3, recipients: ["AGE-SECRET-KEY-1QQQ"] } });
    expect(given).toThrow("is not an age public key");
    expect(given).not.toThrow("QQQ");
  });

  it("comes at low risk with no drain, is edited at high risk, and shows no login", () => {
    const first = plan(rosterWith(), { backups: S3 });
    expect(first.changes).toMatchObject(Array(3).fill({ action: "update", risk: "low" }));
    expect(first.work.filter(({ before }) => before)).toEqual([]);
    const fewer = plan(first.roster, { backups: { ...S3, keep: 2 } });
    expect(fewer.changes[0]).toMatchObject({ risk: "high", reason: "backups.keep 28 -> 2" });
    const shown = keysOf(withoutSecrets(specWith({ backups: S3 })));
    expect(JSON.stringify([first, fewer, shown])).not.toMatch(/hunter2|AKIA1/);
  });

  it.each([
    ["s3://team/prod?region=eu-west-1", "https://team.s3.eu-west-1.amazonaws.com/", "prod/"],
    ["s3://my.team", "https://s3.us-east-1.amazonaws.com/my.team/", ""],
    ["s3://team/a/b/?endpoint=minio.test:9000&use_path_style=true", "https://minio.test:9000/team/", "a/b/"],
  ])("reads %s as Pulumi would", (to, url, prefix) => {
    const [settings] = backupFiles("prod", "aaaaaaaa", specWith({ backups: { ...S3, to } }).backups);
    expect(JSON.parse(settings.content).store).toMatchObject({ url, prefix });
  });
});

describe("the store's backups", () => {
  const all = backupsAmong([named(3, "bbbbbbbb"), named(2), named(1), `pre${named(4)}`, "notes.txt"], "prod");

  it("give the latest of the stack's own cluster, or the one that is named", () => {
    expect(all.map(({ takenAt }) => takenAt.slice(0, 13))).toEqual(
      ["01", "02", "03"].map((day) => `2027-01-${day}T06`),
    );
    expect(chooseBackup(all, "latest", "aaaaaaaa").name).toBe(named(2));
    expect(chooseBackup(all, named(1), undefined).name).toBe(named(1));
  });

  it("have no latest for a lost stack once a new cluster of the same name has written there", () => {
    expect(() => chooseBackup(all, "latest", undefined)).toThrow("several stacks of this name");
    expect(chooseBackup(all.slice(0, 2), "latest", undefined).name).toBe(named(2));
  });

  it("are overdue once a period is missed, with the masters' reasons", () => {
    const spec = specWith({ backups: S3 });
    const at = (time: string, stored = all) =>
      backupProblems(
        spec,
        { backups: { stored, failures: ["prod-m01: 403"] } },
        Date.parse(`2027-01-03T${time}Z`),
      );
    expect(at("12:20:00")).toEqual([]);
    expect(at("12:30:00")[0].message).toBe(
      "a backup is overdue: the newest is from 2027-01-03T06:00:00Z; prod-m01: 403",
    );
    expect(at("06:00:00", [])[0].message).toContain("s3://team/prod has none");
  });
});
