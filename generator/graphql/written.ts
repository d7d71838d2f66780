import {
  type DocumentNode,
  type FragmentDefinitionNode,
  type GraphQLInputType,
  getNamedType,
  Kind,
  type OperationDefinitionNode,
  parse,
  print,
  TokenKind,
  TypeInfo,
  typeFromAST,
  validate,
  valueFromASTUntyped,
  visit,
  visitWithTypeInfo,
} from "graphql";
import type { Paging } from "../../runtime/contract/index.js";
import type { GraphqlBinding } from "../../runtime/graphql/binding.js";
import { formatPath } from "../../runtime/path.js";
import { describe } from "../description.js";
import { isSafeName } from "../naming/argument-names.js";
import { callName } from "../naming/calls.js";
import { stricter } from "../naming/verbs.js";
import { words } from "../naming/words.js";
import { BadInput } from "../problems.js";
import { plainText } from "../prose.js";
import type { OperationLabel } from "../reader.js";
import { fileStem } from "../source/workspace.js";
import { compareText, defined, grouped, unlessEmpty } from "../util.js";
import { assembledOneOfs } from "./arguments.js";
import { Collector, MAX_VISITS, type Written } from "./collect.js";
import { type InputValue, isRequired, proseOf } from "./inputs.js";
import { locate } from "./load.js";
import { effectOf, isNamespace, queryName } from "./naming.js";
import type { Reading, Unfinished } from "./reading.js";
import { printSelection, type Selection } from "./selection.js";
import { isList, payloadOf } from "./shapes.js";
import { verdictWish } from "./wishes.js";

type Fragments = ReadonlyMap<string, FragmentDefinitionNode>;

/** An operation without a name goes by its file's. */
export function labelOfWritten(node: OperationDefinitionNode): OperationLabel & { operation_id: string } {
  const name = node.name?.value ?? fileStem(locate(node).file);
  return { operation: `${node.operation} ${name}`, operation_id: name, tags: ["operations"] };
}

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

/** A description, or else the `#` lines directly above. */
function proseAbove(node: Pick<OperationDefinitionNode, "loc" | "description">): string {
  const lines: string[] = [];
  for (let token = node.loc?.startToken; token?.prev?.kind === TokenKind.COMMENT; token = token.prev) {
    const { line, prev, value } = token.prev;
    if (line !== token.line - 1 || prev?.line === line) break;
    if (!/^\s*import\s/.test(value)) lines.unshift(value.trim());
  }
  return plainText(node.description?.value ?? lines.join("\n"));
}

function variablesOf(document: DocumentNode, node: OperationDefinitionNode, { schema }: Reading): InputValue[] {
  const info = new TypeInfo(schema);
  const explained = new Map<string, string | null | undefined>();
  const visitor = visitWithTypeInfo(info, {
    Argument({ value }) {
      if (value.kind === Kind.VARIABLE) explained.set(value.name.value, info.getArgument()?.description);
    },
  });
  visit(document, visitor);
  return (node.variableDefinitions ?? []).map((definition) => ({
    name: definition.variable.name.value,
    type: typeFromAST(schema, definition.type) as GraphQLInputType,
    description: proseAbove(definition) || explained.get(definition.variable.name.value),
    defaultValue: definition.defaultValue && valueFromASTUntyped(definition.defaultValue),
  }));
}

/** Each connection outside any list that takes its `after` from a variable, and says where the next page starts. */
function pagingsIn(selection: Selection | undefined, above: readonly string[]): Paging[] {
  return ((selection?.common ?? []) as Written[]).flatMap(({ key, field, nodes, selection: inner }) => {
    if (isList(field)) return [];
    const named = (within: Selection | undefined, name: string) =>
      within?.common.find((one) => one.field.name === name);
    const info = named(inner, "pageInfo");
    const [next, more] = ["endCursor", "hasNextPage"].map((name) => named(info?.selection, name)?.key);
    const after = nodes[0]?.arguments?.find(({ name }) => name.value === "after")?.value;
    if (after?.kind !== Kind.VARIABLE || !info || !next || !more) return pagingsIn(inner, [...above, key]);
    const path = (last: string): string => formatPath([...above, key, info.key, last]);
    return [{ param: after.name.value, next: path(next), more: path(more) }];
  });
}

/** The document, with each mutation's own error fields where the author left them out: a failure must not go unseen. */
function withVerdicts(document: DocumentNode, roots: readonly Written[], { schema, selector }: Reading): DocumentNode {
  const additions = new Map(
    roots.flatMap(({ field, nodes, selection }) => {
      const payload = payloadOf(schema, field);
      if (!payload) return [];
      const wanted = verdictWish(payload);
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

/** An operation from a `.graphql` file. Throws BadInput if it cannot be sent. */
export function readWritten(node: OperationDefinitionNode, fragments: Fragments, reading: Reading): Unfinished {
  const { schema, inputs, outputs } = reading;
  const refuse = (message: string, at = locate(node)): BadInput => new BadInput({ at, message });
  const check = (document: DocumentNode): DocumentNode => {
    const [fault] = validate(schema, document);
    if (fault)
      throw refuse(
        fault.message,
        locate(fault.nodes?.find(({ loc }) => loc?.source === node.loc?.source) ?? fault.nodes?.[0] ?? node),
      );
    return document;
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
  const selection = collect(document);
  const roots: Written[] = selection.common;

  const variables = variablesOf(written, node, reading);
  const unfit = variables.find((one) => !isSafeName(one.name) || (isRequired(one) && inputs.needsUpload(one)));
  if (unfit)
    throw refuse(`$${unfit.name} ${isSafeName(unfit.name) ? "needs a file upload" : "cannot be an argument's name"}.`);
  const label = labelOfWritten(node);
  const root = isMutation ? "Mutation" : "Query";
  const effect = [
    label.operation_id,
    ...roots
      .flatMap((one) => [one, ...(isMutation && isNamespace(one.field) ? (one.selection?.common ?? []) : [])])
      .map(({ field }) => field.name),
  ]
    .map((name) => effectOf(root, name))
    .reduce(stricter);
  const said = words(label.operation_id).filter(
    (word, index, all) => !(index > 0 && index === all.length - 1 && word === node.operation),
  );
  const name = isMutation ? callName(said) : queryName(said, false);
  const pagings = effect === "read" ? pagingsIn(selection, []) : [];
  const payloads = roots.flatMap(({ key, field }) => {
    const payload = isMutation ? payloadOf(schema, field) : undefined;
    return payload ? [[key, payload] as const] : [];
  });
  // Few servers know descriptions in an operation yet.
  const text = print(
    visit(document, { leave: (one) => ("description" in one ? { ...one, description: undefined } : undefined) }),
  );
  return {
    operation: {
      ...label,
      // Asked for in every round, so that it keeps its name against a root field's tool.
      names: [name, name, name, [...name, node.operation]],
      group: "operations",
      tool: defined({
        ...describe(
          "",
          proseAbove(node) || (roots.length === 1 && roots[0] ? proseOf(roots[0].field) : ""),
          label.operation,
        ),
        effect,
        input: inputs.object(variables),
        output: outputs.ofSelection(selection),
        paging: pagings.length === 1 ? pagings[0] : undefined,
        binding: { protocol: "graphql", document: text },
      }),
    },
    finish: ({ tool }) => ({
      binding: defined<GraphqlBinding>({
        protocol: "graphql",
        document: text,
        one_of: unlessEmpty(assembledOneOfs(variables, tool.arguments)),
        payloads: tool.success ? undefined : unlessEmpty(Object.fromEntries(payloads)),
      }),
    }),
  };
}
