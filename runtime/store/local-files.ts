import { randomBytes } from "node:crypto";
import {
  appendFileSync,
  chmodSync,
  closeSync,
  existsSync,
  fsyncSync,
  mkdirSync,
  openSync,
  readFileSync,
  renameSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { basename, dirname, join } from "node:path";

export const keyFileOf = (file: string): string => `${file.replace(/\.db$/, "")}.key`;

/** Holds the new key while a rotation is under way. */
export const nextKeyFileOf = (file: string): string => `${keyFileOf(file)}.next`;

export const newSecret = (): string => randomBytes(32).toString("base64url");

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

export function readKeyFile(keyFile: string): string | undefined {
  try {
    return readFileSync(keyFile, "utf8").trim() || undefined;
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== "ENOENT") throw error;
    return undefined;
  }
}

/** Gives the file's secret, which is new if it has none. Call it under the store's lock, so that only one is made. */
export function createKeyFile(keyFile: string): string {
  const present = readKeyFile(keyFile);
  if (present) return present;
  const secret = newSecret();
  writeFileSync(`${keyFile}.new`, `${secret}\n`, { mode: 0o600 });
  moveDurably(`${keyFile}.new`, keyFile);
  return secret;
}

/** After a power cut, `to` is either as it was or whole. */
export function moveDurably(from: string, to: string): void {
  const sync = (path: string, flags: string) => {
    const descriptor = openSync(path, flags);
    try {
      fsyncSync(descriptor);
    } finally {
      closeSync(descriptor);
    }
  };
  sync(from, "r+");
  renameSync(from, to);
  // Windows cannot open a folder, and has no need to.
  if (process.platform !== "win32") sync(dirname(to), "r");
}
