import { existsSync } from "node:fs";
import { dirname, join, relative, resolve } from "node:path";
import { DEFAULT_STORE } from "../store/location.js";

const SIGNS_OF_A_PROJECT = ["package.json", "specs", DEFAULT_STORE];

/** The nearest folder above the output that has a package.json, specs or a store, or else the one that holds it. */
export function projectOf(from: string): string {
  const parent = dirname(resolve(from));
  for (let folder = parent; folder !== dirname(folder); folder = dirname(folder)) {
    if (SIGNS_OF_A_PROJECT.some((name) => existsSync(join(folder, name)))) return folder;
  }
  return parent;
}

/** The first of these files that is in the project of `--from`, or else in the working folder. */
export function findInProject(names: readonly string[], from: string): string | undefined {
  const project = projectOf(from);
  return [...names.map((name) => relative(".", join(project, name))), ...names].find((file) => existsSync(file));
}
