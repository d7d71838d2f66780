import {
  buildASTSchema,
  type DefinitionNode,
  type GraphQLSchema,
  isExecutableDefinitionNode,
  isTypeDefinitionNode,
  isTypeExtensionNode,
  Kind,
  print,
  specifiedScalarTypes,
  visit,
} from "graphql";
import { didYouMean } from "../../../runtime/util/suggest.js";
import { messageOf } from "../../../runtime/util/text.js";
import { BadInput, type Problem } from "../../support/problems.js";
import { groupBy } from "../../support/util.js";
import { locate } from "./locate.js";

export const isTyped = (node: DefinitionNode) => isTypeDefinitionNode(node) || isTypeExtensionNode(node);

/** Builds a schema from the definitions of all its files. `located` parses them again, with locations. Throws BadInput. */
export function fromDefinitions(
  all: readonly DefinitionNode[],
  located: () => DefinitionNode[],
  file: string,
): GraphQLSchema {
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
