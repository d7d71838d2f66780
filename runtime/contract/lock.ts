import { readFileSync } from "node:fs";
import { isRecord } from "../util/json.js";
import { LOCK_FORMAT_VERSION, type Lock } from "./catalog.js";

/** The lock exists but cannot be used. The message says why and what to do. */
export class LockError extends Error {}

const RESTORE = "Restore it from version control, or delete it and run reach-gen again.";

/** Reads a lock, or gives undefined where there is none. */
export function readLock(file: string): Lock | undefined {
  let lock: unknown;
  try {
    lock = JSON.parse(new TextDecoder().decode(readFileSync(file)));
  } catch (error) {
    const { code, message } = error as NodeJS.ErrnoException;
    if (code === "ENOENT" || code === "ENOTDIR") return undefined;
    throw new LockError(`The lock cannot be read (${message}). ${RESTORE}`);
  }
  if (isRecord(lock) && typeof lock.format_version === "number" && lock.format_version > LOCK_FORMAT_VERSION) {
    throw new LockError(
      `The lock has format version ${lock.format_version}, and this release reads up to ${LOCK_FORMAT_VERSION}. Upgrade reach-gen.`,
    );
  }
  if (!isLock(lock)) throw new LockError(`This is not a lock that reach-gen wrote. ${RESTORE}`);
  return lock;
}

function isLock(value: unknown): value is Lock {
  const listOf = (list: unknown, ...records: string[]): boolean =>
    Array.isArray(list) &&
    list.every(
      (item) => isRecord(item) && typeof item.name === "string" && records.every((key) => isRecord(item[key])),
    );
  return (
    isRecord(value) &&
    value.format_version === LOCK_FORMAT_VERSION &&
    listOf(value.apis, "schemas") &&
    listOf(value.tools, "input", "binding") &&
    isRecord(value.policy) &&
    isRecord(value.files)
  );
}
