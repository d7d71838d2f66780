import { randomBytes } from "node:crypto";
import { messageOf } from "../util/text.js";
import { Cipher } from "./cipher.js";
import { type Database, type Sql, StoreError } from "./database.js";
import { keyFileOf, prepareFiles, readKeyFile } from "./local-files.js";
import type { Location } from "./location.js";
import { migrate, readMeta, writeMeta } from "./migrations.js";

export interface OpenStore {
  db: Database;
  cipher: Cipher;
}

export interface StoreSettings {
  location: Location;
  secret?: string;
  /** The most connections to PostgreSQL. */
  poolSize?: number;
}

const DEFAULT_POOL_SIZE = 10;

export async function openStore(settings: StoreSettings): Promise<OpenStore> {
  const { location, secret } = settings;
  let db: Database | undefined;
  try {
    db = await connect(settings);
    return { db, cipher: await migrate(db, (tx) => unlock(tx, location, secret)) };
  } catch (error) {
    await db?.close().catch(() => {});
    throw error instanceof StoreError ? error : new StoreError(`The store cannot be opened: ${messageOf(error)}.`);
  }
}

async function connect({ location, secret, poolSize = DEFAULT_POOL_SIZE }: StoreSettings): Promise<Database> {
  if (location.kind === "unknown") {
    throw new StoreError("REACH_STORE must be a file's path, or a URL that begins with postgres://.", true);
  }
  if (location.kind === "postgres") {
    if (!Number.isInteger(poolSize) || poolSize < 1)
      throw new StoreError("REACH_STORE_POOL_SIZE, or storePoolSize, must be a whole number from 1 up.", true);
    if (secret !== undefined) return (await import("./postgres.js")).openPostgres(location.url, poolSize);
    throw new StoreError(
      "A PostgreSQL store needs REACH_KEY, the same on every replica. Make one with: openssl rand -base64 32",
      true,
    );
  }
  if (location.kind === "file") prepareFiles(location.file);
  const { openSqlite } = await import("./sqlite.js").catch((error: unknown) => {
    // Unlike an outage, this would lose every record.
    const cause = messageOf(error).split("\n", 1)[0];
    throw new StoreError(
      `@photostructure/sqlite cannot be loaded (${cause}). Install it, and keep it out of any bundle.`,
      true,
    );
  });
  return openSqlite(location.kind === "file" ? location.file : ":memory:");
}

/** A new store takes the key that it is given, and from then on no other. */
async function unlock(tx: Sql, location: Location, given: string | undefined): Promise<Cipher> {
  const check = await readMeta(tx, "key_check");
  const salt = (await readMeta(tx, "salt")) ?? randomBytes(16).toString("base64url");
  const file = location.kind === "file" ? location.file : undefined;
  const secret = given ?? (file ? readKeyFile(file, check === undefined) : randomBytes(32).toString("base64url"));
  const source = given === undefined && file ? keyFileOf(file) : "REACH_KEY";
  if (secret === undefined) {
    throw new StoreError(`The store is encrypted, and its key is missing. Set REACH_KEY, or restore ${source}.`, true);
  }
  const cipher = new Cipher(secret, salt);
  if (check === undefined) {
    await writeMeta(tx, "salt", salt);
    await writeMeta(tx, "key_check", cipher.digest("key_check"));
  } else if (check !== cipher.digest("key_check")) {
    throw new StoreError(
      `${source} is not the key that this store was made with. Use that key, or another store.`,
      true,
    );
  }
  return cipher;
}
