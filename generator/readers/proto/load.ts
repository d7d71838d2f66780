import { createRequire } from "node:module";
import { attempt, BadInput, type Problem } from "../../support/problems.js";
import { readText, type Workspace } from "../../support/source/workspace.js";
import { compareText } from "../../support/util.js";
import { readDescriptorSet } from "./descriptor-set.js";
import type { Imports } from "./imports.js";
import type { ProtoFile } from "./model.js";
import { literally, locateIn } from "./outline.js";
import { parseProto } from "./parse.js";

/** Their types have JSON forms of their own, which Reach knows. */
const WELL_KNOWN_FILE = /^google\/protobuf\/(any|duration|empty|field_mask|struct|timestamp|wrappers)\.proto$/;
const BUNDLED_FILE = /^google\/protobuf\/(api|descriptor|source_context|type)\.proto$/;
/** These declare only options, which can be read without them. */
const OPTIONS_FILE =
  /^google\/api\/(annotations|client|field_behavior|field_info|http|resource|routing|visibility)\.proto$|^google\/protobuf\/\w+_features\.proto$|(^|\/)(gogoproto\/gogo|validate\/validate|protoc-gen-(openapiv2|swagger)\/options\/annotations|openapi\/?v3\/annotations)\.proto$/;

/** The source files of one API. */
export interface Tree {
  workspace: Workspace;
  imports: Imports;
  /** All that lie in its folder. */
  files: readonly string[];
  /** Those of them that have a service. */
  entries: readonly string[];
  /** The files of every API in SPECS. */
  claimed: ReadonlySet<string>;
}

export interface Loaded {
  /** The files with services, and all that they import. */
  files: ProtoFile[];
  /** The API's other files. Their messages can still travel in an Any or as the details of an error. */
  others: ProtoFile[];
}

const bundledPath = (name: string): string | undefined =>
  BUNDLED_FILE.test(name) ? createRequire(import.meta.url).resolve(`protobufjs/${name}`) : undefined;

const byName = (a: ProtoFile, b: ProtoFile): number => compareText(a.name, b.name);

/** Throws BadInput for a syntax error or a missing import. */
export function loadTree({ workspace, imports, files, entries }: Tree, warn: (problem: Problem) => void): Loaded {
  const problems: Problem[] = [];
  const texts = new Set<string>();
  // A tree may hold the same file under several roots.
  const parse = (path: string): ProtoFile | undefined => {
    const text = workspace.text(path);
    if (texts.has(text)) return undefined;
    texts.add(text);
    return parseProto(path, text);
  };

  const needed = new Set(entries);
  const loaded: ProtoFile[] = [];
  for (const path of needed) {
    const file = attempt(problems, () => parse(path));
    if (file) loaded.push(file);
    for (const name of file?.imports.filter((one) => !WELL_KNOWN_FILE.test(one)) ?? []) {
      const found = imports.resolve(name, path) ?? bundledPath(name);
      if (found) needed.add(found);
      else if (!OPTIONS_FILE.test(name)) {
        const at = locateIn(path, workspace.text(path), [new RegExp(`["']${literally(name)}["']`)]);
        problems.push({ at, message: `The import "${name}" is not among the specs. Add the file under that path.` });
      }
    }
  }
  if (problems.length > 0) throw new BadInput(...problems);

  const others = files
    .filter((path) => !needed.has(path))
    .flatMap((path) => attempt(problems, () => parse(path)) ?? []);
  for (const { at, message } of problems) warn({ at, message: `${message} No service imports this file.` });
  return { files: loaded.sort(byName), others };
}

/** Throws BadInput if the set is damaged or lacks an import. */
export function loadSet(path: string): Loaded {
  const files = new Map(readDescriptorSet(path).map((file) => [file.name, file]));
  for (const file of files.values()) {
    for (const name of file.imports) {
      if (files.has(name) || WELL_KNOWN_FILE.test(name) || OPTIONS_FILE.test(name)) continue;
      const bundled = bundledPath(name);
      const message = `${file.name} imports "${name}", which this set lacks. Export it with --include_imports.`;
      if (!bundled) throw new BadInput({ at: { file: path }, message });
      files.set(name, parseProto(bundled, readText(bundled)));
    }
  }
  return { files: [...files.values()].sort(byName), others: [] };
}
