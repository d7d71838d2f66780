import { createSecretKey, randomBytes } from "node:crypto";
import { cached } from "../util/values.js";
import { Cipher, deriveKey, type Key, type Keyring } from "./cipher.js";
import { type Database, type Param, type Sql, StatementError, StoreError, type Transaction } from "./database.js";
import { createKeyFile, keyFileOf, newSecret, nextKeyFileOf, readKeyFile } from "./local-files.js";
import type { StoreSettings } from "./location.js";
import { readMeta, writeMeta } from "./migrations.js";

/** A keyring as the store holds it, sealed under its own key. A store that still has its first key has none. */
interface StoredKeyring {
  digesting: string;
  former: string[];
}

/** The secrets that this process has, and which of them is the store's key. */
export class Keys {
  readonly #derived = new Map<string, Key>();
  readonly #secret: string | undefined;
  /** The store's file, if its key is kept beside it. */
  readonly #file: string | undefined;
  #salt = "";

  constructor(private readonly settings: StoreSettings) {
    const { location, secret } = settings;
    this.#secret = secret ?? (location.kind === "memory" ? newSecret() : undefined);
    this.#file = secret === undefined && location.kind === "file" ? location.file : undefined;
  }

  derive(secret: string): Key {
    return cached(this.#derived, secret, () => deriveKey(secret, this.#salt));
  }

  /** A new store takes the key that it is given. Call it under the store's lock, so that two processes make one key. */
  async unlock(tx: Sql): Promise<Cipher> {
    const salt = await readMeta(tx, "salt");
    this.#salt = salt ?? randomBytes(16).toString("base64url");
    if (salt === undefined) {
      const secret = this.#file ? createKeyFile(keyFileOf(this.#file)) : this.#secret;
      await writeMeta(tx, "salt", this.#salt);
      await writeMeta(tx, "key_check", this.derive(secret as string).check);
    }
    return new Cipher(await this.readKeyring(tx), () => this.#all());
  }

  async readKeyring(sql: Sql): Promise<Keyring> {
    const rows = await sql.all<{ value: string }>(
      "SELECT value FROM reach_meta WHERE name IN ('key_check', 'keyring') ORDER BY length(name) DESC",
    );
    const [check, stored] = rows.map(({ value }) => value);
    const keys = this.#all();
    const key = keys.find((each) => each.check === check);
    if (key === undefined) throw new StoreError(this.#whyNoKey(keys.length > 0, stored !== undefined), true);
    const first = { key, digesting: key.signing, former: [] };
    if (stored === undefined) return first;
    const { digesting, former } = new Cipher(first).open<StoredKeyring>("keyring", Buffer.from(stored, "base64"));
    return { key, digesting, former: former.map((hex) => createSecretKey(hex, "hex")) };
  }

  #all(): Key[] {
    // A rotation renames the next key's file to the other, so in this order it is not missed.
    const filed = this.#file ? [nextKeyFileOf(this.#file), keyFileOf(this.#file)].map(readKeyFile) : [];
    return [this.#secret, this.settings.newSecret, ...filed].flatMap((secret) => (secret ? this.derive(secret) : []));
  }

  #whyNoKey(hasOther: boolean, isRotated: boolean): string {
    const source = this.#file ? keyFileOf(this.#file) : "REACH_KEY";
    if (!hasOther) return `The store is encrypted, and its key is missing. Set REACH_KEY, or restore ${source}.`;
    return isRotated
      ? `${source} is not this store's key, which has been rotated. Set REACH_KEY to the new key, and restart.`
      : `${source} is not the key that this store was made with. Use that key, or another store.`;
  }
}

export async function writeKeyring(tx: Sql, keyring: Keyring): Promise<void> {
  const { key, digesting, former } = keyring;
  const stored: StoredKeyring = { digesting, former: former.map((each) => each.export().toString("hex")) };
  await writeMeta(tx, "keyring", new Cipher(keyring).seal("keyring", stored).toString("base64"));
  await writeMeta(tx, "key_check", key.check);
}

/** Fails, by inserting a row that exists, unless `$1` is the check of the store's key. */
const REQUIRE_KEY =
  "INSERT INTO reach_meta SELECT name, value FROM reach_meta WHERE name = 'key_check' AND value <> $1";

/**
 * The same database, in which no transaction commits a sealed value under a key that has been rotated out. The test
 * travels with the COMMIT. A transaction that fails it is run again, after `reloadKey`.
 */
export function underCurrentKey(
  db: Database,
  cipher: Cipher,
  reloadKey: (signal?: AbortSignal) => Promise<void>,
): Database {
  const transaction: Database["transaction"] = async (options, work) => {
    const { check } = cipher.keyring.key;
    let hasSealed = false;
    const watch =
      <T>(method: (sql: string, params?: readonly Param[]) => T) =>
      (sql: string, params?: readonly Param[]): T => {
        hasSealed ||= params?.some((param) => param instanceof Uint8Array) ?? false;
        return method(sql, params);
      };
    try {
      return await db.transaction(options, async (tx) => {
        const all = watch(tx.all) as Transaction["all"];
        const result = await work({ all, run: watch(tx.run), queue: watch(tx.queue), now: tx.now });
        if (hasSealed) tx.queue(REQUIRE_KEY, [check]);
        return result;
      });
    } catch (error) {
      if (!(hasSealed && error instanceof StatementError)) throw error;
      await reloadKey(options.signal);
      if (cipher.keyring.key.check === check) throw error;
      return transaction(options, work);
    }
  };
  return { ...db, transaction };
}
