import {
  type DocumentNode,
  type FragmentDefinitionNode,
  getNamedType,
  Kind,
  type OperationDefinitionNode,
  parse,
  print,
  validate,
  visit,
} from "graphql";
import { BadInput } from "../../support/problems.js";
import { compareText, grouped } from "../../support/util.js";
import { Collector, MAX_VISITS, type Written } from "./collect.js";
import { payloadOf } from "./conventions.js";
import { locate } from "./locate.js";
import type { Reading } from "./reading.js";
import { printSelection } from "./selection.js";
import { verdictPlan } from "./selection-plan.js";

export type Fragments = ReadonlyMap<string, FragmentDefinitionNode>;

/** The operation and the fragments that it uses. */
function documentOf(node: OperationDefinitionNode, fragments: Fragments): DocumentNode {
  const used = new Set<OperationDefinitionNode | FragmentDefinitionNode>([node]);
  for (const definition of used) {
    visit(definition, { FragmentSpread: ({ name }) => void used.add(fragments.get(name.value) ?? node) });
  }
  const [, ...spread] = used;
  spread.sort((a, b) => compareText(a.name?.value ?? "", b.name?.value ?? ""));
  return { kind: Kind.DOCUMENT, definitions: [node, ...spread] };
}

/** The document, with each mutation's own error fields where the author left them out: a failure must not go unseen. */
function withVerdicts(document: DocumentNode, roots: readonly Written[], { schema, selector }: Reading): DocumentNode {
  const additions = new Map(
    roots.flatMap(({ field, nodes, selection }) => {
      const payload = payloadOf(schema, field);
      if (!payload) return [];
      const wanted = verdictPlan(payload);
      for (const { key } of selection?.common ?? []) wanted.fields.delete(key);
      const members = [...(selection?.members.keys() ?? [])].map(({ name }) => name);
      wanted.members = wanted.members?.filter((name) => !members.includes(name));
      const added = selector.select(getNamedType(field.type), wanted);
      if (!added || (added.common.length === 0 && !payload.error_types)) return [];
      const [parsed] = parse(printSelection(added)).definitions as OperationDefinitionNode[];
      return [[nodes[0]?.selectionSet, parsed?.selectionSet.selections ?? []] as const];
    }),
  );
  return visit(document, {
    SelectionSet: (set) =>
      additions.has(set) ? { ...set, selections: [...set.selections, ...(additions.get(set) ?? [])] } : undefined,
  });
}

/** Validates an operation from a `.graphql` file, and gives what is sent for it and what that selects. Throws BadInput. */
export function prepareDocument(node: OperationDefinitionNode, fragments: Fragments, reading: Reading) {
  const { schema } = reading;
  const refuse = (message: string, at = locate(node)): BadInput => new BadInput({ at, message });
  const check = (document: DocumentNode): DocumentNode => {
    const [fault] = validate(schema, document);
    if (!fault) return document;
    // A fault may also point into the schema, but the operation is what its author can mend.
    const inOperation = fault.nodes?.find(({ loc }) => loc?.source === node.loc?.source);
    throw refuse(fault.message, locate(inOperation ?? fault.nodes?.[0] ?? node));
  };
  const written = check(documentOf(node, fragments));
  const rootType = schema.getRootType(node.operation);
  if (!rootType) throw refuse(`The schema has no ${node.operation} type.`);
  const collect = (document: DocumentNode) => {
    const [operation, ...spread] = document.definitions as [OperationDefinitionNode, ...FragmentDefinitionNode[]];
    const collector = new Collector(schema, new Map(spread.map((one) => [one.name.value, one])));
    const selection = collector.collect(rootType, [operation.selectionSet]);
    if (collector.isExhausted) throw refuse(`Its fragments spread to more than ${grouped(MAX_VISITS)} fields.`);
    return selection;
  };
  const isMutation = node.operation === "mutation";
  const document = isMutation ? check(withVerdicts(written, collect(written).common, reading)) : written;
  // Few servers know descriptions in an operation yet.
  const text = print(
    visit(document, { leave: (one) => ("description" in one ? { ...one, description: undefined } : undefined) }),
  );
  return { document, text, selection: collect(document) };
}
