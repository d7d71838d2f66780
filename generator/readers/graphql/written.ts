import {
  type DocumentNode,
  type GraphQLInputType,
  Kind,
  type OperationDefinitionNode,
  TokenKind,
  TypeInfo,
  typeFromAST,
  valueFromASTUntyped,
  visit,
  visitWithTypeInfo,
} from "graphql";
import type { GraphqlBinding } from "../../../runtime/contract/bindings/graphql.js";
import type { Paging } from "../../../runtime/contract/index.js";
import { formatPath } from "../../../runtime/util/path.js";
import { describe } from "../../model/description.js";
import { strictest, weigh } from "../../model/effects/evidence.js";
import { isSafeName } from "../../model/naming/argument-names.js";
import { callName } from "../../model/naming/calls.js";
import { words } from "../../model/naming/words.js";
import { plainText } from "../../model/prose.js";
import { BadInput } from "../../support/problems.js";
import { fileStem } from "../../support/source/workspace.js";
import { defined, unlessEmpty } from "../../support/util.js";
import type { OperationLabel } from "../reader.js";
import { assembledOneOfs } from "./arguments.js";
import type { Written } from "./collect.js";
import { isList, payloadOf } from "./conventions.js";
import { type InputValue, isRequired, proseOf } from "./inputs.js";
import { locate } from "./locate.js";
import { effectOf, isNamespace, queryName } from "./naming.js";
import type { Reading, Unfinished } from "./reading.js";
import type { Selection } from "./selection.js";
import { type Fragments, prepareDocument } from "./written-document.js";

/** An operation without a name goes by its file's. */
export function labelOfWritten(node: OperationDefinitionNode): OperationLabel & { operation_id: string } {
  const name = node.name?.value ?? fileStem(locate(node).file);
  return { operation: `${node.operation} ${name}`, operation_id: name, tags: ["operations"] };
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

/** An operation from a `.graphql` file. Throws BadInput if it cannot be sent. */
export function readWritten(node: OperationDefinitionNode, fragments: Fragments, reading: Reading): Unfinished {
  const { schema, inputs, outputs } = reading;
  const isMutation = node.operation === "mutation";
  const { document, text, selection } = prepareDocument(node, fragments, reading);
  const roots = selection.common;

  const variables = variablesOf(document, node, reading);
  const unfit = variables.find((one) => !isSafeName(one.name) || (isRequired(one) && inputs.needsUpload(one)));
  if (unfit) {
    const cause = isSafeName(unfit.name) ? "needs a file upload" : "cannot be an argument's name";
    throw new BadInput({ at: locate(node), message: `$${unfit.name} ${cause}.` });
  }
  const label = labelOfWritten(node);
  const called = roots.flatMap((one) => [
    one,
    ...(isMutation && isNamespace(one.field) ? (one.selection?.common ?? []) : []),
  ]);
  const root = isMutation ? "Mutation" : "Query";
  const { effect, evidence } =
    strictest([
      effectOf(root, label.operation_id),
      ...called.map(({ field }) => effectOf(root, field.name, field.description)),
    ]) ?? weigh();
  // `OrdersQuery` is named for its orders.
  const said = words(label.operation_id).filter(
    (word, index, all) => !(index > 0 && index === all.length - 1 && word === node.operation),
  );
  const name = isMutation ? callName(said) : queryName(said, false);
  const pagings = effect === "read" ? pagingsIn(selection, []) : [];
  const payloads = roots.flatMap(({ key, field }) => {
    const payload = isMutation ? payloadOf(schema, field) : undefined;
    return payload ? [[key, payload] as const] : [];
  });
  const prose = proseAbove(node) || (roots.length === 1 && roots[0] ? proseOf(roots[0].field) : "");
  return {
    operation: {
      ...label,
      // The same candidate in every round of naming, so that on a clash the root field's tool is the one renamed.
      names: [name, name, name, [...name, node.operation]],
      group: "operations",
      tool: defined({
        ...describe("", prose, label.operation),
        effect,
        evidence,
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
