import { join, resolve } from "node:path";
import { isRecord, own, setOwn } from "../../runtime/json.js";
import { attempt, type Location, type Problem } from "../problems.js";
import { Document } from "../source/document.js";
import type { KeyPath } from "../source/positions.js";
import { isFile, readText } from "../source/workspace.js";
import { SETTINGS_YAML } from "../source/yaml.js";
import type { Overrides } from "./schema.js";

export const OVERRIDES_FILE = "reach.overrides.yaml";

export interface LoadedOverrides {
  overrides: Overrides;
  locate(path: KeyPath): Location;
}

/** Where the overrides are, or would be. Ignoring a `.yml` would silently drop every permission in it. */
export function overridesPath(root: string, given?: string): string {
  if (given !== undefined) return resolve(given);
  const usual = join(root, OVERRIDES_FILE);
  return [usual, usual.replace(/yaml$/, "yml")].find(isFile) ?? usual;
}

export async function loadOverrides(file: string, mustExist: boolean, problems: Problem[]): Promise<LoadedOverrides> {
  const document =
    mustExist || isFile(file) ? attempt(problems, () => new Document(file, readText(file), SETTINGS_YAML)) : undefined;
  if (!document) return { overrides: {}, locate: () => ({ file }) };
  problems.push(...document.duplicates);

  // zod takes a tenth of a small run to load.
  const [{ overridesSchema }, { validateDocument }] = await Promise.all([
    import("./schema.js"),
    import("./validate.js"),
  ]);
  const { value } = document;
  if (/\d\.\d*0\b/.test(document.text)) keepSpelling(value, new Document(file, document.text).value, false);
  // Keys that begin with `x-` are a place for YAML anchors.
  const settings = isRecord(value)
    ? Object.fromEntries(Object.entries(value).filter(([key]) => !key.startsWith("x-")))
    : (value ?? {});
  return {
    overrides: validateDocument(document, settings, overridesSchema, problems) ?? {},
    locate: (path) => document.locate(path),
  };
}

/** `value: 1.10` may be a version. It stays text until the spec's schema says that it is a number. */
function keepSpelling(settings: unknown, spelled: unknown, isWireValue: boolean): void {
  if (typeof settings !== "object" || settings === null) return;
  for (const [key, inner] of Object.entries(settings)) {
    const written = own(Object(spelled), key);
    if (typeof inner === "number" && (isWireValue || key === "value" || key === "equals"))
      setOwn<unknown>(settings as Record<string, unknown>, key, written);
    else if (key !== "fallback") keepSpelling(inner, written, key === "enum");
  }
}
