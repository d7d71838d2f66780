import type { Reach } from "../reach.js";
import { UsageError } from "../util/command.js";
import { defineCommand, type GlobalFlags, REPORT_FLAGS } from "./command.js";
import { print } from "./print.js";
import { withReach } from "./session.js";

const FORMAT = { format: REPORT_FLAGS.format };

/** Prints what `work` gives, as JSON or as the lines that are not empty. */
function report<T>(
  { format, ...flags }: GlobalFlags & { format: string },
  work: (reach: Reach) => Promise<T>,
  linesOf: (result: T) => (string | false | undefined)[],
): Promise<0> {
  const run = async (reach: Reach): Promise<0> => {
    const result = await work(reach);
    await print(format === "json" ? JSON.stringify(result) : linesOf(result).filter(Boolean).join("\n"));
    return 0;
  };
  return withReach(flags, run, { needsTools: false });
}

export const forget = defineCommand({
  name: "forget",
  summary: "Erase a user's or a tenant's data from the store",
  flags: {
    tenant: { describe: "The tenant. Without --user, all its data is erased" },
    user: { describe: "The user" },
    "without-tenant": { type: "boolean", conflicts: ["tenant"], describe: "The user whose calls name no tenant" },
    ...FORMAT,
  },
  async run({ tenant, user, withoutTenant, ...flags }) {
    if (!(tenant || user) || tenant === "" || user === "")
      throw new UsageError("Say whose data to erase: reach forget --tenant TENANT --user USER, or one of the two.");
    return report(
      flags,
      (reach) => reach.forget({ tenant_id: withoutTenant ? null : tenant, ...(user && { user_id: user }) }),
      ({ erased, running, untenanted }) => {
        const counts = Object.entries(erased).flatMap(([kind, count]) => (count > 0 ? `${kind} ${count}` : []));
        return [
          counts.length > 0 ? `Erased: ${counts.join(", ")}.` : "Nothing is stored under these ids.",
          running > 0 && `Writes and jobs still running: ${running}. Run this again when they have ended.`,
          untenanted && "Records from release 0.2.0 name no tenant. Erase those with --user, for each of its users.",
        ];
      },
    );
  },
});

export const key = defineCommand({
  name: "key",
  summary: "Rotate the key that encrypts the store",
  operands: { action: { choices: ["rotate"], required: true } },
  flags: FORMAT,
  run: (flags) =>
    report(
      flags,
      (reach) => reach.rotateKey(),
      ({ encrypted, damaged, key_file }) => [
        `The store is under its new key. Values encrypted anew: ${encrypted}.`,
        damaged > 0 && `Damaged values, which were left as they are: ${damaged}.`,
        key_file
          ? `The key is in ${key_file}.`
          : "Now set REACH_KEY to the new key everywhere, and remove REACH_NEW_KEY.",
        "Earlier backups are still under the old key. Make a new one, and delete them.",
      ],
    ),
});

export const backup = defineCommand({
  name: "backup",
  summary: "Copy a SQLite store to a new file, while it is in use",
  operands: { file: { describe: "The file to write", required: true } },
  flags: FORMAT,
  run: ({ file, ...flags }) =>
    report(
      flags,
      (reach) => reach.backup(file).then(() => ({ file })),
      () => [`Wrote ${file}. It opens only with the store's key, which it does not hold: keep a copy of that too.`],
    ),
});

export const restore = defineCommand({
  name: "restore",
  summary: "Replace a SQLite store with a backup",
  operands: { file: { describe: "A file from reach backup", required: true } },
  flags: FORMAT,
  run: ({ file, ...flags }) =>
    report(
      flags,
      (reach) => reach.restore(file),
      ({ voided_approvals, knows_later_writes, replaced }) => [
        `Restored ${file}. Open approvals that were voided: ${voided_approvals}.`,
        knows_later_writes
          ? "The writes since the backup are still known, and are not sent again."
          : "The writes since the backup are unknown: a call that repeats one would be sent again. Restart all that uses the store.",
        replaced && `The former store is now ${replaced}. Delete it when you no longer need it.`,
      ],
    ),
});
