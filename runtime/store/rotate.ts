import { existsSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { decrypt, encrypt, type Sealed } from "./cipher.js";
import { StoreError } from "./database.js";
import { writeKeyring } from "./keys.js";
import { createKeyFile, keyFileOf, moveDurably, nextKeyFileOf } from "./local-files.js";
import type { StoreSettings } from "./location.js";
import type { OpenStore } from "./open.js";
import { PERSONAL_TABLES } from "./tables.js";

export interface Rotation {
  /** How many values this run encrypted anew. */
  encrypted: number;
  /** How many no key opens. They are left as they are. */
  damaged: number;
  /** The file that now holds the new key, unless that is REACH_NEW_KEY. */
  key_file?: string;
}

const MAX_BATCH = { rows: 200, bytes: 8 * 2 ** 20 };
/** Longer than another process pauses between its tries for a busy SQLite file. */
const PAUSE_MS = 10;

/**
 * Switches the store to the new key in one commit, and then encrypts each value anew. The new key opens everything from
 * that commit on, so a rotation that is cut short loses nothing, and another run finishes it.
 */
export async function rotateKey(store: OpenStore, { location, secret, newSecret }: StoreSettings): Promise<Rotation> {
  const { db, keys } = store;
  const file = location.kind === "file" && !secret && !newSecret ? location.file : undefined;
  if (!file && !newSecret) {
    const steps = "Make one with: openssl rand -base64 32. Give it to every replica as REACH_NEW_KEY, and then rotate.";
    throw new StoreError(`There is no new key. ${steps}`, true);
  }
  if (newSecret !== undefined && newSecret === secret)
    throw new StoreError("REACH_NEW_KEY is the same as REACH_KEY.", true);

  await db.transaction({ exclusive: true, durable: true }, async (tx) => {
    const { key: old, digesting, former } = await keys.readKeyring(tx);
    const key = keys.derive(file ? createKeyFile(nextKeyFileOf(file)) : (newSecret as string));
    if (key.check === old.check) return;
    if (former.some((each) => each.equals(key.sealing)))
      throw new StoreError("REACH_NEW_KEY is a key that this store has had before. Make a new one.", true);
    await writeKeyring(tx, { key, digesting, former: [old.sealing, ...former] });
  });
  await store.reloadKey();

  const rotation = await encryptAnew(store);
  if (!file) return rotation;
  if (existsSync(nextKeyFileOf(file))) moveDurably(nextKeyFileOf(file), keyFileOf(file));
  return { ...rotation, key_file: keyFileOf(file) };
}

/** Leaves nothing in the store under a former key. */
export async function encryptAnew(store: OpenStore): Promise<Rotation> {
  const counts: Rotation = { encrypted: 0, damaged: 0 };
  for (const { name } of PERSONAL_TABLES) await encryptTable(store, `reach_${name}`, counts);
  await store.db.scrub();
  return counts;
}

async function encryptTable({ db, cipher }: OpenStore, table: string, counts: Rotation): Promise<void> {
  const rest = `FROM ${table} WHERE sealed IS NOT NULL AND id > $1`;
  for (let after = ""; ; await sleep(PAUSE_MS)) {
    const sizes = await db.all<{ id: string; bytes: number }>(
      `SELECT id, length(sealed) AS bytes ${rest} ORDER BY id LIMIT ${MAX_BATCH.rows}`,
      [after],
    );
    let room = MAX_BATCH.bytes;
    const last = sizes.find(({ bytes }, at) => {
      room -= bytes;
      return room < 0 || at === sizes.length - 1;
    });
    if (last === undefined) return;
    const rows = await db.all<{ id: string; sealed: Sealed }>(`SELECT id, sealed ${rest} AND id <= $2`, [
      after,
      last.id,
    ]);
    const stale = rows.flatMap(({ id, sealed }) => {
      const plain = cipher.openWithOtherKeys(id, sealed);
      if (!plain && !decrypt(cipher.keyring.key.sealing, id, sealed)) counts.damaged++;
      return plain ? { id, sealed, plain } : [];
    });
    await db.transaction({}, (tx) => {
      // A value that has changed since it was read is under the new key already.
      const update = `UPDATE ${table} SET sealed = $3 WHERE id = $1 AND sealed = $2`;
      for (const { id, sealed, plain } of stale)
        tx.queue(update, [id, sealed, encrypt(cipher.keyring.key.sealing, id, plain)]);
    });
    counts.encrypted += stale.length;
    after = last.id;
  }
}
