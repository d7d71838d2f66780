import { statSync } from "node:fs";
import { StoreError } from "./database.js";
import type { Erasure, Subject } from "./forget.js";
import type { Restoration } from "./restore.js";
import type { Rotation } from "./rotate.js";
import type { Store } from "./store.js";

/** What an operator does to the store as a whole. Each rejects with a StoreError when it cannot be done. */
export interface Upkeep {
  /** Erases a user's or a tenant's records, results and approvals. Their writes are still not sent twice. */
  forget(subject: Subject): Promise<Erasure>;
  /** Encrypts the store under `newKey`, or under a new key file. Run it again to finish one that was cut short. */
  rotateKey(): Promise<Rotation>;
  /** Copies a SQLite store to a new file, while it is in use. The copy opens with the key of today. */
  backup(file: string): Promise<void>;
  /** Takes a SQLite store back to a backup. Open approvals expire. */
  restore(file: string): Promise<Restoration>;
}

export function upkeepOf(store: Store): Upkeep {
  const { settings } = store;
  /** Opening makes a store, and an empty one in the wrong folder would make each of these seem to work. */
  async function existing() {
    const { location } = settings;
    if (location.kind === "file" && !statSync(location.file, { throwIfNoEntry: false })?.size)
      throw new StoreError(`There is no store at ${location.file}.`, true);
    return store.open();
  }
  return {
    forget: async (subject) => (await import("./forget.js")).forget(await existing(), subject),
    rotateKey: async () => (await import("./rotate.js")).rotateKey(await existing(), settings),
    async backup(file) {
      const { backUp, fileOf } = await import("./backup.js");
      fileOf(settings);
      return backUp((await existing()).db, file);
    },
    restore: async (file) => (await import("./restore.js")).restore(settings, file),
  };
}
