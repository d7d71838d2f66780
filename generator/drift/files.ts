import { resolve, sep } from "node:path";
import { LOCK_FILE } from "../../runtime/contract/catalog.js";
import type { Lock } from "../../runtime/contract/index.js";
import { own } from "../../runtime/util/json.js";
import type { Build } from "../build/build.js";
import { fileDigest, type OutputFiles } from "../emit/modules.js";
import { displayPath } from "../support/problems.js";
import { isFile, isInside, readBytes } from "../support/source/workspace.js";
import { counted, unique } from "../support/util.js";
import type { Change } from "./change.js";

export const missingFile = (file: string): Change => ({
  rule: "file-missing",
  text: `The generated file ${displayPath(file)} is missing.`,
  sites: [],
});

/** A module's names and numbers, whatever a formatter does to its layout, quotes and the order of its imports. */
const wordsOf = (text: string): string => (text.match(/\w+/g) ?? []).sort().join(" ");

/** The generated modules that are not as the lock recorded them. `render` gives the output as it would be now. */
export function fileChanges(out: string, { files }: Lock, render: () => OutputFiles): Change[] {
  let rendered: OutputFiles | undefined;
  const formatted: string[] = [];
  const changes = Object.entries(files).flatMap(([path, digest]): Change | [] => {
    const file = resolve(out, path);
    if (!isInside(resolve(out), file) || !isFile(file)) return missingFile(file);
    const content = new TextDecoder().decode(readBytes(file));
    // Git may change line ends on checkout, which is no edit.
    if (fileDigest(content.replaceAll("\r\n", "\n")) === digest) return [];
    rendered ??= render();
    if (wordsOf(content) === wordsOf(String(rendered.get(path)))) {
      formatted.push(file);
      return [];
    }
    const text = `The generated file ${displayPath(file)} is not as reach-gen wrote it.`;
    return { rule: "file-edited", text, at: { file }, sites: [] };
  });
  const [file] = formatted;
  if (file === undefined) return changes;
  const folder = displayPath(resolve(out)).replaceAll(sep, "/");
  const text =
    `A formatter such as Prettier or Biome has rewritten ${counted(formatted.length, "generated file")}. ` +
    `Add the line ${folder}/ to .prettierignore, or "!${folder}" to files.includes in biome.json.`;
  return [{ rule: "files-formatted", text, at: { file }, sites: [] }, ...changes];
}

/** The runtime refuses a lock that is older than its overrides, even where no tool would change. */
export function staleLock({ sources }: Lock, { catalog }: Build): Change[] {
  const digests = Object.values(sources?.files ?? {});
  const [path] = Object.entries(catalog.sources?.files ?? {}).find(([, digest]) => !digests.includes(digest)) ?? [];
  if (!sources || path === undefined) return [];
  return [{ rule: "overrides-changed", text: `${path} has changed since the output was generated.`, sites: [] }];
}

/** The modules that generating would write or remove. The lock changes only if one of them does. */
export function outdatedFiles(rendered: OutputFiles, { files }: Lock): string[] {
  return unique([...rendered.keys(), ...Object.keys(files)]).filter((path) => {
    const content = rendered.get(path);
    return path !== LOCK_FILE && (content === undefined || fileDigest(content) !== own(files, path));
  });
}
