import { resolve } from "node:path";
import { LOCK_FILE } from "../../runtime/contract/catalog.js";
import type { Lock } from "../../runtime/contract/index.js";
import { own } from "../../runtime/util/json.js";
import { fileDigest, type OutputFiles } from "../emit/modules.js";
import { displayPath } from "../support/problems.js";
import { isFile, isInside, readBytes } from "../support/source/workspace.js";
import { unique } from "../support/util.js";
import type { Change } from "./change.js";

export const missingFile = (file: string): Change => ({
  rule: "file-missing",
  text: `The generated file ${displayPath(file)} is missing.`,
  sites: [],
});

/** The generated modules that are not as the lock recorded them. */
export function fileChanges(out: string, { files }: Lock): Change[] {
  return Object.entries(files).flatMap(([path, digest]): Change | [] => {
    const file = resolve(out, path);
    if (!isInside(resolve(out), file) || !isFile(file)) return missingFile(file);
    // Git may change line ends on checkout, which is no edit.
    if (fileDigest(new TextDecoder().decode(readBytes(file)).replaceAll("\r\n", "\n")) === digest) return [];
    const text = `The generated file ${displayPath(file)} is not as reach-gen wrote it.`;
    return { rule: "file-edited", text, at: { file }, sites: [] };
  });
}

/** The modules that generating would write or remove. The lock changes only if one of them does. */
export function outdatedFiles(rendered: OutputFiles, { files }: Lock): string[] {
  return unique([...rendered.keys(), ...Object.keys(files)]).filter((path) => {
    const content = rendered.get(path);
    return path !== LOCK_FILE && (content === undefined || fileDigest(content) !== own(files, path));
  });
}
