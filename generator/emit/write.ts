import { lstatSync, readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { LOCK_FILE } from "../../runtime/contract/catalog.js";
import type { Lock } from "../../runtime/contract/index.js";
import { BadInput, type Problem } from "../support/problems.js";
import { replaceFiles } from "../support/replace-files.js";
import { isInside, onFile } from "../support/source/workspace.js";
import type { OutputFiles } from "./modules.js";
import { HEADER } from "./templates.js";

export interface Written {
  changed: number;
  removed: number;
}

const ATTRIBUTES_FILE = ".gitattributes";
const ATTRIBUTES = `# The lock repeats the modules, so reviews fold it away. reach-gen never changes this file: it is yours to edit.
/reach.lock.json linguist-generated=true
`;

const entryAt = (file: string) => onFile(file, () => lstatSync(file, { throwIfNoEntry: false }));

const isGenerated = (content: Buffer): boolean =>
  content
    .toString("utf8", 0, 200)
    .replace(/^\ufeff/, "")
    .startsWith(HEADER.slice(0, 26));

/** Replaces the output, the lock last. Only files that Reach wrote are replaced or removed. */
export function writeOutput(folder: string, files: OutputFiles, previous: Lock | undefined): Written {
  const out = resolve(folder);
  const problems: Problem[] = [];
  const changed = [...files].filter(([path, wanted]) => {
    const file = join(out, path);
    const entry = entryAt(file);
    if (!entry) return true;
    const content = entry.isFile() ? onFile(file, () => readFileSync(file)) : undefined;
    if (content && (path === LOCK_FILE || isGenerated(content))) return !content.equals(wanted);
    problems.push({
      at: { file },
      message: "reach-gen did not write this, and will not overwrite it. Move it, or choose another --out.",
    });
    return false;
  });
  if (problems.length > 0) throw new BadInput(...problems);
  // It is in no lock, so a user's own file or edit is neither overwritten nor drift.
  if (!entryAt(join(out, ATTRIBUTES_FILE))) changed.unshift([ATTRIBUTES_FILE, Buffer.from(ATTRIBUTES)]);

  const stale = Object.keys(previous?.files ?? {})
    .filter((path) => !files.has(path))
    .map((path) => resolve(out, path))
    .filter((file) => isInside(out, file) && entryAt(file)?.isFile() && isGenerated(readFileSync(file)));
  const writes = changed.map(([path, content]) => [join(out, path), content] as const);
  onFile(out, () => replaceFiles(out, writes, stale));
  return { changed: changed.length, removed: stale.length };
}
