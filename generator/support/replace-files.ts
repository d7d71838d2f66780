import {
  copyFileSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  renameSync,
  rmdirSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { dirname, join } from "node:path";
import { isFile } from "./source/workspace.js";

/**
 * Writes and removes files below `root`, all or none. Everything is written aside first and then renamed into place,
 * in order; if a rename fails, those before it are undone.
 */
export function replaceFiles(
  root: string,
  write: readonly (readonly [file: string, content: string | Buffer])[],
  remove: readonly string[],
): void {
  if (write.length + remove.length === 0) return;
  mkdirSync(root, { recursive: true });
  const staging = mkdtempSync(join(root, ".reach-gen-"));
  const undo: (() => void)[] = [];
  const setAside = (file: string, keep: typeof renameSync): void => {
    const backup = join(staging, `old-${undo.length}`);
    keep(file, backup);
    undo.push(() => renameSync(backup, file));
  };
  try {
    for (const [index, [, content]] of write.entries()) writeFileSync(join(staging, `new-${index}`), content);
    for (const file of remove) setAside(file, renameSync);
    for (const [index, [file]] of write.entries()) {
      const created = mkdirSync(dirname(file), { recursive: true });
      const isNew = !isFile(file);
      // Copied rather than moved, so that a reader never finds the file missing.
      if (!isNew) setAside(file, copyFileSync);
      renameSync(join(staging, `new-${index}`), file);
      if (isNew) undo.push(() => rmSync(created ?? file, { recursive: true }));
    }
  } catch (error) {
    for (const step of undo.reverse()) step();
    throw error;
  } finally {
    rmSync(staging, { recursive: true, force: true });
  }
  const emptied = [...new Set(remove.map(dirname))].sort().reverse();
  for (const folder of emptied) if (folder !== root && readdirSync(folder).length === 0) rmdirSync(folder);
}
