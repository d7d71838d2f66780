import { existsSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { messageOf } from "../util/text.js";
import { type Database, StoreError } from "./database.js";
import { moveDurably } from "./local-files.js";
import type { StoreSettings } from "./location.js";

const refusal = (message: string) => new StoreError(message, true);

export function fileOf({ location }: StoreSettings): string {
  if (location.kind === "file") return location.file;
  throw refusal(
    "Only a store in a file is backed up and restored by Reach. For PostgreSQL, use pg_dump or its archive.",
  );
}

/** Writes the store as it is at one moment to a new file, while other processes go on using it. */
export async function backUp(db: Database, path: string): Promise<void> {
  const target = resolve(path);
  if (existsSync(target)) throw refusal(`${target} exists. Name a new file.`);
  const partial = `${target}.${process.pid}.partial`;
  try {
    mkdirSync(dirname(target), { recursive: true, mode: 0o700 });
    writeFileSync(partial, "", { mode: 0o600 });
    await db.all("VACUUM INTO $1", [partial]);
    moveDurably(partial, target);
  } catch (error) {
    if (existsSync(partial)) rmSync(partial);
    throw new StoreError(`${target} cannot be written: ${messageOf(error)}`);
  }
}
