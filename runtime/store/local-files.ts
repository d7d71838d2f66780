import { randomBytes } from "node:crypto";
import {
  appendFileSync,
  chmodSync,
  existsSync,
  mkdirSync,
  readFileSync,
  renameSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { basename, dirname, join } from "node:path";

export const keyFileOf = (file: string): string => `${file.replace(/\.db$/, "")}.key`;

/** Creates the store's file if need be, and sees that only its owner can read it, and that git ignores it and its key. */
export function prepareFiles(file: string): void {
  mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
  try {
    // Exclusive, because closing a file that SQLite has open in this process would drop its locks.
    writeFileSync(file, "", { flag: "wx", mode: 0o600 });
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== "EEXIST") throw error;
  }
  const stats = statSync(file);
  if (!stats.isFile()) throw new Error(`${file} is not a file`);
  // A store that is in use may have been shared with a group on purpose, but never with everybody.
  const unwanted = stats.size === 0 ? 0o077 : 0o007;
  if (stats.size > 0 && (stats.mode & unwanted) === 0) return;
  ignoreInGit(file);
  // Only its owner can change a file's mode. In a container, a mounted file may be another's.
  if (stats.uid !== process.getuid?.()) return;
  for (const each of [file, `${file}-wal`, `${file}-shm`]) if (existsSync(each)) chmodSync(each, 0o600);
}

/** Adds the file, and all whose names begin like it or its key, to the .gitignore of its folder. */
export function ignoreInGit(file: string): void {
  const folder = dirname(file);
  const ignoreFile = join(folder, ".gitignore");
  const present = existsSync(ignoreFile) ? readFileSync(ignoreFile, "utf8") : undefined;
  const literal = (path: string) => `/${basename(path).replace(/[\\*?[]/g, "\\$&")}`;
  // The folder may be the user's own, so only Reach's files are named.
  const own = basename(folder) === ".reach" ? ["*"] : [`${literal(file)}*`, `${literal(keyFileOf(file))}*`];
  const missing = own.filter((line) => !present?.split(/\r?\n/).includes(line));
  const gap = present && !present.endsWith("\n") ? "\n" : "";
  if (missing.length > 0) appendFileSync(ignoreFile, `${gap}${missing.join("\n")}\n`);
}

/** The secret in the key file. Call it under the store's lock, so that two processes cannot make two keys. */
export function readKeyFile(file: string, create: boolean): string | undefined {
  const keyFile = keyFileOf(file);
  if (!existsSync(keyFile)) {
    if (!create) return undefined;
    writeFileSync(`${keyFile}.new`, `${randomBytes(32).toString("base64url")}\n`, { mode: 0o600, flush: true });
    renameSync(`${keyFile}.new`, keyFile);
  }
  return readFileSync(keyFile, "utf8").trim() || undefined;
}
