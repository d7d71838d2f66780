import { basename, dirname, relative, sep } from "node:path";
import { words } from "../model/naming/words.js";
import { displayPath, type Problem } from "../support/problems.js";
import { fileStem, isFile, type Workspace } from "../support/source/workspace.js";
import { compareText, digest, groupBy } from "../support/util.js";
import { FORMATS } from "./formats.js";
import type { ApiSource } from "./reader.js";

export interface NamedSource extends ApiSource {
  name: string;
  /** The name in lower-case ASCII words, for folders, identifiers and variables. */
  slug: string;
}

export function apiSlug(name: string): string {
  const parts: string[] = name.toLowerCase().match(/[a-z0-9]+/g) ?? [];
  // Two names in another script must not come to the same variables.
  if (words(name).length === 0 || /[^\p{ASCII}]/u.test(name)) parts.push(digest(name.normalize(), 6));
  return parts.join("_");
}

export const envPrefixOf = (name: string): string => `REACH_${apiSlug(name).toUpperCase()}`;

/** Finds the APIs in SPECS, and names each after its folder, or after its file where it has no folder to itself. */
export function discoverApis(workspace: Workspace, problems: Problem[]): NamedSource[] {
  const sources = FORMATS.flatMap((find) => find(workspace, problems));
  const stepsOf = (source: ApiSource): string[] => relative(workspace.root, source.path).split(sep);
  const perFolder = groupBy(sources, (source) => stepsOf(source)[0]);

  const nameOf = (source: ApiSource): string => {
    const [top = "", ...below] = stepsOf(source);
    if (below.length > 0 && perFolder.get(top)?.length === 1) return top;
    if (!isFile(source.path)) return basename(source.path);
    const stem = fileStem(source.path);
    const saysNothing = /^(openapi|swagger|spec|schema|api|index)$/i.test(stem);
    return below.length > 0 && saysNothing ? basename(dirname(source.path)) : stem;
  };

  const named = sources
    .map((source) => ({ ...source, name: nameOf(source).normalize() }))
    .map((source) => ({ ...source, slug: apiSlug(source.name) }))
    .sort((a, b) => compareText(a.name, b.name));
  return [...groupBy(named, (source) => source.slug).values()].flatMap(([first, ...others]) => {
    if (!first) return [];
    for (const other of others) {
      const message = `This API and ${displayPath(first.path)} would both be named "${first.name}". Rename or remove one.`;
      problems.push({ at: { file: other.path }, message });
    }
    return [first];
  });
}
