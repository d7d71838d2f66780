import type { ResultShape } from "../../contract/index.js";
import { facetsOf, refName, type Schema, type SchemaTable } from "../../contract/schema/schema.js";
import { shapeOf } from "../../contract/shape.js";
import type { Entry } from "../../core/registry.js";
import { head } from "../../util/text.js";

const MAX_TEXT_LENGTH = 2000;
const MAX_RESULT_FIELDS = 60;
const MAX_RESULT_DEPTH = 3;

/** A field of a result, and the names of the field and the type that hold it. */
export interface ResultField {
  name: string;
  holder: string;
  depth: number;
}

export type Texts = Record<"name" | "route" | "description" | "details" | "arguments" | "result", string>;

/** What a tool is found by. */
export function textsOf({ tool, input }: Entry, result: readonly ResultField[]): Texts {
  const argumentTexts = Object.entries(input.properties).map(([name, schema]) =>
    [name, ...(schema.enum ?? schema.items?.enum ?? []).slice(0, 20), head(schema.description ?? "", 200)].join(" "),
  );
  return {
    name: tool.name,
    route: [tool.api, tool.operation.replace(/^[A-Z]+ |\{[^{}]*\}/g, " "), ...(tool.tags ?? [])].join(" "),
    description: withoutLinks(head(tool.description, MAX_TEXT_LENGTH)),
    details: withoutLinks(head(tool.details ?? "", MAX_TEXT_LENGTH)),
    arguments: withoutLinks(head(argumentTexts.join(" "), MAX_TEXT_LENGTH)),
    result: [...new Set(result.map(({ name }) => name))].join(" "),
  };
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
