import { chmodSync, copyFileSync, existsSync, mkdtempSync, renameSync, statSync } from "node:fs";
import { rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { backUp, fileOf } from "./backup.js";
import type { Sealed } from "./cipher.js";
import { type Database, StoreError } from "./database.js";
import { recordBareDoubts } from "./forget.js";
import { Keys } from "./keys.js";
import { ignoreInGit, moveDurably } from "./local-files.js";
import type { StoreSettings } from "./location.js";
import { migrate, readMeta } from "./migrations.js";
import { type OpenStore, openStore } from "./open.js";
import { encryptAnew } from "./rotate.js";
import { openSqlite } from "./sqlite.js";
import { IS_OPEN } from "./writes.js";

export interface Restoration {
  /** The approvals that were open in the backup. They may have been used since, so they have expired. */
  voided_approvals: number;
  /** A file with the store as it was before. */
  replaced?: string;
  /** False if the store was gone, damaged or another. Then a write since the backup can be sent again. */
  knows_later_writes: boolean;
}

/** Puts a backup in the store's place. It is checked and prepared in a copy, so a bad one changes nothing. */
export async function restore(settings: StoreSettings, path: string): Promise<Restoration> {
  const [file, source] = [fileOf(settings), resolve(path)];
  if (!statSync(source, { throwIfNoEntry: false })?.isFile()) throw new StoreError(`There is no file ${source}.`, true);
  if (source === file || sizeOf(`${source}-wal`))
    throw new StoreError(`${source} is a store in use, or a plain copy of one. Make a backup with reach backup.`, true);
  const replaced = sizeOf(file) ? `${file}.replaced-${Date.now()}` : undefined;

  const folder = mkdtempSync(join(tmpdir(), "reach-restore-"));
  const copy = join(folder, "reach.db");
  let backup: Database | undefined;
  let live: OpenStore | undefined;
  try {
    copyFileSync(source, copy);
    chmodSync(copy, 0o600);
    backup = await openSqlite(copy).catch(() => undefined);
    if (!(backup && (await isSound(backup))))
      throw new StoreError(`${source} is not a backup of a Reach store, or is damaged.`, true);
    const voided_approvals = await prepare(backup);

    live = replaced ? await openStore(settings).catch(unlessBusy) : undefined;
    if (replaced && live && (await isSound(live.db)) && (await isLaterStateOf(live, backup))) {
      await backUp(live.db, replaced);
      await restoreInPlace(live, copy);
      return { voided_approvals, replaced, knows_later_writes: true };
    }
    await new Keys(settings).unlock(backup);
    await replaceFile(backup, file, replaced);
    return { voided_approvals, replaced, knows_later_writes: false };
  } finally {
    await Promise.all([backup?.close(), live?.db.close()]);
    // The driver lets go of a file only when its statements are collected, and until then Windows cannot delete it.
    await rm(folder, { recursive: true }).catch(() => {});
  }
}

const sizeOf = (file: string): number => statSync(file, { throwIfNoEntry: false })?.size ?? 0;

/** A store that is damaged or has another key is replaced. One that is only busy is not. */
function unlessBusy(error: Error): undefined {
  if (/database is locked/.test(error.message)) throw error;
  return undefined;
}

async function isSound(db: Database): Promise<boolean> {
  const query = "SELECT 1 FROM pragma_quick_check, reach_meta WHERE quick_check = 'ok' AND name = 'key_check'";
  return (await db.all(query).catch(() => [])).length > 0;
}

async function prepare(backup: Database): Promise<number> {
  await migrate(backup, async () => {});
  // A job that was running then has ended since, so it must not be resumed.
  await backup.run("UPDATE reach_jobs SET sealed = NULL");
  // A script may have gone on since, and would come to other writes from the backup's journal.
  await backup.run("DELETE FROM reach_runs");
  await backup.run("DELETE FROM reach_journal");
  // A visit to a provider may have been finished since, and its state works only once.
  await backup.run("DELETE FROM reach_consents");
  return backup.run(
    "UPDATE reach_approvals SET expires_at = created_at WHERE expires_at > $now AND state IN ('pending', 'approved')",
  );
}

/** The backup was made of this store, under its key or one that it had before. */
async function isLaterStateOf({ db, cipher }: OpenStore, backup: Database): Promise<boolean> {
  if ((await readMeta(db, "salt")) !== (await readMeta(backup, "salt"))) return false;
  if ((await readMeta(backup, "key_check")) === cipher.keyring.key.check) return true;
  const rows = await backup.all<{ id: string; sealed: Sealed }>("SELECT id, sealed FROM reach_calls LIMIT 1");
  return rows.every(({ id, sealed }) => cipher.openWithOtherKeys(id, sealed));
}

/**
 * Tables that stay as they are. A backup's connection may have been removed since, or its token used up, and a script
 * must not go back to before its writes.
 */
const UNTOUCHED = ["reach_meta", "reach_connections", "reach_consents", "reach_runs", "reach_journal"];

/** Rows that stay beside the backup's. A write that has happened cannot be taken back, so it must still be known. */
const KEPT: Record<string, string> = {
  reach_writes: "TRUE",
  reach_calls: `id IN (SELECT id FROM main.reach_writes WHERE ${IS_OPEN})`,
};

/** In one transaction, so the processes that use the store can go on. */
async function restoreInPlace(live: OpenStore, copy: string): Promise<void> {
  const { db, cipher } = live;
  await db.all("ATTACH $1 AS backup", [copy]);
  await db.transaction({ durable: true }, async (tx) => {
    const tables = "SELECT name FROM backup.sqlite_master WHERE type = 'table' AND name LIKE 'reach%'";
    for (const { name } of await tx.all<{ name: string }>(tables)) {
      if (UNTOUCHED.includes(name)) continue;
      tx.queue(`DELETE FROM main.${name} WHERE NOT (${KEPT[name] ?? "FALSE"})`);
      tx.queue(`INSERT OR IGNORE INTO main.${name} SELECT * FROM backup.${name}`);
    }
    await recordBareDoubts(tx, cipher);
  });
  await db.all("DETACH backup");
  if (cipher.keyring.former.length > 0) await encryptAnew(live);
}

/** A process that has the old file open notices, and sends no more writes. */
async function replaceFile(backup: Database, file: string, replaced: string | undefined): Promise<void> {
  const fresh = `${file}.restored-${Date.now()}`;
  await backUp(backup, fresh);
  // SQLite would apply the old store's log to the new file.
  for (const part of ["-wal", "-shm", ""].filter((suffix) => existsSync(file + suffix))) {
    if (replaced) renameSync(file + part, replaced + part);
    else await rm(file + part);
  }
  moveDurably(fresh, file);
  ignoreInGit(file);
}
