import {
  buildClientSchema,
  type DefinitionNode,
  type ExecutableDefinitionNode,
  GraphQLError,
  type GraphQLSchema,
  type IntrospectionQuery,
  isExecutableDefinitionNode,
  Lexer,
  parse,
  Source,
  TokenKind,
} from "graphql";
import { lineFinder } from "../../../runtime/util/files/positions.js";
import { messageOf } from "../../../runtime/util/text.js";
import { attempt, BadInput, type Problem } from "../../support/problems.js";
import { EMPTY_FILE } from "../../support/source/causes.js";
import type { Workspace } from "../../support/source/workspace.js";
import { MAY_BE_FEDERATED, publicDefinitions } from "./federation.js";
import { type GraphqlFiles, introspectedSchema } from "./find.js";
import { locate } from "./locate.js";
import { fromDefinitions } from "./sdl.js";

/** AppSync declares these itself, so its schemas don't. */
const AWS_SCALAR = /\bAWS(?:Date|Time|DateTime|Timestamp|Email|JSON|Phone|URL|IPAddress)\b/g;

interface Loaded {
  schema: GraphQLSchema;
  /** Operations and fragments, with their locations. */
  executables: ExecutableDefinitionNode[];
  /** The file to name where there is no better place. */
  file: string;
}

function parseFile(file: string, text: string, noLocation: boolean): readonly DefinitionNode[] {
  const source = new Source(text, file);
  try {
    // A file of only comments is no error here, though it is to the parser.
    if (new Lexer(source).advance().kind === TokenKind.EOF) return [];
    return parse(source, { noLocation }).definitions;
  } catch (error) {
    if (error instanceof RangeError) throw new BadInput({ at: { file }, message: "This file is nested too deeply." });
    if (!(error instanceof GraphQLError)) throw error;
    const message = `Invalid GraphQL: ${error.message.replace("Syntax Error: ", "")}`;
    throw new BadInput({ at: { file, ...error.locations?.[0] }, message });
  }
}

/** Reads an API's schema and operations. Throws BadInput. */
export function load({ documents, introspection }: GraphqlFiles, workspace: Workspace): Loaded {
  const file = introspection ?? documents[0] ?? workspace.path;
  const problems: Problem[] = [];
  const read = (path: string, noLocation: boolean) =>
    attempt(problems, () => parseFile(path, workspace.text(path), noLocation)) ?? [];
  // Locations cost time and memory, so a schema is read with them only once it is found to be at fault.
  const parsed = documents.map((path) => {
    const definitions = read(path, true);
    return definitions.some(isExecutableDefinitionNode) ? read(path, false) : definitions;
  });
  if (problems.length > 0) throw new BadInput(...problems);
  const executables = parsed.flat().filter(isExecutableDefinitionNode);

  let schema: GraphQLSchema;
  if (introspection === undefined) {
    const scalars = new Set(documents.flatMap((path) => workspace.text(path).match(AWS_SCALAR) ?? []));
    const implied = [...scalars].flatMap((name) => parse(`scalar ${name}`).definitions);
    const located = () => [...documents.flatMap((path) => read(path, false)), ...implied];
    const all = [...parsed.flat(), ...implied];
    const isFederated = documents.some((path) => MAY_BE_FEDERATED.test(workspace.text(path)));
    schema = isFederated
      ? fromDefinitions(publicDefinitions(all), () => publicDefinitions(located()), file)
      : fromDefinitions(all, located, file);
  } else schema = fromIntrospection(introspection, workspace);
  if (schema.getQueryType() || schema.getMutationType() || schema.getSubscriptionType())
    return { schema, executables, file };
  if (workspace.text(file).trim() === "") throw new BadInput({ at: { file }, message: EMPTY_FILE });
  const message = executables[0]
    ? "These operations have no schema. Put its SDL or introspection JSON beside them."
    : "This schema has no Query or Mutation type. Is a file missing?";
  throw new BadInput({ at: locate(executables[0], file), message });
}

function fromIntrospection(file: string, workspace: Workspace): GraphQLSchema {
  const document = workspace.document(file);
  const __schema = introspectedSchema(document.value);
  try {
    return buildClientSchema({ __schema } as unknown as IntrospectionQuery, { assumeValid: true });
  } catch (error) {
    const said = messageOf(error);
    const [, missing] = /unknown type: (\w+)\./.exec(said) ?? [];
    const at = { file, ...lineFinder(document.text)(Math.max(0, document.text.indexOf(`"${missing}"`))) };
    const cause = missing ? `it has no type "${missing}"` : said.slice(0, 200).replace(/\.$/, "");
    throw new BadInput({
      at,
      message: `This introspection result is not complete: ${cause}. Run the full query again.`,
    });
  }
}
