import { randomBytes } from "node:crypto";
import { appendFileSync, existsSync, mkdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";

export const keyFileOf = (file: string): string => `${file.replace(/\.db$/, "")}.key`;

/** Creates the store's file so that only its owner can read it, and so that git ignores it and its key. */
export function prepareFiles(file: string): void {
  if (existsSync(file)) return;
  const folder = dirname(file);
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  const ignoreFile = join(folder, ".gitignore");
  const present = existsSync(ignoreFile) ? readFileSync(ignoreFile, "utf8") : undefined;
  const literal = (path: string) => `/${basename(path).replace(/[\\*?[]/g, "\\$&")}`;
  // The folder may be the user's own, so only Reach's files are named.
  const own = basename(folder) === ".reach" ? ["*"] : [`${literal(file)}*`, `${literal(keyFileOf(file))}*`];
  const missing = own.filter((line) => !present?.split(/\r?\n/).includes(line));
  const gap = present && !present.endsWith("\n") ? "\n" : "";
  if (missing.length > 0) appendFileSync(ignoreFile, `${gap}${missing.join("\n")}\n`);
  try {
    // Exclusive, because closing a file that SQLite has open in this process would drop its locks.
    writeFileSync(file, "", { flag: "wx", mode: 0o600 });
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== "EEXIST") throw error;
  }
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
