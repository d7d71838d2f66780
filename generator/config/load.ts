import { join, resolve } from "node:path";
import type { KeyPath } from "../../runtime/util/files/positions.js";
import { attempt, type Location, type Problem } from "../support/problems.js";
import { isFile, readText } from "../support/source/workspace.js";
import type { Overrides } from "./schema.js";
import { readSettings, withoutAnchors } from "./settings-file.js";

interface LoadedOverrides {
  overrides: Overrides;
  locate(path: KeyPath): Location;
}

export const OVERRIDES_FILE = "reach.overrides.yaml";

/** Where the overrides are, or would be. Ignoring a `.yml` would silently drop every permission in it. */
export function overridesPath(root: string, given?: string): string {
  if (given !== undefined) return resolve(given);
  const usual = join(root, OVERRIDES_FILE);
  return [usual, usual.replace(/yaml$/, "yml")].find(isFile) ?? usual;
}

export async function loadOverrides(file: string, mustExist: boolean, problems: Problem[]): Promise<LoadedOverrides> {
  const document = mustExist || isFile(file) ? attempt(problems, () => readSettings(file, readText(file))) : undefined;
  if (!document) return { overrides: {}, locate: () => ({ file }) };
  problems.push(...document.duplicates);

  // zod takes a tenth of a small run to load.
  const [{ overridesSchema }, { validateDocument }] = await Promise.all([
    import("./schema.js"),
    import("./validate.js"),
  ]);
  return {
    overrides: validateDocument(document, withoutAnchors(document.value ?? {}), overridesSchema, problems) ?? {},
    locate: (path) => document.locate(path),
  };
}
