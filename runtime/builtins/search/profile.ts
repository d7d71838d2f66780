import type { ResultShape, Tool } from "../../contract/index.js";
import { facetsOf, refName, type Schema, type SchemaTable } from "../../contract/schema/schema.js";
import { shapeOf } from "../../contract/shape.js";
import type { Entry } from "../../core/registry.js";
import { head } from "../../util/text.js";

const MAX_TEXT_LENGTH = 2000;
const MAX_SUMMARY_LENGTH = 200;
const MAX_INPUT_FIELDS = 80;
const MAX_ENUM_VALUES = 20;
const WRAPPER = /^(?:input|data|body|filter|attributes|fields|payload)$/;
const MAX_RESULT_FIELDS = 60;
const MAX_RESULT_DEPTH = 3;

/** A field of a result, and the names of the field and the type that hold it. */
export interface ResultField {
  name: string;
  holder: string;
  depth: number;
}

export type Texts = Record<"name" | "route" | "summary" | "abilities" | "description" | "arguments" | "result", string>;

/** What a tool is found by. */
export function textsOf(entry: Entry, result: readonly ResultField[]): Texts {
  const { tool } = entry;
  const fields = inputFieldsOf(entry);
  return {
    name: tool.name,
    route: [
      tool.api,
      tool.operation.replace(/^[A-Z]+ |^(?:Query|Mutation)\.|\{[^{}]*\}/g, " "),
      ...(tool.tags ?? []),
    ].join(" "),
    summary: summaryOf(tool),
    abilities: head(fields.flatMap(({ name, values }) => [name, ...values]).join(" "), MAX_TEXT_LENGTH),
    description: [tool.description, tool.details ?? ""]
      .map((text) => withoutLinks(head(text, MAX_TEXT_LENGTH)))
      .join(" "),
    arguments: withoutLinks(head(fields.map(({ description }) => description).join(" "), MAX_TEXT_LENGTH)),
    result: [...new Set(result.map(({ name }) => name))].join(" "),
  };
}

/** The first sentence of a tool's description. */
export const summaryOf = ({ description }: Tool): string =>
  withoutLinks(head(description, MAX_SUMMARY_LENGTH)).split(/(?<=[.!?])\s|[\n。]/, 1)[0] ?? "";

/** What a tool can set or filter by: its arguments, and the fields of those that wrap others, such as `input`. */
function inputFieldsOf({ tool, input, api }: Entry) {
  const withFacets = ([name, schema]: [string, Schema]) => ({ name, schema, facets: facetsOf(schema, api.schemas) });
  const outer = Object.entries(input.properties)
    .filter(([name]) => !tool.operation.includes(`{${name}}`))
    .slice(0, MAX_INPUT_FIELDS)
    .map(withFacets);
  const inner = outer
    .filter(({ name }) => outer.length <= 3 || WRAPPER.test(name))
    .flatMap(({ facets }) => facets.flatMap(({ properties = {} }) => Object.entries(properties)))
    .slice(0, MAX_INPUT_FIELDS)
    .map(withFacets);
  return [...outer, ...inner].map(({ name, schema, facets }) => {
    const values = facets.flatMap((facet) => facet.enum ?? facet.items?.enum ?? facet.const ?? []);
    return {
      name,
      // A long list is of currencies, countries or fields to return, and not of things to do.
      values: values.length > MAX_ENUM_VALUES ? [] : values.filter((value) => typeof value === "string"),
      description: head(schema.description ?? "", 200),
    };
  });
}

const withoutLinks = (text: string): string => text.replace(/https?:\/\/\S+/g, "");

/** The outermost fields of what the caller gets back. */
export function resultFieldsOf({ tool, api }: Entry): ResultField[] {
  const shape = shapeOf(tool);
  if (shape) return shapeFields(shape, "", 0);
  return tool.output ? schemaFields(tool.output, api.schemas) : [];
}

const shapeFields = (shape: ResultShape, holder: string, depth: number): ResultField[] =>
  Object.entries(shape).flatMap(([name, part]) => [
    { name, holder, depth },
    ...(typeof part === "string" ? [] : shapeFields(part.fields, name, depth + 1)),
  ]);

function schemaFields(root: Schema, table: SchemaTable): ResultField[] {
  const fields: ResultField[] = [];
  const pending = [{ schema: root, holder: "", depth: 0 }];
  const seen = new Set<Schema>();
  for (const { schema, holder: field, depth } of pending) {
    if (fields.length >= MAX_RESULT_FIELDS) break;
    if (seen.has(schema)) continue;
    seen.add(schema);
    const holder = schema.$ref === undefined ? field : `${field} ${refName(schema.$ref)}`;
    for (const { items, properties = {} } of facetsOf(schema, table)) {
      if (items) pending.push({ schema: items, holder: field, depth });
      for (const [name, child] of Object.entries(properties)) {
        if (fields.length < MAX_RESULT_FIELDS || name === "id") fields.push({ name, holder, depth });
        if (depth + 1 < MAX_RESULT_DEPTH) pending.push({ schema: child, holder: name, depth: depth + 1 });
      }
    }
  }
  return fields;
}
