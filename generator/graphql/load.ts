import {
  type ASTNode,
  buildASTSchema,
  buildClientSchema,
  type DefinitionNode,
  type ExecutableDefinitionNode,
  GraphQLError,
  type GraphQLSchema,
  type IntrospectionQuery,
  isExecutableDefinitionNode,
  isTypeDefinitionNode,
  isTypeExtensionNode,
  Kind,
  parse,
  print,
  Source,
  specifiedScalarTypes,
  visit,
} from "graphql";
import { didYouMean } from "../../runtime/suggest.js";
import { messageOf } from "../../runtime/text.js";
import { attempt, BadInput, type Location, type Problem } from "../problems.js";
import type { Workspace } from "../source/workspace.js";
import { groupBy } from "../util.js";
import { type GraphqlFiles, introspectedSchema } from "./find.js";

/** AppSync declares these itself, so its schemas don't. */
const AWS_SCALAR = /\bAWS(?:Date|Time|DateTime|Timestamp|Email|JSON|Phone|URL|IPAddress)\b/g;

export interface Loaded {
  schema: GraphQLSchema;
  /** Operations and fragments, with their locations. */
  executables: ExecutableDefinitionNode[];
  /** The file to name where there is no better place. */
  file: string;
}

export function locate(node: ASTNode | undefined, file = ""): Location {
  const { source, startToken } = node?.loc ?? {};
  return { file: source?.name ?? file, line: startToken?.line, column: startToken?.column };
}

function parseFile(file: string, text: string, noLocation: boolean): readonly DefinitionNode[] {
  // A file of only comments is no error here, though it is to the parser.
  if (text.split(/[\r\n]/, 200).every((line, index) => index < 199 && /^\s*(#|$)/.test(line))) return [];
  try {
    return parse(new Source(text, file), { noLocation }).definitions;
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
    schema = fromDefinitions([...parsed.flat(), ...implied], located, file);
  } else schema = fromIntrospection(introspection, workspace);
  if (schema.getQueryType() || schema.getMutationType() || schema.getSubscriptionType())
    return { schema, executables, file };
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
    const lines = document.text.slice(0, Math.max(0, document.text.indexOf(`"${missing}"`))).split("\n");
    const at = { file, line: lines.length, column: (lines.at(-1)?.length ?? 0) + 1 };
    const cause = missing ? `it has no type "${missing}"` : said.slice(0, 200).replace(/\.$/, "");
    throw new BadInput({
      at,
      message: `This introspection result is not complete: ${cause}. Run the full query again.`,
    });
  }
}

const isTyped = (node: DefinitionNode) => isTypeDefinitionNode(node) || isTypeExtensionNode(node);

function fromDefinitions(all: readonly DefinitionNode[], located: () => DefinitionNode[], file: string): GraphQLSchema {
  if (conflictsIn(all).length > 0) throw new BadInput(...conflictsIn(located()));
  // Schemas are often split in ways that only their own server accepts: a type declared twice, or only extended.
  const types = [...groupBy(all.filter(isTyped), (node) => node.name.value).values()].flatMap((nodes) =>
    nodes
      .toSorted((a, b) => Number(isTypeExtensionNode(a)) - Number(isTypeExtensionNode(b)))
      .map((node, index) => {
        const kind = node.kind.replace(/Definition|Extension/, index === 0 ? "Definition" : "Extension");
        return { ...node, kind } as DefinitionNode;
      }),
  );
  const roots = all.filter(({ kind }) => kind === Kind.SCHEMA_DEFINITION || kind === Kind.SCHEMA_EXTENSION);
  const directives = all.filter(({ kind }) => kind === Kind.DIRECTIVE_DEFINITION);
  try {
    return buildASTSchema(
      { kind: Kind.DOCUMENT, definitions: [...roots, ...directives, ...types] },
      { assumeValid: true },
    );
  } catch (error) {
    const unknown = unknownTypesIn(located());
    if (unknown.length > 0) throw new BadInput(...unknown);
    throw new BadInput({ at: { file }, message: `Invalid GraphQL schema: ${messageOf(error)}` });
  }
}

/** Declarations that cannot be merged, since which of them counts would depend on the order of the files. */
function conflictsIn(definitions: readonly DefinitionNode[]): Problem[] {
  const problems: Problem[] = [];
  for (const [name, nodes] of groupBy(definitions.filter(isTyped), (node) => node.name.value)) {
    const sortOf = (node?: DefinitionNode) => node?.kind.replace(/Definition|Extension/, "");
    const other = nodes.find((node) => sortOf(node) !== sortOf(nodes[0]));
    if (other) problems.push({ at: locate(other.name), message: `${name} is also declared as another kind of type.` });
    const fields =
      nodes.length === 1 ? [] : nodes.flatMap((node) => ("fields" in node ? [...(node.fields ?? [])] : []));
    for (const [first, ...repeats] of groupBy(fields, (field) => field.name.value).values()) {
      const signature = (field: (typeof fields)[number]): string =>
        [field, ...(("arguments" in field && field.arguments) || [])]
          .map((one) => one.name.value + print(one.type))
          .join();
      const rival = first && repeats.find((field) => signature(field) !== signature(first));
      const message = `${name}.${rival?.name.value} is declared twice, in different ways. Keep one.`;
      if (rival) problems.push({ at: locate(rival.name), message });
    }
  }
  return problems;
}

function unknownTypesIn(definitions: readonly DefinitionNode[]): Problem[] {
  const declared = definitions.filter(isTyped).map((node) => node.name.value);
  const known = new Set([...declared, ...specifiedScalarTypes.map(({ name }) => name)]);
  const problems = new Map<string, Problem>();
  for (const definition of definitions.filter((node) => !isExecutableDefinitionNode(node))) {
    visit(definition, {
      NamedType({ name }) {
        if (known.has(name.value) || problems.has(name.value)) return;
        const hint = (problems.size < 20 && didYouMean(name.value, known)) || " Declare it, or add the file that does.";
        problems.set(name.value, { at: locate(name), message: `Unknown type "${name.value}".${hint}` });
      },
    });
  }
  return [...problems.values()];
}
