import { z } from "zod";
import { S3_PARAMETERS } from "../../render/backups.js";
import { password } from "./addons.js";
import { duration, integer } from "./amounts.js";
import { BadValue, key, scalar, words } from "./kit.js";

const store = scalar<string>({
  title: "place",
  expected: "s3://BUCKET/PREFIX, or a folder such as /mnt/backups",
  read(text) {
    if (/^\/\P{Cc}+$/u.test(text)) return text;
    if (!/^s3:\/\/[a-z0-9][a-z0-9.-]*([/?]|$)/.test(text) || !URL.canParse(text)) return undefined;
    const query = new URL(text).searchParams;
    const unknown = [...query.keys()].find((name) => !S3_PARAMETERS.includes(name));
    if (unknown)
      throw new BadValue(`the masters do not read ?${unknown}=`, `They read ${S3_PARAMETERS.join(", ")}.`);
    const endpoint = query.get("endpoint");
    if (endpoint && !/^(https?:\/\/)?[a-z0-9.-]+(:\d{1,4}|:[1-5]\d{4})?\/?$/i.test(endpoint))
      throw new BadValue(
        "its endpoint is not a server's address",
        "Write endpoint=HOST or endpoint=HOST:PORT.",
      );
    return text;
  },
});

/** It is never echoed, as it may be the secret key. */
const recipient = scalar<string>({
  title: "age key",
  expected: "an age public key, which starts with age1",
  read(text) {
    if (/^age1[02-9ac-hj-np-z]{58}$/.test(text)) return text;
    throw new BadValue("is not an age public key", "Give the line that `age-keygen -y KEYFILE` prints.");
  },
});

export const backupsSchema = z.object({
  every: key(duration.prefault("6h"), "One backup is taken in each period of this length. At least 1m."),
  keep: key(
    integer(1, 10_000).prefault(28),
    "How many of the cluster's backups stay. Older ones are deleted.",
  ),
  to: key(store, "An `s3://` URL, or a folder that every master has mounted from elsewhere."),
  recipients: key(words(recipient), "The age public keys that they are encrypted for."),
  accessKey: key(password.optional(), "The masters' login to S3."),
  secretKey: key(password.optional(), "Its secret. Set it with `pulumi config set --path --secret`."),
});
