// Short cuts that give what mergeFacets would.

import type { Schema } from "../../../runtime/contract/schema/schema.js";
import { isRecord } from "../../../runtime/util/json.js";
import { list, type Raw } from "../../support/source/raw.js";
import { unique } from "../../support/util.js";
import { plainText } from "../prose.js";
import type { Direction } from "../schemas.js";
import { dropContradictions } from "./contradictions.js";
import { isNullable } from "./facets.js";
import { isFormat } from "./keywords.js";
import { addDeclared, addItems } from "./members.js";
import type { MergeContext } from "./merge.js";
import { addNotes, descriptionOf } from "./notes.js";

const SCALAR_KEYS = new Set("type format description nullable example readOnly default enum deprecated".split(" "));

/** Most of a spec is a scalar with a description, which needs no merging. Gives undefined for anything else. */
export function plainScalar(node: unknown, direction: Direction): Schema | undefined {
  if (!isRecord(node)) return undefined;
  for (const key in node) if (!SCALAR_KEYS.has(key)) return undefined;
  const { type, format, nullable = false } = node;
  const isScalar = type === "string" || type === "integer" || type === "boolean" || type === "number";
  if (!isScalar || format === "byte" || typeof nullable !== "boolean") return undefined;

  const schema: Schema = { type: nullable ? [type, "null"] : type };
  const description = plainText(node.description);
  if (description) schema.description = description;
  if (node.enum !== undefined) {
    const values = list(node.enum);
    const isClean =
      type === "string" && !nullable && values.length > 0 && values.every((value) => typeof value === "string");
    if (!isClean) return undefined;
    schema.enum = unique(values);
  }
  if (isFormat(format, type)) schema.format = format;
  if (direction === "request" || node.deprecated) addNotes(schema, [node], [type], direction);
  if (direction === "request" && schema.format) dropContradictions(schema);
  return schema;
}

const CONTAINER_KEYS = new Set(
  "type title description nullable example deprecated properties required items".split(" "),
);

/** Most objects and lists have nothing to merge and no bounds. Gives undefined for anything else. */
export function plainContainer(node: Raw, context: MergeContext): Schema | undefined {
  const { type } = node;
  if (type !== "object" && type !== "array") return undefined;
  for (const key in node) if (!CONTAINER_KEYS.has(key)) return undefined;
  const schema: Schema = { type };
  const description = descriptionOf(node);
  if (description) schema.description = description;
  addNotes(schema, [node], [type], context.direction);
  if (type === "object") {
    const { required } = addDeclared(schema, [node], context);
    if (required.size > 0) schema.required = [...required];
  } else if (isRecord(node.items)) schema.items = context.convert([node.items], "Item");
  else addItems(schema, [node], context);
  if (isNullable(node)) schema.type = [type, "null"];
  return schema;
}
