import { statSync } from "node:fs";
import { dirname, extname, join, relative, resolve, sep } from "node:path";
import { unescape as percentDecode } from "node:querystring";
import { isRecord } from "../../runtime/json.js";
import { isFile, isInside, readBytes, type Workspace } from "../source/workspace.js";
import { type Fetched, PullError } from "./fetched.js";
import { parsed, referencesOf } from "./references.js";

/** What a pull does to the specs folder, by absolute paths. */
export interface Plan {
  write: Map<string, Buffer>;
  remove: string[];
}

const DATA_FILE = /\.(json|ya?ml)$/i;

/** Extensions that one reader takes alike. JSON is also YAML, but not the reverse. */
const canHold = (file: string, path: string): boolean =>
  [/\.ya?ml \.(json|ya?ml)$/, /\.(graphqls?|gql) \.(graphqls?|gql)$/, /^(\S+) \1$/].some((pair) =>
    pair.test(`${extname(file)} ${extname(path)}`.toLowerCase()),
  );

/** Overlays and overrides are the user's word on a spec, and could change other APIs too. */
function isUsersOwn(path: string, content: Buffer): boolean {
  if (/(^|\/)reach\.(overrides|lock)\.\w+$/.test(path)) return true;
  const document = DATA_FILE.test(path) && content.includes("overlay") ? parsed(path, content) : undefined;
  return isRecord(document) && document.overlay !== undefined && document.actions !== undefined;
}

/** The files that were the old spec. Whatever else lies beside them is the user's. */
function oldFiles(current: string, folder: string, workspace: Workspace, write: ReadonlyMap<string, Buffer>): string[] {
  if (isFile(current)) {
    const files = new Set([current]);
    for (const file of files) {
      for (const address of DATA_FILE.test(file) ? referencesOf(parsed(file, readBytes(file))).keys() : []) {
        const target = resolve(dirname(file), percentDecode(address));
        if (isInside(folder, target) && isFile(target)) files.add(target);
      }
    }
    return [...files];
  }
  // Imports that were added by hand lie in folders that the source does not write to.
  const treeOf = (file: string): string => relative(current, dirname(file)).split(sep)[0] ?? "";
  const trees = new Set([...write.keys()].map(treeOf));
  const keepsImports = [...write.keys()].some((file) => file.endsWith(".proto"));
  return workspace.files.filter(
    (file) =>
      isInside(current, file) && /\.(proto|graphqls?|gql)$/i.test(file) && (!keepsImports || trees.has(treeOf(file))),
  );
}

/** Decides where an API's fetched files go. `current` is its main file or folder, if it has one yet. */
export function planPull(name: string, fetched: Fetched, current: string | undefined, workspace: Workspace): Plan {
  const files = [...fetched.files].filter(([path, content]) => !isUsersOwn(path, content));
  const folder = join(workspace.root, name);
  const [only] = files.length === 1 ? files : [];
  const hasFolder = statSync(folder, { throwIfNoEntry: false })?.isDirectory() === true;
  const isLoose = current ? isFile(current) && !isInside(folder, current) : !hasFolder;

  let write = new Map(files.map(([path, content]) => [join(folder, path), content]));
  if (only && current && isFile(current) && canHold(current, only[0])) write = new Map([[current, only[1]]]);
  else if (only && isLoose) {
    const stem = current ? current.slice(0, current.length - extname(current).length) : folder;
    write = new Map([[stem + extname(only[0]), only[1]]]);
  }
  if (isFile(workspace.path) && !write.has(workspace.path)) {
    throw new PullError("The new spec does not fit in this one file. Name its folder instead.");
  }
  const old = current ? oldFiles(current, folder, workspace, write) : [];
  const mine = [...write.keys()].find((file) => isFile(file) && isUsersOwn(file, readBytes(file)));
  if (mine)
    throw new PullError(`The source would overwrite your overlay ${relative(workspace.root, mine)}. Rename that.`);
  return { write, remove: old.filter((file) => !write.has(file)) };
}
