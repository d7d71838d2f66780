import { existsSync } from "node:fs";
import { dirname, join, resolve } from "node:path";

/** The nearest folder above the output that has a package.json, or else the one that holds it. */
function projectOf(from: string): string {
  const parent = dirname(resolve(from));
  for (let folder = parent; folder !== dirname(folder); folder = dirname(folder)) {
    if (existsSync(join(folder, "package.json"))) return folder;
  }
  return parent;
}

/** The first of these files that is in the working folder, or else in the project of `--from`. */
export function findInProject(names: readonly string[], from: string): string | undefined {
  const project = projectOf(from);
  return [...names, ...names.map((name) => join(project, name))].find((file) => existsSync(file));
}
