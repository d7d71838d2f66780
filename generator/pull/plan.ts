import { statSync } from "node:fs";
import { dirname, extname, join, relative, resolve, sep } from "node:path";
import { unescape as percentDecode } from "node:querystring";
import { isExecutableDefinitionNode, parse } from "graphql";
import { isRecord } from "../../runtime/util/json.js";
import { DATA_FILE, GRAPHQL_FILE } from "../support/source/kinds.js";
import { isFile, isInside, readBytes, type Workspace } from "../support/source/workspace.js";
import { type Fetched, PullError } from "./fetched.js";
import { parseData, referencesIn } from "./references.js";

/** What a pull does to the specs folder, by absolute paths. */
export interface Plan {
  write: Map<string, Buffer>;
  remove: string[];
}

/** Extensions that one reader takes alike. JSON is also YAML, but not the reverse. */
const canHold = (file: string, path: string): boolean =>
  [/\.ya?ml \.(json|ya?ml)$/, /\.(graphqls?|gql) \.(graphqls?|gql)$/, /\.xml \.wsdl$/, /^(\S+) \1$/].some((pair) =>
    pair.test(`${extname(file)} ${extname(path)}`.toLowerCase()),
  );

/** Overlays and overrides are the user's word on a spec, and could change other APIs too. */
function isUsersOwn(path: string, content: Buffer): boolean {
  if (/(^|\/)reach\.(overrides|lock)\.\w+$/.test(path)) return true;
  const document = DATA_FILE.test(path) && content.includes("overlay") ? parseData(path, content) : undefined;
  return isRecord(document) && document.overlay !== undefined && document.actions !== undefined;
}

/** GraphQL operations are written by the user, and lie among the schema's files. */
function hasOperations(path: string, content: Buffer): boolean {
  if (!GRAPHQL_FILE.test(path)) return false;
  try {
    return parse(new TextDecoder().decode(content), { noLocation: true }).definitions.some(isExecutableDefinitionNode);
  } catch {
    // It may be an operation that is being written.
    return /\b(query|mutation|fragment)\s+\w/.test(content.toString());
  }
}

/** The files that were the old spec. Whatever else lies beside them is the user's. */
function oldFiles(current: string, folder: string, workspace: Workspace, write: ReadonlyMap<string, Buffer>): string[] {
  if (isFile(current)) {
    const files = new Set([current]);
    for (const file of files) {
      for (const address of referencesIn(file, readBytes(file)).keys()) {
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
      isInside(current, file) &&
      /\.(proto|graphqls?|gql)$/i.test(file) &&
      !hasOperations(file, readBytes(file)) &&
      (!keepsImports || trees.has(treeOf(file))),
  );
}

/** Decides where an API's fetched files go. `current` is its main file or folder, if it has one yet. */
export function planPull(name: string, fetched: Fetched, current: string | undefined, workspace: Workspace): Plan {
  if (current === workspace.root) throw new PullError(`Move its files into a folder of its own, ${name}/.`);
  const files = [...fetched.files].filter(([path, content]) => !isUsersOwn(path, content));
  const folder = join(workspace.root, name);
  const [only] = files.length === 1 ? files : [];
  const hasFolder = statSync(folder, { throwIfNoEntry: false })?.isDirectory() === true;
  const isLoose = current ? isFile(current) && !isInside(folder, current) : !hasFolder;

  const inFolder = new Map(files.map(([path, content]) => [join(folder, path), content]));
  const old = current ? oldFiles(current, folder, workspace, inFolder) : [];
  const [main] = current && isFile(current) ? [current] : old.length === 1 && !only?.[0].includes("/") ? old : [];
  let write = inFolder;
  if (only && main && canHold(main, only[0])) write = new Map([[main, only[1]]]);
  else if (only && isLoose) {
    const stem = current ? current.slice(0, current.length - extname(current).length) : folder;
    write = new Map([[stem + extname(only[0]), only[1]]]);
  }
  if (isFile(workspace.path) && !write.has(workspace.path)) {
    throw new PullError("The new spec does not fit in this one file. Name its folder instead.");
  }
  for (const [file, content] of write) {
    const present = isFile(file) && readBytes(file);
    if (present && (isUsersOwn(file, present) || (hasOperations(file, present) && !hasOperations(file, content)))) {
      throw new PullError(
        `That would overwrite your own work in ${relative(workspace.root, file)}. Move it to another file.`,
      );
    }
  }
  return { write, remove: old.filter((file) => !write.has(file) && !hasOperations(file, readBytes(file))) };
}
