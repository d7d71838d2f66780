import { messageOf } from "../util/text.js";
import type { Cipher } from "./cipher.js";
import { type Database, StoreError } from "./database.js";
import { Keys, underCurrentKey } from "./keys.js";
import { prepareFiles } from "./local-files.js";
import type { StoreSettings } from "./location.js";
import { migrate } from "./migrations.js";
import { Slots } from "./slots.js";

export interface OpenStore {
  db: Database;
  /** Seal only inside the transaction that stores the value, which is run again if the key has been rotated. */
  cipher: Cipher;
  slots: Slots;
  keys: Keys;
  /** The store was last seen under a key that this process lacks. */
  isLockedOut: boolean;
  /** Follows a rotation, or throws if this process lacks the new key. */
  reloadKey(signal?: AbortSignal): Promise<void>;
}

const DEFAULT_POOL_SIZE = 10;

export async function openStore(settings: StoreSettings): Promise<OpenStore> {
  let db: Database | undefined;
  try {
    db = await connect(settings);
    const keys = new Keys(settings);
    return unlocked(db, keys, await migrate(db, (tx) => keys.unlock(tx)));
  } catch (error) {
    await db?.close().catch(() => {});
    throw error instanceof StoreError ? error : new StoreError(`The store cannot be opened: ${messageOf(error)}.`);
  }
}

function unlocked(db: Database, keys: Keys, cipher: Cipher): OpenStore {
  async function reloadKey(signal?: AbortSignal): Promise<void> {
    try {
      cipher.keyring = await db.read((sql) => keys.readKeyring(sql), { signal });
      store.isLockedOut = false;
    } catch (error) {
      store.isLockedOut ||= error instanceof StoreError && error.permanent;
      throw error;
    }
  }
  const guarded = underCurrentKey(db, cipher, reloadKey);
  const store: OpenStore = { db: guarded, cipher, slots: new Slots(db), keys, isLockedOut: false, reloadKey };
  return store;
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
