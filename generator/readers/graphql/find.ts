import { basename } from "node:path";
import { isRecord } from "../../../runtime/util/json.js";
import { attempt, type Problem } from "../../support/problems.js";
import { GRAPHQL_FILE, isReachFile } from "../../support/source/kinds.js";
import { fileStem, topOf, type Workspace } from "../../support/source/workspace.js";
import { groupBy } from "../../support/util.js";
import type { FindApis } from "../reader.js";

const STRING_OR_COMMENT = /"""[\s\S]*?(?:(?<!\\)"""|$)|"(?:[^"\\\n]|\\.)*"?|#.*/g;
const MAIN_FILE = /^(schema|root|index|main|base)$/i;

/** The files of one API. */
export interface GraphqlFiles {
  /** SDL and operations. */
  documents: string[];
  introspection?: string;
}

/** A folder or a loose file, by the most that it declares. */
interface Unit extends GraphqlFiles {
  path: string;
  kind: "schema" | "extension" | "types" | "operations";
}

/** The `__schema` of an introspection result, with or without the reply's `data` around it. */
export function introspectedSchema(value: unknown): Record<string, unknown> | undefined {
  const inner = isRecord(value) && isRecord(value.data) ? value.data : value;
  return isRecord(inner) && isRecord(inner.__schema) ? inner.__schema : undefined;
}

function kindOf(text: string): Unit["kind"] {
  let depth = 0;
  // Only the text outside all brackets counts, since a field may be called `type` or `schema`.
  const top = text.replace(STRING_OR_COMMENT, " ").replace(/[{(]|[})]|[^{}()]+/g, (part) => {
    const change = /^[{(]$/.test(part) ? 1 : /^[})]$/.test(part) ? -1 : 0;
    depth += change;
    return change === 0 && depth === 0 ? part : " ; ";
  });
  const roots = [
    ...top.matchAll(/\b(extend\s+)?(?:type\s+(?:Query|Mutation)\b|(?<!(?:query|mutation)\s+)schema\s*[;@])/g),
  ];
  if (roots.length > 0) return roots.some(([, extend]) => !extend) ? "schema" : "extension";
  return /\b(type|input|interface|union|enum|scalar|directive)\s+[@\w]/.test(top) ? "types" : "operations";
}

function unitsOf(workspace: Workspace, problems: Problem[]): Unit[] {
  const isIntrospection = (file: string): boolean =>
    /\.json$/i.test(file) &&
    !isReachFile(file) &&
    attempt([], () => workspace.text(file)) !== undefined &&
    attempt(problems, () => introspectedSchema(workspace.candidate(file, /"__schema"/))) !== undefined;
  const readable = workspace.files.filter(
    (file) => GRAPHQL_FILE.test(file) && attempt(problems, () => workspace.text(file)) !== undefined,
  );
  const groups = groupBy(readable, (file) => topOf(workspace, file));
  const introspections = workspace.files.filter(isIntrospection);
  // With only one file there is nothing to choose between, so a large schema need not be scanned.
  const isAlone = groups.size === 1 && introspections.length === 0;
  return [
    ...introspections.map((path): Unit => ({ path, kind: "schema", introspection: path, documents: [] })),
    ...[...groups].map(([path, documents]): Unit => {
      const kinds = isAlone ? [] : documents.map((file) => kindOf(workspace.text(file)));
      const kind = (["schema", "extension", "types", "operations"] as const).find((one) => kinds.includes(one));
      return { path, kind: kind ?? "schema", documents };
    }),
  ];
}

/** Each folder or loose file with a root type is an API. The other files join the schema that they lie beside. */
export const findGraphqlApis: FindApis = (workspace, problems) => {
  const units = unitsOf(workspace, problems);
  const isLoose = ({ path }: Unit): boolean => workspace.files.includes(path);
  const roots = units.filter(({ kind }) => kind === "schema");
  const main =
    roots.length === 1 ? roots.find((unit) => isLoose(unit) && MAIN_FILE.test(fileStem(unit.path))) : undefined;
  // A federated service only ever extends the root types.
  const standsAlone = (unit: Unit): boolean => unit.kind === "extension" && !main && !isLoose(unit);
  const apis = units.filter((unit) => unit.kind === "schema" || standsAlone(unit));
  const parts = units.filter((unit) => !apis.includes(unit));
  const [first] = parts;
  if (apis.length === 0 && first) {
    const path = parts.length === 1 ? first.path : workspace.root;
    apis.push({ path, kind: "schema", documents: parts.splice(0).flatMap((part) => part.documents) });
  }

  for (const part of parts) {
    const beside = apis.filter(({ path }) => topOf(workspace, path) === part.path);
    const named = apis.filter(({ path }) => basename(part.path).split(/[._-]/)[0] === fileStem(path));
    const owners = [beside, named].find((found) => found.length > 0) ?? apis;
    if (owners.length > 1 && part.kind !== "types") {
      const message = "This could belong to several GraphQL schemas. Move it into a folder with its own.";
      problems.push({ at: { file: part.path }, message });
    } else for (const owner of owners) owner.documents.push(...part.documents);
  }

  // A `schema.graphql` with further type files beside it says less than their folder's name.
  const isSplit = parts.some(({ kind }) => kind !== "operations") && basename(workspace.root) !== "specs";
  return apis.map((unit) => ({
    path: unit === main && isSplit ? workspace.root : unit.path,
    read: async (context) => (await import("./read.js")).readGraphql(unit, workspace, context),
  }));
};
