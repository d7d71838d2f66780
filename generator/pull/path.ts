import { existsSync, realpathSync } from "node:fs";
import { dirname, join, relative, resolve, sep } from "node:path";
import { unescape as percentDecode } from "node:querystring";
import { displayPath } from "../support/problems.js";
import { SPEC_FILE } from "../support/source/kinds.js";
import { isFile, isInside, readBytes, Workspace } from "../support/source/workspace.js";
import { commonFolder, Fetched, PullError } from "./fetched.js";
import { referencesIn } from "./references.js";

/** The git repository that a folder lies in, or else the folder itself. */
function repositoryOf(start: string): string {
  for (let folder = start; folder !== dirname(folder); folder = dirname(folder)) {
    if (existsSync(join(folder, ".git"))) return folder;
  }
  return start;
}

/** A file, or the spec files in a folder, and those that they refer to. `specs` is where they will go. */
export function fetchPath(given: string, base: string, specs: string): Fetched {
  if (!existsSync(resolve(base, given))) {
    throw new PullError(
      `There is no ${displayPath(resolve(base, given))}. A path starts at the overrides file, and a URL with https://.`,
    );
  }
  const source = realpathSync(resolve(base, given));
  const target = realpathSync(specs);
  if (isInside(target, source)) throw new PullError("It lies in the specs folder already. Remove its source.");
  const workspace = new Workspace(source, [target]);
  // A spec could otherwise have any file of this machine copied into the project.
  const boundary = repositoryOf(workspace.root);
  const nameOf = (file: string): string => relative(boundary, file).split(sep).join("/");
  const mayCopy = (file: string): boolean =>
    SPEC_FILE.test(file) &&
    isFile(file) &&
    isInside(boundary, realpathSync(file)) &&
    !/(^|\/)\.[^./]/.test(relative(workspace.root, file).replaceAll(sep, "/"));

  const files = new Set(isFile(source) ? [source] : workspace.files.filter(mayCopy));
  for (const file of files) {
    for (const [address, isNeeded] of referencesIn(file, readBytes(file))) {
      const other = resolve(dirname(file), percentDecode(address));
      if (mayCopy(other)) files.add(other);
      else if (isNeeded) {
        throw new PullError(
          `${displayPath(file)} refers to "${address}", which is no spec file in ${displayPath(boundary)}.`,
        );
      }
    }
  }
  if (files.size === 0) throw new PullError(`${displayPath(source)} holds no spec file.`);
  // Proto files import each other by their paths below the folder.
  const roots = [...files].some((file) => file.endsWith(".proto")) ? [join(workspace.root, "_")] : [];
  const skip = commonFolder([...files, ...roots].map(nameOf));
  const fetched = new Fetched();
  for (const file of files) fetched.add(nameOf(file).slice(skip), readBytes(file));
  return fetched;
}
