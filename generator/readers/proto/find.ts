import { basename } from "node:path";
import { attempt, type Problem } from "../../support/problems.js";
import { EMPTY_FILE } from "../../support/source/causes.js";
import { readStart, topOf, type Workspace } from "../../support/source/workspace.js";
import { groupBy } from "../../support/util.js";
import type { ApiSource, FindApis } from "../reader.js";
import { Imports } from "./imports.js";
import { type Outline, outlineOf } from "./outline.js";

const TEXT_FILE = /\.(proto|json|ya?ml|graphqls?|gql|md|txt)$/i;
/** Folders that hold other people's files, or whose name is only the first word of many packages. */
const NAMESPACE = /^(google|googleapis|grpc|com|org|net|io|vendor|third[-_]?party)$/;

/** A set begins with its first file, which begins with its name. */
function isDescriptorSet(file: string): boolean {
  if (/\.protoset$/i.test(file)) return true;
  if (TEXT_FILE.test(file)) return false;
  const head = readStart(file, 512);
  const [start, length = ""] = /^\n[\x80-\xff]{0,4}[^\x80-\xff]\n(.)/s.exec(head.toString("latin1")) ?? [];
  return start !== undefined && head.toString("latin1", 0, start.length + length.charCodeAt(0)).endsWith(".proto");
}

export const findProtoApis: FindApis = (workspace, problems) => [
  ...sourceTrees(workspace, problems),
  ...workspace.files
    .filter((file) => attempt([], () => isDescriptorSet(file)))
    .map(
      (path): ApiSource => ({
        path,
        read: async (context) => (await import("./read.js")).readProtoSet(path, context),
      }),
    ),
];

/** Each folder in SPECS with a service in it is an API, and so is each loose file with one. */
function sourceTrees(workspace: Workspace, problems: Problem[]): ApiSource[] {
  const outlines = new Map<string, Outline>();
  for (const file of workspace.files.filter((one) => /\.proto$/i.test(one))) {
    attempt(problems, () => outlines.set(file, outlineOf(workspace.text(file))));
  }
  const imports = new Imports(workspace, [...outlines.keys()]);
  const hasService = (file: string): boolean => outlines.get(file)?.hasService === true;
  const groups = [...groupBy(outlines.keys(), (file) => topOf(workspace, file))];
  const withServices = groups.filter(([, files]) => files.some(hasService));
  const isLibrary = (top: string): boolean =>
    NAMESPACE.test(basename(top)) &&
    withServices.some(([other, files]) => {
      if (other === top || NAMESPACE.test(basename(other))) return false;
      const imported = files.flatMap((file) => outlines.get(file)?.imports.map((name) => imports.resolve(name, file)));
      return imported.some((file) => file !== undefined && topOf(workspace, file) === top);
    });
  const isImported = (file: string): boolean =>
    [...outlines].some(([other, outline]) => outline.imports.some((name) => imports.resolve(name, other) === file));
  // What a failed download leaves. Passing over it would remove its API's tools without a word.
  for (const file of groups.flatMap(([, files]) => (files.some(hasService) ? [] : files))) {
    if (workspace.text(file).trim() === "" && !isImported(file)) problems.push({ at: { file }, message: EMPTY_FILE });
  }
  const apis = withServices.filter(([top]) => !isLibrary(top));
  const claimed = new Set(apis.flatMap(([, files]) => files));

  return apis.map(([top, files]) => {
    const name = basename(top);
    const startsPackages = files.filter(hasService).every((file) => outlines.get(file)?.package.startsWith(`${name}.`));
    // `pubsub/google/pubsub/v1/…` is better named after SPECS, its import root, than after `google`.
    const isRoot = apis.length === 1 && NAMESPACE.test(name) && startsPackages && basename(workspace.root) !== "specs";
    const tree = { workspace, imports, files, entries: files.filter(hasService), claimed };
    return {
      path: isRoot ? workspace.root : top,
      read: async (context) => (await import("./read.js")).readProtoTree(tree, context),
    };
  });
}
