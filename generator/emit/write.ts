import {
  constants,
  copyFileSync,
  lstatSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmdirSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { dirname, join, resolve } from "node:path";
import { LOCK_FILE } from "../../runtime/contract/catalog.js";
import type { Lock } from "../../runtime/contract/index.js";
import { BadInput, type Problem } from "../problems.js";
import { isInside, onFile } from "../source/workspace.js";
import type { OutputFiles } from "./modules.js";
import { HEADER } from "./templates.js";

export interface Written {
  changed: number;
  removed: number;
}

const entryAt = (file: string) => onFile(file, () => lstatSync(file, { throwIfNoEntry: false }));

const isGenerated = (content: Buffer): boolean =>
  content
    .toString("utf8", 0, 200)
    .replace(/^\ufeff/, "")
    .startsWith(HEADER.slice(0, 26));

/**
 * Replaces the output. Everything is written aside first and then renamed into place, the lock last; if a rename fails,
 * those before it are undone. Only files that Reach wrote are replaced or removed.
 */
export function writeOutput(folder: string, files: OutputFiles, previous: Lock | undefined): Written {
  const out = resolve(folder);
  const problems: Problem[] = [];
  const changed = [...files].filter(([path, text]) => {
    const file = join(out, path);
    const entry = entryAt(file);
    if (!entry) return true;
    const content = entry.isFile() ? onFile(file, () => readFileSync(file)) : undefined;
    if (content && (path === LOCK_FILE || isGenerated(content))) return !content.equals(Buffer.from(text));
    problems.push({
      at: { file },
      message: "reach-gen did not write this, and will not overwrite it. Move it, or choose another --out.",
    });
    return false;
  });
  if (problems.length > 0) throw new BadInput(...problems);

  const stale = Object.keys(previous?.files ?? {})
    .filter((path) => !files.has(path))
    .map((path) => resolve(out, path))
    .filter((file) => isInside(out, file) && entryAt(file)?.isFile() && isGenerated(readFileSync(file)));
  if (changed.length + stale.length > 0) onFile(out, () => replace(out, changed, stale));
  return { changed: changed.length, removed: stale.length };
}

function replace(out: string, changed: readonly [string, string][], stale: readonly string[]): void {
  mkdirSync(out, { recursive: true });
  const staging = mkdtempSync(join(out, ".reach-gen-"));
  const done: [from: string, to: string][] = [];
  const move = (from: string, to: string): void => {
    renameSync(from, to);
    done.push([from, to]);
  };
  try {
    for (const [index, [, text]] of changed.entries()) writeFileSync(join(staging, `new-${index}`), text);
    for (const [index, file] of stale.entries()) move(file, join(staging, `stale-${index}`));
    for (const [index, [path]] of changed.entries()) {
      const file = join(out, path);
      mkdirSync(dirname(file), { recursive: true });
      if (entryAt(file)) {
        // The old file is copied rather than moved, so that a reader never finds the file missing.
        copyFileSync(file, join(staging, `old-${index}`), constants.COPYFILE_FICLONE);
        renameSync(join(staging, `new-${index}`), file);
        done.push([file, join(staging, `old-${index}`)]);
      } else move(join(staging, `new-${index}`), file);
    }
  } catch (error) {
    for (const [from, to] of done.reverse()) renameSync(to, from);
    throw error;
  } finally {
    rmSync(staging, { recursive: true, force: true });
  }
  for (const folder of new Set(stale.map(dirname))) if (readdirSync(folder).length === 0) rmdirSync(folder);
}
