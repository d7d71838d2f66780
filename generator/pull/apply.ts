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
import { isFile, readBytes } from "../source/workspace.js";
import type { Plan } from "./plan.js";

/** Git may change line ends on checkout, which is no reason to write a file again. */
function isCurrent(file: string, content: Buffer): boolean {
  const text = (bytes: Buffer): string => bytes.toString("latin1").replaceAll("\r\n", "\n");
  if (!isFile(file)) return false;
  return file.endsWith(".protoset") ? readBytes(file).equals(content) : text(readBytes(file)) === text(content);
}

/** Carries a plan out by renames, which are undone if one fails. Gives how many files it wrote. */
export function applyPlan({ write, remove }: Plan, root: string): number {
  const changed = [...write].filter(([file, content]) => !isCurrent(file, content));
  if (changed.length + remove.length === 0) return 0;
  const staging = mkdtempSync(join(root, ".reach-pull-"));
  const undo: (() => void)[] = [];
  const setAside = (file: string, keep: typeof renameSync): void => {
    const backup = join(staging, `old-${undo.length}`);
    keep(file, backup);
    undo.push(() => renameSync(backup, file));
  };
  try {
    for (const [index, [, content]] of changed.entries()) writeFileSync(join(staging, `new-${index}`), content);
    for (const [index, [file]] of changed.entries()) {
      const created = mkdirSync(dirname(file), { recursive: true });
      const isNew = !isFile(file);
      if (!isNew) setAside(file, copyFileSync);
      renameSync(join(staging, `new-${index}`), file);
      if (isNew) undo.push(() => rmSync(created ?? file, { recursive: true }));
    }
    for (const file of remove) setAside(file, renameSync);
  } catch (error) {
    for (const step of undo.reverse()) step();
    throw error;
  } finally {
    rmSync(staging, { recursive: true, force: true });
  }
  const emptied = [...new Set(remove.map(dirname))].sort().reverse();
  for (const folder of emptied) if (folder !== root && readdirSync(folder).length === 0) rmdirSync(folder);
  return changed.length;
}
