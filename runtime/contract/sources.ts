import { createHash } from "node:crypto";
import { existsSync, readFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { loadYaml } from "../util/files/yaml.js";
import { type Fields, isRecord, mapValues } from "../util/json.js";
import { canonical } from "../util/values.js";
import type { Catalog } from "./catalog.js";

const isBlank = (value: unknown): boolean =>
  value === null || value === undefined || (isRecord(value) && Object.keys(value).length === 0);

const without = (fields: Fields, isLeftOut: (key: string, value: unknown) => boolean): Fields =>
  Object.fromEntries(Object.entries(fields).filter(([key, value]) => !isLeftOut(key, value)));

/** The overrides without what changes no output: accepted findings, anchors, and the empty entries that `init` writes. */
export function withoutBlanks(overrides: Fields): Fields {
  const trim = (api: unknown) =>
    isRecord(api) ? without(api, (key, value) => key === "tools" && isBlank(value)) : api;
  const apis = without(mapValues(isRecord(overrides.apis) ? overrides.apis : {}, trim), (_, api) => isBlank(api));
  return without(
    { ...overrides, apis },
    (key, value) => /^(accept$|x-|\$schema$)/.test(key) || (key === "apis" && isBlank(value)),
  );
}

const digestOf = (value: unknown): string => createHash("sha256").update(canonical(value)).digest("hex").slice(0, 16);

export const NO_SETTINGS = digestOf({});

/** What a settings file says, without its comments, layout and line ends. One that cannot be parsed is its text. */
function settingsIn(file: string): unknown {
  const text = new TextDecoder().decode(readFileSync(file));
  try {
    const value = loadYaml(text, "spelled") ?? {};
    return isRecord(value) ? withoutBlanks(value) : value;
  } catch {
    return text;
  }
}

export const settingsDigest = (file: string): string => digestOf(settingsIn(file));

export function projectName(folder: string): string | undefined {
  try {
    return JSON.parse(new TextDecoder().decode(readFileSync(join(folder, "package.json")))).name;
  } catch {
    return undefined;
  }
}

const andAbove = (folder: string): string[] =>
  folder === dirname(folder) ? [folder] : [folder, ...andAbove(dirname(folder))];

/**
 * The folder in which the catalog was generated. Generated code does not know where it lies, since a bundler moves it,
 * so the folder is sought upwards from each of `starts`. Most deployments have no specs, and so no project.
 */
export function findProject(
  { sources }: Catalog,
  starts = [dirname(process.argv[1] ?? "."), process.cwd()],
): string | undefined {
  if (!sources) return undefined;
  const hasSpecs = (folder: string) =>
    Object.keys(sources.files).some((path) => existsSync(dirname(resolve(folder, path))));
  return starts
    .flatMap((start) => andAbove(resolve(start)))
    .find((folder) => hasSpecs(folder) && projectName(folder) === sources.project);
}

/** Throws if the catalog's overrides or tools files have changed, since their new rules would not be obeyed. */
export function checkFresh(catalog: Catalog, starts?: string[]): void {
  const { sources, apis } = catalog;
  const project = findProject(catalog, starts);
  if (!sources || project === undefined) return;
  for (const [path, digest] of Object.entries(sources.files)) {
    const file = [path, path.replace(/\.yaml$/, ".yml")].map((name) => resolve(project, name)).find(existsSync);
    if (file === undefined) continue;
    const settings = settingsIn(file);
    const named = isRecord(settings) && isRecord(settings.apis) ? Object.keys(settings.apis) : undefined;
    // Another project with no name may have the same folders.
    if (named && !apis.some(({ name }) => named.includes(name))) return;
    if (digestOf(settings) !== digest)
      throw new Error(`The lock is stale: ${file} has changed since the tools were generated. Run reach-gen again.`);
  }
}
