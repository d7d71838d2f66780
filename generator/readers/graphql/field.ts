import { getNamedType, getNullableType } from "graphql";
import type { GraphqlBinding, Payload } from "../../../runtime/contract/bindings/graphql.js";
import type { Paging, Schema, Tool } from "../../../runtime/contract/index.js";
import { shapeOf } from "../../../runtime/contract/shape.js";
import { mapValues } from "../../../runtime/util/json.js";
import { describe } from "../../model/description.js";
import { nameArguments } from "../../model/naming/argument-names.js";
import { capitalised, words } from "../../model/naming/words.js";
import { inferPaging } from "../../model/paging.js";
import { compareText, defined, unique, unlessEmpty } from "../../support/util.js";
import type { Draft, OperationLabel } from "../reader.js";
import { assembledOneOfs, canBeSent } from "./arguments.js";
import {
  type Field,
  fieldsOf,
  isConnection,
  isList,
  listSteps,
  payloadOf,
  sizeArgument,
  typeAt,
} from "./conventions.js";
import { type InputValue, isRequired, proseOf } from "./inputs.js";
import { candidateNames, effectOf, type Root } from "./naming.js";
import type { Reading, Unfinished } from "./reading.js";
import { eachSelected } from "./selection.js";
import { addPath, addShape, mergePlans, type SelectionPlan, selectionPlan, verdictPlan } from "./selection-plan.js";

const PAGE_SIZE = 20;

export const labelOf = (root: Root | "Subscription", field: Field): OperationLabel => ({
  operation: `${root}.${field.name}`,
  operation_id: field.name,
  tags: [root.toLowerCase()],
});

/** An argument of the field, under the name of its variable. */
interface Variable extends InputValue {
  argument: string;
}

function relayPaging(field: Field): Paging | undefined {
  const info = fieldsOf(typeAt(getNamedType(field.type), "pageInfo"));
  if (isList(field) || !info.endCursor || !info.hasNextPage || !field.args.some(({ name }) => name === "after"))
    return undefined;
  return { param: "after", next: "pageInfo.endCursor", more: "pageInfo.hasNextPage" };
}

function pageSizeOf(field: Field): GraphqlBinding["page_size"] {
  const [first, last] = [sizeArgument(field), sizeArgument(field, "last")];
  const hasOwn = first?.defaultValue !== undefined || last?.defaultValue !== undefined;
  if (!first || hasOwn || !isConnection(getNamedType(field.type))) return undefined;
  return defined({ first: PAGE_SIZE, last: last && !isRequired(first) ? PAGE_SIZE : undefined });
}

/** A field of the Query or Mutation type. Its document is written once the overrides are known. */
export function readField(root: Root, field: Field, reading: Reading): Unfinished {
  const { inputs, outputs, table } = reading;
  const named = nameArguments(
    field.args.map((value) => ({ name: value.name, prefix: "arg", value })),
    ["arg"],
  );
  const pageSize = pageSizeOf(field);
  const variables = [...named].map(([{ value }, name]): Variable => ({ ...value, name, argument: value.name }));
  const plain = inputs.object(variables);
  const sized = (schema: Schema, name: string) =>
    pageSize && name === "first" ? { ...schema, default: pageSize.first } : schema;
  const input = { ...plain, properties: mapValues(plain.properties, sized) };
  const output = outputs.whole(field.type);
  const { effect, evidence } = effectOf(root, field.name, field.description);
  const names = candidateNames(root, field, reading.verbsTrail);
  const spelled = capitalised((names[0] ?? words(field.name)).join(" "));
  const renamed = variables.filter(({ name, argument }) => name !== argument);
  return {
    operation: {
      ...labelOf(root, field),
      names,
      group: root === "Query" ? "queries" : "mutations",
      sources: Object.fromEntries(renamed.map(({ name, argument }) => [name, { name: argument }])),
      tool: defined({
        ...describe("", proseOf({ ...field, description: field.description || `${spelled}.` }), field.name),
        deprecated: field.deprecationReason ? true : undefined,
        effect,
        evidence,
        input,
        output,
        paging: effect === "read" ? (relayPaging(field) ?? inferPaging(input, output, table.schemas)) : undefined,
        binding: { protocol: "graphql", document: "" },
      }),
    },
    finish: (draft) => finish(root, field, variables, draft, reading),
  };
}

/** What a tool needs of the result: what it returns, and what decides its outcome, its next page and its owner. */
function planOf({ tool, replyPaths }: Draft, payload: Payload | undefined): SelectionPlan {
  const wanted = selectionPlan(shapeOf(tool) ? undefined : "result");
  if (tool.result_shape) addShape(wanted, tool.result_shape);
  for (const path of replyPaths) addPath(wanted, path);
  return mergePlans(wanted, payload && verdictPlan(payload));
}

function finish(
  root: Root,
  field: Field,
  variables: readonly Variable[],
  draft: Draft,
  reading: Reading,
): Partial<Tool> {
  const { schema, selector, outputs, documents } = reading;
  const { tool } = draft;
  const payload = root === "Mutation" && !tool.success ? payloadOf(schema, field) : undefined;
  const selection = selector.select(getNamedType(field.type), planOf(draft, payload));

  const { first, last } = pageSizeOf(field) ?? {};
  const pageSize =
    first === undefined ? undefined : defined({ first, last: canBeSent(tool, "last") ? last : undefined });
  const sent = variables
    .filter((one) => canBeSent(tool, one.name) || isRequired(one) || (pageSize && one.name === "first"))
    .sort((a, b) => compareText(a.name, b.name));
  const listed = (print: (one: Variable) => string): string =>
    sent.length > 0 ? `(${sent.map(print).join(", ")})` : "";
  // A variable that is left out gives its argument the schema's default, but only a nullable one may be left out.
  const declared = listed((one) => `$${one.name}: ${isRequired(one) ? one.type : getNullableType(one.type)}`);
  const call = field.name + listed((one) => `${one.argument}: $${one.name}`);
  const frame = (inner: string): string => `${root.toLowerCase()} ${field.name}${declared} { ${call}${inner} }`;
  const document = documents.write(tool.operation, selection, frame);

  const inside = [...eachSelected(selection, listSteps(field.type))];
  const aliases = inside.flatMap(([, { alias, key }]) => (alias ? [[alias, key] as const] : []));
  const pages = inside.filter(([, one]) => isConnection(one.selection?.type)).map(([path]) => path);
  return {
    output: outputs.selected(field.type, selection),
    binding: defined<GraphqlBinding>({
      protocol: "graphql",
      document,
      field: field.name,
      page_size: pageSize,
      one_of: unlessEmpty(assembledOneOfs(sent, tool.arguments)),
      aliases: unlessEmpty(Object.fromEntries(aliases)),
      nested_pages: unlessEmpty(unique(pages)),
      payloads: payload && { [field.name]: payload },
    }),
  };
}
