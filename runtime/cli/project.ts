import { existsSync } from "node:fs";
import { dirname, join, relative, resolve } from "node:path";
import type { Api } from "../contract/index.js";
import { DEFAULT_STORE } from "../store/location.js";
import { mapValues } from "../util/json.js";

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

/** An API whose `tls` and token files are found as by `findInProject`. In the project's own folder nothing changes. */
export function withProjectFiles(api: Api, from: string): Api {
  const locate = (file: string): string => {
    const inProject = resolve(projectOf(from), file);
    return inProject !== resolve(file) && existsSync(inProject) ? inProject : file;
  };
  const tls = api.tls && mapValues(api.tls as Record<string, string>, locate);
  const credentials =
    api.credentials &&
    mapValues(api.credentials, (one) =>
      one.type === "token" && one.token_file ? { ...one, token_file: locate(one.token_file) } : one,
    );
  return { ...api, ...(tls && { tls }), ...(credentials && { credentials }) };
}
