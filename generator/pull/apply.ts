import { replaceFiles } from "../support/replace-files.js";
import { isFile, readBytes } from "../support/source/workspace.js";
import type { Plan } from "./plan.js";

/** Git may change line ends on checkout, which is no reason to write a file again. */
function isCurrent(file: string, content: Buffer): boolean {
  const text = (bytes: Buffer): string => bytes.toString("latin1").replaceAll("\r\n", "\n");
  if (!isFile(file)) return false;
  return file.endsWith(".protoset") ? readBytes(file).equals(content) : text(readBytes(file)) === text(content);
}

/** Carries a plan out. Gives how many files it wrote. */
export function applyPlan({ write, remove }: Plan, root: string): number {
  const changed = [...write].filter(([file, content]) => !isCurrent(file, content));
  replaceFiles(root, changed, remove);
  return changed.length;
}
